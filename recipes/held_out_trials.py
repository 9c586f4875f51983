"""The trials that calibrate the bundled model, among people whom no part of it has heard.

Every corpus gives both targets and impostors, from 1.5 to 60 s, on each kind of channel. So
neither the corpus nor the channel says which of the two a trial is.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from earwitness.base.stored import digest
from earwitness.base.types import Floats
from earwitness.features.analysis import Analysis
from earwitness.training.folds import Folds
from earwitness.training.pieces import Piece
from earwitness.training.protocol import Protocol, TrialSet
from earwitness.training.takes import Take

# As recorded, on one shared channel, with a channel on one side, and on two channels.
_KIND_SHARES = np.array([0.35, 0.1, 0.25, 0.3])
_ONE_SITTING = 0.15  # what a target counts for if its sides share a day and a channel
_SECONDS, _MOST_NONTARGETS = (1.5, 60.0), 40_000
_HIGH_VOICE = 160.0  # Hz


@dataclass(frozen=True)
class Sample:
    """A take, and the part of its speaker's audio that it comes from."""

    take: Take
    occasion: int


def samples(pieces: Sequence[Piece], rate: int) -> Iterator[Sample]:
    """Takes of random lengths: as recorded, on a channel of their own, or on their corpus's."""
    people, crowds = defaultdict(lambda: defaultdict(list)), defaultdict(list)
    for piece in pieces:
        if piece.rate >= rate:
            people[piece.recording.speaker][piece.recording.session].append(piece)
            crowds[piece.corpus].append(piece)
    for person, sessions in people.items():
        rng, occasions = np.random.default_rng(int(digest(person), 16)), list(sessions.values())
        first, seconds = occasions[0][0], sum(p.duration for own in occasions for p in own)
        count = int(np.clip(seconds / 6, 3, 22 if first.corpus == 0 else 14))
        if len(occasions) == 1:
            half = (len(occasions[0]) + 1) // 2
            occasions = [own for own in (occasions[0][:half], occasions[0][half:]) if own]
        for index in range(count):
            take = _excerpt(occasions[index % len(occasions)], rate, rng)
            lot, crowd = rng.random(), crowds[first.corpus]
            others = [crowd[each] for each in rng.integers(len(crowd), size=3)]
            babble = [each for each in others if each.recording.speaker != person and lot < 0.13]
            if lot < 0.42:
                take = replace(take, channel=True, copy=1 + index, voices=tuple(babble), keep=True)
            elif lot < 0.6:
                take = replace(take, channel=True, line=first.corpus, keep=True)
            yield Sample(take, index % len(occasions))


def _excerpt(pieces: list[Piece], rate: int, rng: np.random.Generator) -> Take:
    wanted, start = np.exp(rng.uniform(*np.log(_SECONDS))), rng.integers(len(pieces))
    pieces = pieces[start:] + pieces[:start]
    ends = list(accumulate(piece.duration for piece in pieces))
    take = Take(tuple(pieces[: np.searchsorted(ends, wanted) + 1]), rate)
    return replace(take, cut=round(float(wanted), 1)) if take.duration > 1.3 * wanted else take


def median_pitch(analysis: Analysis) -> float:
    voiced = analysis.pitch[analysis.pitch > 0]
    return float(np.median(voiced)) if len(voiced) else _HIGH_VOICE


def protocol_of(usable: Sequence[Sample], pitches: dict[str, float]) -> tuple[Protocol, Floats]:
    """The trials, with each one's weight. A corpus is a fold.

    Impostors are of one sex. Where a corpus does not give it, `pitches` stand in for it.
    """
    corpora = defaultdict(list)
    for sample in usable:
        corpora[sample.take.corpus].append(sample)
    blocks, weights = zip(*(_trials(corpora[c], pitches) for c in sorted(corpora)), strict=True)
    folds = Folds({sample.take.person: sample.take.corpus for sample in usable})
    takes, shares = [sample.take for sample in usable], dict.fromkeys(corpora, 1 / len(corpora))
    return Protocol(folds, blocks, takes, shares, False), np.hstack(weights)


def _trials(tests: list[Sample], pitches: dict[str, float]) -> tuple[TrialSet, Floats]:
    enrolments = [[sample] for sample in tests] + list(_pools(tests))
    takes = [group[0].take for group in enrolments]
    person = np.unique([take.person for take in takes], return_inverse=True)[1]
    sex = np.array([t.recording.sex or "mf"[pitches[t.person] > _HIGH_VOICE] for t in takes])
    channel = np.array([take.channel + (take.line is not None) for take in takes])
    rows, columns = np.tril_indices(len(enrolments), -1, len(tests))

    same, wanted = person[rows] == person[columns], sex[rows] == sex[columns]
    one_sitting = np.zeros(len(rows), bool)
    for trial in np.flatnonzero(same):
        group, test = enrolments[rows[trial]], tests[columns[trial]]
        wanted[trial] = all(each.occasion != test.occasion for each in group)
        one_sitting[trial] = group[0].take.recording.session == test.take.recording.session
    others = np.random.default_rng(0).permutation(np.flatnonzero(wanted & ~same))
    wanted[others[_MOST_NONTARGETS:]] = False
    rows, columns, same, one_sitting = (each[wanted] for each in (rows, columns, same, one_sitting))

    kinds = np.array([[0, 2, 2], [2, 3, 3], [2, 3, 1]])[channel[rows], channel[columns]]
    weights = _KIND_SHARES[kinds] / np.bincount(2 * kinds + same)[2 * kinds + same]
    weights[one_sitting & (kinds < 2)] *= _ONE_SITTING
    weights /= np.bincount(same, weights)[same.astype(int)]
    block = TrialSet(
        takes[0].corpus,
        tuple(tuple(sample.take for sample in group) for group in enrolments),
        tuple(sample.take for sample in tests),
        rows,
        columns,
        len(np.unique(columns[same])),
    )
    return block, weights


def _pools(tests: list[Sample]) -> Iterator[list[Sample]]:
    """Enrolments of several takes, as recorded or on their own channels, sparing one occasion."""
    groups = defaultdict(list)
    for sample in tests:
        if sample.take.line is None:
            groups[sample.take.person, sample.take.channel].append(sample)
    for own in groups.values():
        for spared in (0, 1):
            if len(pool := [sample for sample in own if sample.occasion != spared]) > 1:
                yield pool
