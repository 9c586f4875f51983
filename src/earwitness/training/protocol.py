"""Making development trials from a labelled corpus: folds, enrolments and tests."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np

from earwitness.base.errors import CorpusError
from earwitness.base.stored import digest
from earwitness.base.types import Ints, Mask
from earwitness.corpus.conditions import Pairing
from earwitness.training.folds import RESERVE, Folds
from earwitness.training.takes import Take

LEAST_SPEAKERS = 6
"""Speakers with two or more recordings that training and calibration need."""

TOO_EASY = "%s: few speakers have two sessions, so targets share one and ratios will be too bold"

_ANY = Pairing()
_LARGEST_POOL, _LONG_EACH = 8, 2
_MOST_TESTS, _MOST_NONTARGETS = 700, 150_000  # for one corpus in one fold


@dataclass(frozen=True)
class TrialSet:
    """Trials among one fold's speakers of one corpus: `enrolments[rows[i]]`, `tests[columns[i]]`.

    They are sorted by test.

    Attributes:
        occasions: Distinct recordings tested in its target trials.
    """

    fold: int
    enrolments: tuple[tuple[Take, ...], ...]
    tests: tuple[Take, ...]
    rows: Ints
    columns: Ints
    occasions: int

    @property
    def corpus(self) -> int:
        return self.tests[0].corpus

    @property
    def simulated(self) -> Mask:
        """Whether either side of each trial went through a simulated channel."""
        enrolled = np.array([takes[0].channel for takes in self.enrolments])
        either: Mask = enrolled[self.rows] | np.array([t.channel for t in self.tests])[self.columns]
        return either


@dataclass(frozen=True)
class Protocol:
    """The development trials of a training run, and the audio that they need.

    Attributes:
        takes: Every take that some trial uses, and as many of the reserve's, to fit slow systems.
        shares: Each corpus's share of the audio.
        easy: Whether target trials had to be made within sessions.
    """

    folds: Folds
    blocks: tuple[TrialSet, ...]
    takes: list[Take]
    shares: dict[int, float]
    easy: bool


def make_folds(
    takes: Sequence[Take],
    name: str,
    count: int = 4,
    spare: Iterable[Take] = (),
    pairing: Pairing = _ANY,
) -> Folds:
    """Share speakers among at most so many folds, perhaps reserving some of the `spare` takes'."""
    occasion, enrolled, tested = _occasions(takes)[0], defaultdict(set), defaultdict(set)
    for take in takes:
        if pairing.enrols(take.recording):
            enrolled[take.person].add(occasion[take.key])
        if pairing.tests(take.recording):
            tested[take.person].add(occasion[take.key])
    useful = {who for who, own in enrolled.items() if tested[who] and len(own | tested[who]) > 1}
    if len(useful) < LEAST_SPEAKERS:
        wanted = f" that give {pairing}" if pairing else ""
        raise CorpusError(
            f"{name}: is too small: {len(useful)} speakers have two or more usable recordings"
            f"{wanted}, and at least {LEAST_SPEAKERS} must"
        )
    return Folds.deal(takes, useful, min(count, len(useful) // 3), {t.person for t in spare})


def make_protocol(
    takes: Sequence[Take],
    name: str,
    folds: Folds | None = None,
    tests_each: int = 14,
    pairing: Pairing = _ANY,
) -> Protocol:
    """Pair takes within each fold, each side in the condition that `pairing` asks for.

    Targets span sessions where the corpus has enough speakers with several. Non-targets are of
    one corpus and, where it is known, of one sex, so that only the voice tells them apart.
    """
    folds = folds or make_folds(takes, name, pairing=pairing)
    occasion, across = _occasions(takes)
    easy = not any(across.values())
    by_person, groups = defaultdict(list), defaultdict(list)
    for take in takes:
        by_person[take.person].append(take)
    for person, fold in folds.of.items():
        if own := by_person[person]:
            groups[fold, own[0].corpus].append(own)
    blocks = [
        _block(fold, people, occasion, tests_each, pairing, apart=across[corpus] or easy)
        for (fold, corpus), people in sorted(groups.items())
    ]
    blocks = [block for block in blocks if len(block.rows)]
    used = {t.key: t for b in blocks for group in (b.tests, *b.enrolments) for t in group}
    blocks = [block for block in blocks if block.fold != RESERVE]
    for fold in folds.numbers:
        kinds = {
            block.enrolments[row][0].person == block.tests[column].person
            for block in blocks
            if block.fold == fold
            for row, column in zip(block.rows, block.columns, strict=True)
        }
        if len(kinds) < 2:
            raise CorpusError(f"{name}: is too small: it needs more speakers of one sex")
    seconds = np.bincount([take.corpus for take in takes], [take.duration for take in takes])
    shares = {block.corpus: float(seconds[block.corpus] / seconds.sum()) for block in blocks}
    return Protocol(folds, tuple(blocks), [*used.values()], shares, easy)


def _occasions(takes: Sequence[Take]) -> tuple[dict[str, str], dict[int, bool]]:
    """What each take's targets must not share with it, and by corpus whether that is a session."""
    sessions = defaultdict(set)
    for take in takes:
        sessions[take.corpus, take.person].add(_session(take))
    several = Counter(corpus for (corpus, _), own in sessions.items() if len(own) > 1)
    across = {corpus: several[corpus] >= LEAST_SPEAKERS for corpus, _ in sessions}
    return {t.key: _session(t) if across[t.corpus] else _origin(t) for t in takes}, across


def _block(
    fold: int,
    people: list[list[Take]],
    occasion: dict[str, str],
    each: int,
    pairing: Pairing,
    apart: bool,
) -> TrialSet:
    """Unless occasions are `apart` by themselves, a target needs a simulated channel."""
    tests: list[Take] = []
    enrolments: list[tuple[Take, ...]] = []
    for own in people:
        if len(tests) < _MOST_TESTS:
            known = [take for take in own if pairing.enrols(take.recording)]
            questioned = [take for take in own if pairing.tests(take.recording)]
            tests += (chosen := _choose(questioned, occasion, each))
            enrolments += [(take,) for take in _choose(known, occasion, each // 2)]
            enrolments += list(_pools(chosen, known, occasion))[: each // 4]
    targets, others, occasions = [], [], set()
    for row, enrolled in enumerate(enrolments):
        first, used = enrolled[0], {occasion[take.key] for take in enrolled}
        heard = {piece.path for take in enrolled for piece in take.pieces}
        for column, test in enumerate(tests):
            if test.person != first.person:
                sexes = first.recording.sex, test.recording.sex
                if None in sexes or sexes[0] == sexes[1]:
                    others.append((row, column))
            elif (
                occasion[test.key] not in used
                and (apart or first.channel or test.channel)
                and heard.isdisjoint(piece.path for piece in test.pieces)
            ):
                targets.append((row, column))
                occasions.add(_origin(test))
    kept = np.random.default_rng(0).permutation(len(others))[:_MOST_NONTARGETS]
    pairs = np.array(targets + [others[index] for index in kept], np.int32).reshape(-1, 2)
    rows, columns = pairs[np.lexsort(pairs.T)].T
    return TrialSet(fold, tuple(enrolments), tuple(tests), rows, columns, len(occasions))


def _choose(takes: Sequence[Take], occasion: dict[str, str], count: int) -> list[Take]:
    """So many of one person's short takes, and a few of their long ones."""
    short, long = ([take for take in takes if take.long == kind] for kind in (False, True))
    return _spread(short, occasion)[:count] + _spread(long, occasion)[:_LONG_EACH]


def _spread(takes: Sequence[Take], occasion: dict[str, str]) -> list[Take]:
    """The takes in a random order that visits every occasion before it returns to one."""
    by_occasion = defaultdict(list)
    for take in sorted(takes, key=lambda take: take.sound):
        by_occasion[occasion[take.key]].append(take)
    return [take for row in zip_longest(*by_occasion.values()) for take in row if take]


def _pools(
    tests: Sequence[Take], own: Sequence[Take], occasion: dict[str, str]
) -> Iterator[tuple[Take, ...]]:
    """Enrolments of several recordings, each leaving one occasion out to be tested on."""
    for spared in dict.fromkeys(occasion[take.key] for take in tests if not take.long):
        whole = [take for take in own if not (take.cut or take.channel or take.long)]
        others = _spread([take for take in whole if occasion[take.key] != spared], occasion)
        size = 2 + int(digest(spared), 16) % (_LARGEST_POOL - 1)
        if len(others) > 1:
            yield tuple(others[:size])


def _origin(take: Take) -> str:
    return f"{take.person} {take.pieces[0].recording.id}"


def _session(take: Take) -> str:
    session = take.recording.session
    return _origin(take) if session is None else f"{take.person} {session}"
