"""Pairing recordings as a case does: a known speaker's interview with a questioned call, say."""

import logging
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

from earwitness.base.errors import CorpusError
from earwitness.corpus.recording import Corpus, Recording

log = logging.getLogger(__name__)

_MOST_LISTED = 12


@dataclass(frozen=True)
class Pairing:
    """The condition that each side of a trial must have, in any case of letters; None for any."""

    known: str | None = None
    questioned: str | None = None

    def __bool__(self) -> bool:
        return self.known is not None or self.questioned is not None

    def __str__(self) -> str:
        known, questioned = (
            "any condition" if each is None else repr(each)
            for each in (self.known, self.questioned)
        )
        return f"known speech in {known} against questioned speech in {questioned}"

    def enrols(self, recording: Recording) -> bool:
        return _is_in(recording, self.known)

    def tests(self, recording: Recording) -> bool:
        return _is_in(recording, self.questioned)

    def narrow(self, corpus: Corpus) -> Corpus:
        """The recordings that can be on either side. Both conditions must occur."""
        for condition in (self.known, self.questioned):
            if condition is not None and not any(_is_in(r, condition) for r in corpus.recordings):
                raise CorpusError(
                    f"{corpus.name}: has no recording in the condition {condition!r}; "
                    + _on_offer(conditions_of(corpus.recordings)),
                    code="unknown_condition",
                )
        kept: list[Recording] = []
        others: list[Recording] = []
        for each in corpus.recordings:
            (kept if self.enrols(each) or self.tests(each) else others).append(each)
        if others:  # named, so that a misspelt one shows
            kinds = _listed(conditions_of(others)) or "none given"
            log.warning("%d recordings in other conditions are left out: %s", len(others), kinds)
        return Corpus(corpus.name, tuple(kept))


def conditions_of(recordings: Iterable[Recording]) -> list[str]:
    """The conditions that occur, each in one spelling."""
    return sorted({_plain(r.condition): r.condition for r in recordings if r.condition}.values())


def _is_in(recording: Recording, condition: str | None) -> bool:
    return condition is None or _plain(recording.condition or "") == _plain(condition)


def _plain(condition: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", condition).casefold().split()).rstrip(".\0")


def _on_offer(names: list[str]) -> str:
    if not names:
        return "give conditions in a manifest's column, in utt2condition, or as speakers' folders"
    return f"it has {_listed(names)}"


def _listed(names: list[str]) -> str:
    return ", ".join([*map(repr, names[:_MOST_LISTED]), *["..."] * (len(names) > _MOST_LISTED)])
