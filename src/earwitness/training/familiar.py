"""Keeping the speakers that the packaged embedder learnt from out of a calibration.

It scores them far better than it will score anybody new, so a fusion would trust it too much. They
are public speakers, whom a researcher's corpus may well hold. The bundled model's cohort has their
voices, by which they are known under any name.
"""

import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from earwitness.features.bands import Band
from earwitness.fusion.evidence import Development
from earwitness.model.extractor import Systems
from earwitness.model.model import load
from earwitness.systems.default.embedder import Embedder
from earwitness.systems.scorers.cosine import CosineScorer
from earwitness.training.protocol import LEAST_SPEAKERS, Protocol
from earwitness.training.takes import Take

_log = logging.getLogger(__name__)
_SAME_VOICE = 0.7  # cosine with a member of the cohort, which strangers stay below
_WORTH = 0.01  # of a trial with such a speaker


def likeness_to_heard(systems: Systems, band: Band, takes: Sequence[Take]) -> dict[str, float]:
    """Each person's highest cosine with a heard voice, if the packaged embedder is in use."""
    if not any(isinstance(system, Embedder) for system in systems.values()):
        return {}
    bundled, summaries = load(), defaultdict(list)
    embedder = bundled.extractor.systems[band]["embedder"]
    scorer = bundled.backend.branches[band].scorers["embedder"]
    assert isinstance(scorer, CosineScorer)
    if any(system.key == embedder.key for system in systems.values()):
        for take in takes:
            summaries[take.person].append(take.load()[embedder])
    voices = {person: scorer.enrol(own).vector for person, own in summaries.items()}
    return {person: float(scorer.cohort.times(voice).max()) for person, voice in voices.items()}


def discount_heard(
    trials: Development, systems: Systems, band: Band, protocol: Protocol
) -> Development:
    """The trials, in which those of heard speakers count for little if enough others remain."""
    likeness = likeness_to_heard(systems, band, protocol.takes)
    heard = np.array([likeness.get(person, 0) > _SAME_VOICE for person in protocol.folds.of])
    either = heard[trials.speakers[:, 0]] | heard[trials.speakers[:, 1]]
    others = len(np.unique(trials.speakers[trials.is_target & ~either]))
    if not either.any() or others < 2 * LEAST_SPEAKERS:
        return trials
    _log.info("The embedder has heard %d of these speakers, so others set the ratios", heard.sum())
    importance = trials.importance * np.where(either, _WORTH, 1)
    return replace(trials, importance=importance, occasions=trials.rows(~either).occasions)
