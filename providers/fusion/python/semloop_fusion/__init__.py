"""Autodesk Fusion as a host for semloop. It is written from the API reference, and has not been run in Fusion."""
