"""Checking a corpus's names against its voices."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.archive.grouping import Ratios
from earwitness.archive.neighbours import centres, nearest, spread
from earwitness.base.progress import track
from earwitness.base.types import Floats, Ints, Mask

_REFERENCES = 24  # recordings that stand for a name
_RIVALS = 3  # other names that each voice is compared with
_ROWS = 256  # voices that are compared at once
_BETTER = 0.5  # share of a name's ratios that count; the rest may be of intruders or odd days
_MARGIN = 2.0  # by which another name must fit better than a voice's own
_DECISIVE = math.log(10)
_SHARE = 0.8  # of the odds against any two names being one person, which their link must reach


@dataclass(frozen=True)
class Fits:
    """How well voices fit names, which are numbers here. A fit is a pair as in `Archive.ratios`.

    Attributes:
        own: Each voice's fit with the other recordings of its name, (2, voices); NaN if none.
        rivals: The other name that each voice fits best, or -1.
        rival: That fit, (2, voices).
        twins: Pairs of names that seem to be one person, with their reported link.
    """

    own: Floats
    rivals: Ints
    rival: Floats
    twins: dict[tuple[int, int], float]

    @property
    def belongs_elsewhere(self) -> Mask:
        """Whether the rival name is to be suggested."""
        found: Mask = (self.rival[0] - self.own[0] > _MARGIN) & (self.rival[0] > 0)
        return found

    @property
    def misnamed(self) -> Mask:
        found: Mask = (self.rival[0] - self.own[0] > _MARGIN) | (self.own[0] < -_DECISIVE)
        return found


@dataclass(frozen=True)
class _Meeting:
    """One name's references against its own voices and those that it is a rival for."""

    voices: Ints
    references: Ints
    ratios: Floats


def check_names(ratios: Ratios, sketches: Ints, names: Ints, owners: Ints, main: Mask) -> Fits:
    """Compare each voice with its own name and with the likeliest others.

    Args:
        names: Each voice's name, from 0 up without gaps.
        owners: Each voice's recording.
        main: Whether a voice may stand for its name, as the longest of its recording may.
    """
    members = _positions(names, np.arange(len(names)))
    eligible = [own[main[own]] for own in members]
    rivals = nearest(sketches, centres(sketches, eligible), names, _RIVALS)
    asked = np.c_[names, rivals]
    meetings = []
    askers = _positions(asked.ravel(), np.arange(asked.size) // asked.shape[1])
    for voices, own in track(zip(askers, eligible, strict=True), "Comparing", len(members)):
        references = spread(own, _REFERENCES)
        parts = [ratios(voices[i : i + _ROWS], references) for i in range(0, len(voices), _ROWS)]
        meetings.append(_Meeting(voices, references, np.hstack(parts)))
    # A misnamed recording makes its name fit the wrong people. A first pass, in which another
    # name must fit as a whole, finds the plain cases, and the second goes without them.
    everything = np.ones(len(names), bool)
    means = [
        _means(each, owners, everything, np.where(names[each.voices] == name, _BETTER, 1.0))
        for name, each in enumerate(meetings)
    ]
    trusted = ~_fit(meetings, means, names, main).belongs_elsewhere
    means = [_means(each, owners, trusted, _BETTER) for each in meetings]
    return _fit(meetings, means, names, main & trusted)


def _positions(keys: Ints, values: Ints) -> list[Ints]:
    return np.split(values[np.argsort(keys, kind="stable")], np.cumsum(np.bincount(keys))[:-1])


def _means(meeting: _Meeting, owners: Ints, trusted: Mask, share: Floats | float) -> Floats:
    """The mean of the best `share` of each voice's ratios with other, trusted recordings."""
    references = meeting.references
    usable = trusted[references] & (owners[meeting.voices, None] != owners[references])
    ranks = np.where(usable, -meeting.ratios[0], np.inf).argsort(axis=1).argsort(axis=1)
    counts = np.ceil(share * usable.sum(axis=1))
    totals = (meeting.ratios * (ranks < counts[:, None])).sum(axis=2)
    means: Floats = totals / np.where(counts, counts, np.nan)
    return means


def _fit(meetings: Sequence[_Meeting], means: Sequence[Floats], names: Ints, counted: Mask) -> Fits:
    twins = _twins(meetings, means, names, counted)
    paired = defaultdict(list)
    for one, other in twins:
        paired[one].append(other)
        paired[other].append(one)
    (own, rival), rivals = np.full((2, 2, len(names)), np.nan), np.full(len(names), -1)
    for name, (each, fit) in enumerate(zip(meetings, means, strict=True)):
        theirs = names[each.voices]
        own[:, each.voices[theirs == name]] = fit[:, theirs == name]
        best = np.nan_to_num(rival[0, each.voices], nan=-np.inf)
        better = (fit[0] > best) & ~np.isin(theirs, [name, *paired[name]])
        rival[:, each.voices[better]], rivals[each.voices[better]] = fit[:, better], name
    return Fits(own, rivals, rival, twins)


def _twins(
    meetings: Sequence[_Meeting], means: Sequence[Floats], names: Ints, counted: Mask
) -> dict[tuple[int, int], float]:
    """Names most of whose recordings have one same rival, and fit it well on average."""
    sizes = np.bincount(names[counted], minlength=len(meetings))
    links = defaultdict(list)
    for name, (each, fit) in enumerate(zip(meetings, means, strict=True)):
        usable = counted[each.voices] & ~np.isnan(fit[0])
        theirs, fit = names[each.voices[usable]], fit[:, usable]
        for other, count in zip(*np.unique(theirs, return_counts=True), strict=True):
            if other != name and 2 * count > sizes[other]:
                pair = min(name, int(other)), max(name, int(other))
                links[pair].append(fit[:, theirs == other].mean(axis=1))
    bar = max(_SHARE * math.log(len(meetings)), _DECISIVE)
    both = {pair: np.mean(found, axis=0) for pair, found in links.items()}
    ranked = sorted(both, key=lambda pair: -both[pair][0])
    return {pair: float(both[pair][1]) for pair in ranked if both[pair][0] >= bar}
