"""Points, matrices and the like. The API has centimetres, and the double's own geometry millimetres."""

import math

import numpy as np

from .base import Base, new


class Point3D(Base):
    @staticmethod
    def create(x, y, z):
        return Point3D(_mm=np.array([x, y, z], dtype=float) * 10)

    def asArray(self):
        return (self._mm / 10).tolist()

    def distanceTo(self, other):
        return math.dist(self._mm, other._mm) / 10


def point(millimetres):
    return Point3D(_mm=np.array(millimetres, dtype=float))


def vector(parts):
    return new("Vector3D", asArray=lambda: [float(part) for part in parts])


class Matrix3D(Base):
    @staticmethod
    def create():
        return Matrix3D(_mm=np.eye(4))

    def setWithArray(self, cells):
        self._mm = np.array(cells, dtype=float).reshape(4, 4)
        self._mm[:3, 3] *= 10

    def asArray(self):
        cells = self._mm.copy()
        cells[:3, 3] /= 10
        return cells.ravel().tolist()

    def _rigid(self):
        turn = self._mm[:3, :3]
        if not np.allclose(turn.T @ turn, np.eye(3), atol=1e-8) or np.linalg.det(turn) < 0:
            raise RuntimeError("3 : the transform scales or mirrors")
        return self._mm


class ValueInput(Base):
    @staticmethod
    def createByReal(value):
        return ValueInput(realValue=value, _mm=value * 10)


class Color(Base):
    @staticmethod
    def create(red, green, blue, opacity):
        return Color(red=red, green=green, blue=blue)


class ObjectCollection(Base):
    @staticmethod
    def create():
        return ObjectCollection(_items=[])

    def add(self, item):
        self._items.append(item)
