"""The FreeCAD bridge. It is a package, since FreeCAD puts the top folder of every add-on on one import path."""
