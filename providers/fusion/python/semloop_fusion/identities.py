"""Which id each thing in a design has.

Ours is in its mark. A person's thing is not marked until an operation names it, since writing an attribute is an
edit, and would get in the way of their undo. It is found again through its entity token. One entity has many tokens,
so a token is only ever resolved, and the entities are compared.
"""

from __future__ import annotations

import json
from collections import defaultdict
from pathlib import Path

from adsk import fusion

from semloop_bridge import Json

from .marks import Thing


class Identities:
    def __init__(self, design: fusion.Design, file: Path | None) -> None:
        self._design = design
        self._file = file
        self._guests: dict[int, tuple[str, int | None]] = {}
        """For each of a person's things its token, and the id in the mark that it inherited, if it is a copy."""
        self._originals: dict[int, str] = {}
        if file and file.exists():
            self._guests = {int(id): (token, claim) for id, (token, claim) in json.loads(file.read_text()).items()}

    def assign(self, things: list[tuple[Thing, Json]], next_id: int | None) -> dict[int, int]:
        """Ids by position in `things`. Those that are new get none without `next_id`."""
        claimants: dict[int | None, list[int]] = defaultdict(list)
        for at, (_, mark) in enumerate(things):
            claimants[mark.get("id")].append(at)
        ids: dict[int, int] = {}
        for id, (token, claim) in self._guests.items():
            if id not in claimants and (found := self._resolve(token, things, claimants.get(claim, []))) is not None:
                claimants[claim].remove(found)
                ids[found] = id
        for claim, places in claimants.items():
            if claim is not None and places:
                ids[self._original(claim, things, places)] = claim
        strangers = [at for at in range(len(things)) if at not in ids]
        if strangers and next_id is not None:
            for id, at in enumerate(strangers, max(next_id, max(ids.values(), default=0) + 1)):
                ids[at], self._guests[id] = id, (things[at][0].entityToken, things[at][1].get("id"))
            self._save()
        return ids

    def _original(self, id: int, things: list[tuple[Thing, Json]], places: list[int]) -> int:
        found = (
            self._resolve(self._originals[id], things, places) if len(places) > 1 and id in self._originals else None
        )
        if found is None:
            found = places[0]
            self._originals[id] = things[found][0].entityToken
        return found

    def _resolve(self, token: str, things: list[tuple[Thing, Json]], places: list[int]) -> int | None:
        entities = self._design.findEntityByToken(token)
        return next((at for entity in entities for at in places if things[at][0] == entity), None)

    def _save(self) -> None:
        if self._file:
            self._file.parent.mkdir(exist_ok=True)
            draft = self._file.with_suffix(".new")
            draft.write_text(json.dumps(self._guests))
            draft.replace(self._file)
