"""What semloop writes on Blender's data-blocks, and the journal that takes every change back."""

import hashlib
import json
from collections.abc import Callable
from itertools import chain, count
from typing import Any

import bpy
import mathutils

from semloop_bridge import Json

Block = Any
"""An object, a collection or any other data-block. Undo and loading free them, so none is kept across either."""

DOCUMENT = "semloop_document"
"""On a scene, its id. On a definition, a camera or a material, the id of the scene that it was made for."""
NOTE = "semloop"
"""JSON with what Blender has no place for, or holds only roughly."""

_NAME_BYTES = 48


def note_of(block: Block) -> Json:
    try:
        note = json.loads(block.get(NOTE, "{}"))
    except (TypeError, ValueError):
        return {}
    return note if isinstance(note, dict) else {}


def digest(*parts: object) -> str:
    hasher = hashlib.blake2b(digest_size=16)
    for part in parts:
        data = part if isinstance(part, bytes) else repr(part).encode()
        hasher.update(len(data).to_bytes(8, "little") + data)
    return hasher.hexdigest()


def free_name(wanted: str, blocks: Any, own: Block = None, number: int = 1) -> str:
    """A name that Blender takes as it is. Given one that is taken, some versions rename the other block.

    Each try searches the file, so many blocks that want one name should each bring a `number` of their own.
    """
    stem = wanted.replace("\0", " ").encode()[:_NAME_BYTES].decode(errors="ignore")
    names = chain([stem], (f"{stem}.{suffix:03}" for suffix in count(number)))
    return next(name for name in names if blocks.get(name) in (None, own))


class Journal:
    """The changes of one transaction.

    Blender's own undo is not used to abort: it can be off, it empties the redo list, and it takes back any edit that
    has no undo step of its own. Old values are put back bit for bit instead, and nothing is removed before the commit.
    """

    def __init__(self) -> None:
        self._undo: list[Callable[[], object]] = []
        self._finish: list[Callable[[], object]] = []
        self._made: list[Block] = []
        self._doomed: set[Block] = set()
        self._replaced: set[Block] = set()

    def on_commit(self, finish: Callable[[], object]) -> None:
        self._finish.append(finish)

    def doom(self, block: Block) -> None:
        """Has the commit remove it."""
        self._doomed.add(block)

    def spare(self, block: Block) -> None:
        self._doomed.remove(block)

    def is_doomed(self, block: Block) -> bool:
        return block in self._doomed

    def drop_if_unused(self, data: Block) -> None:
        self._replaced.add(data)

    def on_abort(self, undo: Callable[[], object]) -> None:
        self._undo.append(undo)

    def made(self, block: Block) -> Block:
        self._made.append(block)
        return block

    def set(self, owner: Any, **values: object) -> None:
        for name, value in values.items():
            if _value(owner, name) != value:
                self.keep(owner, name)
                setattr(owner, name, value)

    def keep(self, owner: Any, name: str) -> None:
        old = _value(owner, name)
        self.on_abort(lambda: setattr(owner, name, old))

    def mark(self, block: Block, key: str, value: object) -> None:
        """Sets a custom property."""
        old = block.get(key)
        block[key] = value
        self.on_abort(lambda: block.pop(key) if old is None else block.__setitem__(key, old))

    def note(self, block: Block, **fields: object) -> None:
        self.mark(block, NOTE, json.dumps(note_of(block) | fields))

    def commit(self) -> None:
        for finish in self._finish:
            finish()
        data = self._replaced | {block.data for block in self._doomed if getattr(block, "data", None)}
        remove(list(self._doomed))
        remove([block for block in data if not block.users])

    def abort(self) -> None:
        while self._undo:
            self._undo.pop()()
        remove(self._made)


def _value(owner: Any, name: str) -> object:
    """A copy, since vectors and arrays are views of the block."""
    value = getattr(owner, name)
    is_view = isinstance(value, mathutils.Vector | mathutils.Euler | mathutils.Quaternion | bpy.types.bpy_prop_array)
    return tuple(value) if is_view else value


def remove(blocks: list[Block]) -> None:
    if blocks:
        bpy.data.batch_remove(blocks)
