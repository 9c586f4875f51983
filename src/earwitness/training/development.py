"""Scoring development trials, each with scorers that never met its speakers."""

from collections.abc import Callable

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


def develop(
    space: Workspace,
    build: Callable[[int], tuple[Systems, Branch]],
    band: Band,
    protocol: Protocol,
    simulated_weight: float = 1.0,
) -> Development:
    """Score every fold, with the systems and scorers that `build` makes without its speakers."""
    numbers = {person: number for number, person in enumerate(protocol.folds.of)}
    parts, labels, simulated, folds = [], [], [], protocol.folds.numbers
    for fold in track(folds, "Out-of-fold trials", len(folds)):
        systems, branch = build(fold)
        for block in (block for block in protocol.blocks if block.fold == fold):
            parts.append(_score(space, band, systems, branch, block))
            enrolled = np.array([numbers[takes[0].person] for takes in block.enrolments])
            tested = np.array([numbers[take.person] for take in block.tests])
            columns = enrolled[block.rows], tested[block.columns], fold, block.corpus
            labels.append(np.stack(np.broadcast_arrays(*columns), axis=1))
            simulated.append(block.simulated)
    table, worth = np.concatenate(labels), np.where(np.concatenate(simulated), simulated_weight, 1)
    importance = _importance(table[:, :2], table[:, 3], worth, protocol.shares)
    occasions = sum(block.occasions for block in protocol.blocks)
    return Development(Evidence.join(parts), table[:, :2], table[:, 2], importance, occasions)


def _importance(speakers: Ints, corpora: Ints, worth: Floats, shares: dict[int, float]) -> Floats:
    """Weights that give each corpus its share, with less to a speaker who has many trials."""
    same, weights = speakers[:, 0] == speakers[:, 1], np.zeros(len(speakers))
    for corpus, share in shares.items():
        for kind in (same & (corpora == corpus), ~same & (corpora == corpus)):
            damped = worth[kind] / np.sqrt(np.bincount(speakers[kind, 0])[speakers[kind, 0]])
            weights[kind] = share * damped / (damped.sum() or 1)
    return weights


def _score(
    space: Workspace, band: Band, systems: Systems, branch: Branch, block: TrialSet
) -> Evidence:
    """The evidence on the block's trials, in their order."""

    def load(take: Take) -> Summary:
        return summarise(systems, band, take.load())

    backend, trials = Backend({band: branch}), (block.rows, block.columns)
    found = weigh_in_blocks(space, backend, load, block.enrolments, block.tests, trials)
    return gather(found, len(block.rows))
