"""Who may be heard for each fold of the development trials."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.base.stored import digest
from earwitness.training.takes import Take

RESERVE = -1
"""Stands for the fold of a person who is in no trial, and whom every fold may therefore hear."""

_ENOUGH_TO_RESERVE, _LEAST_RESERVED, _RESERVED_SHARE = 100, 25, 0.2


@dataclass(frozen=True)
class Folds:
    """A division of the training speakers into groups that are held out in turn.

    Attributes:
        of: The fold of each person, or `RESERVE`. Anybody else is in no trial either.
    """

    of: dict[str, int]

    @staticmethod
    def deal(takes: Sequence[Take], useful: set[str], count: int, spare: set[str]) -> Folds:
        """Deal people out so that each fold has its share of every corpus and sex.

        Args:
            useful: Those who can give target trials.
            spare: Those who may be reserved. Some are, if there are enough.
        """
        first = {take.person: take for take in reversed(takes)}

        def rank(person: str) -> tuple[bool, int, str, str]:
            take = first[person]
            return person not in useful, take.corpus, take.recording.sex or "", digest(person)

        people, reserved = sorted(first, key=rank), {}
        if len(pool := [p for p in people if p in spare]) >= _ENOUGH_TO_RESERVE:
            size = max(_LEAST_RESERVED, round(_RESERVED_SHARE * len(pool)))
            if len(idle := [p for p in pool if p not in useful]) >= size:
                pool = idle  # which costs no target trial
            reserved = {pool[i]: RESERVE for i in np.linspace(0, len(pool) - 1, size, dtype=int)}
        if len(useful - reserved.keys()) < 3 * count:  # the trials need them more
            reserved = {}
        tried = [person for person in people if person not in reserved]
        return Folds({person: i % count for i, person in enumerate(tried)} | reserved)

    @property
    def numbers(self) -> list[int]:
        return sorted(set(self.of.values()) - {RESERVE})

    def outside(self, fold: int | None, takes: Iterable[Take]) -> list[Take]:
        """The takes in which nobody of this fold speaks, even as babble. None holds nobody out."""
        held = {person for person, own in self.of.items() if own == fold}
        return [take for take in takes if held.isdisjoint(take.heard)]

    def reserved(self, takes: Iterable[Take]) -> list[Take]:
        """The takes in which only the reserve speaks."""
        return [take for take in takes if {self.of.get(each) for each in take.heard} == {RESERVE}]
