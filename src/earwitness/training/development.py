"""Scoring development trials, each with scorers that never met its speakers."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate
from typing import TypeAlias

import numpy as np

from earwitness.base.progress import track
from earwitness.base.types import Floats, Ints
from earwitness.features.bands import Band
from earwitness.fusion.evidence import Development, Evidence
from earwitness.model.branch import Branch, weigh
from earwitness.model.voiceprint import Voiceprint, enrol, probe, summarise
from earwitness.parallel.mapping import Workers
from earwitness.training.protocol import Protocol, TrialSet
from earwitness.training.takes import Take

Chosen: TypeAlias = Callable[[Take], bool]

_TESTS_A_TASK = 48


def develop(
    build: Callable[[Chosen], Branch],
    band: Band,
    protocol: Protocol,
    workers: Workers,
    simulated_weight: float = 1.0,
) -> Development:
    """Score every fold. `build` makes systems and scorers from the chosen takes alone.

    Speakers of a corpus that the scorers never heard all sound alike to them, as a user's speakers
    may. So the smaller corpora are also scored with all of them left out: the foreign trials.
    """
    numbers = {person: number for number, person in enumerate(protocol.folds)}
    rounds: list[tuple[Chosen, list[TrialSet], bool]] = [
        (partial(_outside_fold, protocol, f), [b for b in protocol.blocks if b.fold == f], False)
        for f in sorted(set(protocol.folds.values()))
    ]
    if smaller := _smaller_corpora(protocol.shares):
        blocks = [block for block in protocol.blocks if block.corpus in smaller]
        rounds.append((lambda take: take.corpus not in smaller, blocks, True))
    parts, labels, simulated = [], [], []
    for chosen, blocks, unheard in track(rounds, "Out-of-fold trials", len(rounds)):
        branch = build(chosen)
        for block in blocks:
            parts += _score_block(branch, band, block, workers)
            enrolled = np.array([numbers[takes[0].person] for takes in block.enrolments])
            tested = np.array([numbers[take.person] for take in block.tests])
            columns = enrolled[block.rows], tested[block.columns], block.fold, block.corpus, unheard
            labels.append(np.stack(np.broadcast_arrays(*columns), axis=1))
            simulated.append(block.simulated)
    table, worth = np.concatenate(labels), np.where(np.concatenate(simulated), simulated_weight, 1)
    foreign, importance = table[:, 4] > 0, np.empty(len(table))
    # A user's setting may be as hard as any foreign corpus, however small that is.
    equal = dict.fromkeys(smaller, 1 / max(len(smaller), 1))
    for kind, shares in ((~foreign, protocol.shares), (foreign, equal)):
        importance[kind] = _importance(table[kind, :2], table[kind, 3], worth[kind], shares)
    occasions = sum(block.occasions for block in protocol.blocks)
    return Development(
        Evidence.join(parts), table[:, :2], table[:, 2], importance, foreign, occasions
    )


def _importance(speakers: Ints, corpora: Ints, worth: Floats, shares: dict[int, float]) -> Floats:
    """Weights that give each corpus its share, with less to a speaker who has many trials."""
    same, weights = speakers[:, 0] == speakers[:, 1], np.zeros(len(speakers))
    for corpus, share in shares.items():
        for kind in (same & (corpora == corpus), ~same & (corpora == corpus)):
            damped = worth[kind] / np.sqrt(np.bincount(speakers[kind, 0])[speakers[kind, 0]])
            weights[kind] = share * damped / (damped.sum() or 1)
    return weights


def _outside_fold(protocol: Protocol, fold: int, take: Take) -> bool:
    return protocol.folds.get(take.person) != fold


def _smaller_corpora(shares: dict[int, float]) -> set[int]:
    """As many of the smallest corpora as hold under half of the audio between them."""
    order = sorted(shares, key=shares.__getitem__)[:-1]
    totals = accumulate(shares[corpus] for corpus in order)
    return {corpus for corpus, total in zip(order, totals, strict=True) if total < 0.5}


def _score_block(
    branch: Branch,
    band: Band,
    block: TrialSet,
    workers: Workers,
) -> list[Evidence]:
    """The evidence on the block's trials, in their order."""
    systems, scorers = branch.systems, branch.scorers

    def pool(takes: Sequence[Take]) -> Voiceprint:
        return enrol({band: scorers}, [summarise(systems, band, take.load()) for take in takes])

    speakers = list(workers.map(pool, block.enrolments))

    def score(start: int) -> Evidence:
        takes = block.tests[start : start + _TESTS_A_TASK]
        probes = [probe({band: scorers}, summarise(systems, band, take.load())) for take in takes]
        trials = slice(*np.searchsorted(block.columns, [start, start + len(takes)]))
        return weigh(
            scorers, band, speakers, probes, block.rows[trials], block.columns[trials] - start
        )

    return list(workers.map(score, range(0, len(block.tests), _TESTS_A_TASK)))
