"""Scoring development trials, each with scorers that never met its speakers."""

from collections.abc import Callable
from functools import partial
from itertools import accumulate
from typing import TypeAlias

import numpy as np

from earwitness.base.progress import track
from earwitness.base.types import Floats, Ints
from earwitness.features.bands import Band
from earwitness.fusion.evidence import Development, Evidence
from earwitness.model.backend import Backend, Branch
from earwitness.model.blocks import gather, weigh_in_blocks
from earwitness.model.extractor import Systems, summarise
from earwitness.model.voiceprint import Summary
from earwitness.parallel.workspace import Workspace
from earwitness.training.protocol import Protocol, TrialSet
from earwitness.training.takes import Take

Chosen: TypeAlias = Callable[[Take], bool]


def develop(
    space: Workspace,
    build: Callable[[Chosen], tuple[Systems, Branch]],
    band: Band,
    protocol: Protocol,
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
        systems, branch = build(chosen)
        for block in blocks:
            parts.append(_score(space, band, systems, branch, block))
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


def _score(
    space: Workspace, band: Band, systems: Systems, branch: Branch, block: TrialSet
) -> Evidence:
    """The evidence on the block's trials, in their order."""

    def load(take: Take) -> Summary:
        return summarise(systems, band, take.load())

    backend, trials = Backend({band: branch}), (block.rows, block.columns)
    found = weigh_in_blocks(space, backend, load, block.enrolments, block.tests, trials)
    return gather(found, len(block.rows))
