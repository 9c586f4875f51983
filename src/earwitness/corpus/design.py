"""Drawing a balanced list of trials from a labelled corpus."""

import logging
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, zip_longest

import numpy as np
from numpy.random import RandomState  # its stream is frozen, so a seed means one list for good

from earwitness.base.errors import CorpusError, EarwitnessError
from earwitness.base.types import PathLike, Sex
from earwitness.corpus.conditions import Pairing
from earwitness.corpus.read import read_corpus
from earwitness.corpus.recording import Corpus, Recording
from earwitness.corpus.trials import Trials

log = logging.getLogger(__name__)

type Pair = tuple[Recording, Recording]
type Occasion = Callable[[Recording], str]

_LEAST_CHOICE = 100  # of a speaker's recordings, on each side, among which targets are chosen
_PATIENCE = 20  # draws for each non-target that is wanted


def trials(
    corpus: Corpus | PathLike,
    *,
    targets: int = 50,
    nontargets: int = 1,
    seed: int = 0,
    known_condition: str | None = None,
    questioned_condition: str | None = None,
) -> Trials:
    """Draw at most so many `targets` for each speaker, and so many `nontargets` for each target.

    Targets span sessions, and non-targets are of one sex where that is known. No two recordings
    meet twice. The list depends on the seed and the labels, and not on the corpus's order.
    """
    for option, count in (("targets", targets), ("nontargets", nontargets)):
        if count < 1:
            raise EarwitnessError(f"ask for 1 or more {option}, not {count}", option=option)
    if not 0 <= seed < 2**32:
        raise EarwitnessError(f"a seed must be from 0 to {2**32 - 1}", option="seed")
    pairing, random = Pairing(known_condition, questioned_condition), RandomState(seed)
    corpus = pairing.narrow(corpus if isinstance(corpus, Corpus) else read_corpus(corpus))
    people = _by_speaker(corpus)
    same = _all_targets(corpus.name, people, pairing, targets, random)
    tested = [kept for own in people if (kept := list(filter(pairing.tests, own)))]
    of_sex = {sex: [own for own in tested if own[0].sex in (sex, None)] for sex in ("f", "m")}
    pairs: list[Pair] = []
    used: set[frozenset[str]] = set()
    for own in same:
        wanted, first = nontargets * len(own), own[0][0]
        strangers = tested if first.sex is None else of_sex[first.sex]
        if not any(each[0].speaker != first.speaker for each in strangers):
            log.warning("%s is alone of their sex, so meets the other", first.speaker)
            strangers = tested
        enrolled = [model for model, _ in own]
        pairs += [*own, *islice(_nontargets(enrolled, strangers, wanted, used, random), wanted)]
    if not used:
        raise CorpusError(f"{corpus.name}: has only one speaker to test, so no non-target trial")
    if len(used) < nontargets * (len(pairs) - len(used)):
        log.warning("%s: has recordings for only %d non-target trials", corpus.name, len(used))
    pairs.sort(key=lambda pair: (pair[0].id, pair[1].id))
    return Trials.of(((a.id, b.id) for a, b in pairs), [a.speaker == b.speaker for a, b in pairs])


def _by_speaker(corpus: Corpus) -> list[list[Recording]]:
    """Each speaker's recordings, all with the sex that any of them gives."""
    people, sexes = defaultdict(list), dict[str, Sex]()
    for recording in sorted(corpus.recordings, key=lambda each: each.id):
        if recording.speaker is not None:
            people[recording.speaker].append(recording)
            if recording.sex:
                sexes.setdefault(recording.speaker, recording.sex)
    if not people:
        raise CorpusError(f"{corpus.name}: does not say who speaks; trials need speaker labels")
    if unlabelled := len(corpus.recordings) - sum(map(len, people.values())):
        log.warning("%s: %d recordings have no speaker, and are left out", corpus.name, unlabelled)
    return [[replace(each, sex=sexes.get(name)) for each in own] for name, own in people.items()]


def _all_targets(
    name: str, people: list[list[Recording]], pairing: Pairing, most: int, random: RandomState
) -> list[list[Pair]]:
    """The target trials of each speaker who has any: across sessions, unless nobody has two."""
    for occasion in (_session, _id):
        found = (_targets(own, pairing, occasion, most, random) for own in people)
        if same := [pairs for pairs in found if pairs]:
            if occasion is _id:
                log.warning("%s: no speaker has two sessions, so the targets are too easy", name)
            return same
    wanted = f" that give {pairing}" if pairing else ""
    raise CorpusError(f"{name}: no speaker has two recordings{wanted}, so no target trial")


def _targets(
    own: list[Recording], pairing: Pairing, occasion: Occasion, most: int, random: RandomState
) -> list[Pair]:
    limit = max(_LEAST_CHOICE, 4 * math.isqrt(most))
    spread = _spread(own, occasion, random)
    models, tests = (list(filter(side, spread))[:limit] for side in (pairing.enrols, pairing.tests))
    apart = np.not_equal.outer(*(np.array([*map(occasion, side)], str) for side in (models, tests)))
    chosen: dict[frozenset[str], Pair] = {}
    for cell in random.permutation(np.flatnonzero(apart)):
        model, test = models[cell // len(tests)], tests[cell % len(tests)]
        chosen.setdefault(frozenset((model.id, test.id)), (model, test))
        if len(chosen) == most:
            break
    return list(chosen.values())


def _nontargets(
    enrolled: Sequence[Recording],
    strangers: Sequence[Sequence[Recording]],
    wanted: int,
    used: set[frozenset[str]],
    random: RandomState,
) -> Iterator[Pair]:
    """The enrolled recordings in turn, each against a random speaker's random recording."""
    misses = 0
    for draw in range(_PATIENCE * wanted):
        model, other = enrolled[draw % len(enrolled)], strangers[random.randint(len(strangers))]
        test = other[random.randint(len(other))]
        if test.speaker != model.speaker and (both := frozenset((model.id, test.id))) not in used:
            used.add(both)
            misses = 0
            yield model, test
        elif (misses := misses + 1) > _PATIENCE**2:  # few pairs are left, however many are wanted
            return


def _spread(own: list[Recording], occasion: Occasion, random: RandomState) -> list[Recording]:
    """The recordings in a random order that visits every occasion before it returns to one."""
    groups = defaultdict(list)
    for place in random.permutation(len(own)):
        groups[occasion(own[place])].append(own[place])
    return [each for row in zip_longest(*groups.values()) for each in row if each]


def _session(recording: Recording) -> str:
    return recording.session or str(recording.source.path)


def _id(recording: Recording) -> str:
    return recording.id
