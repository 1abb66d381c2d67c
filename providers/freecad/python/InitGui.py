"""FreeCAD runs this file of each add-on when its window opens."""

import semloop_freecad.addon

semloop_freecad.addon.start()
