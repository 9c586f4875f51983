"""A voice as the index keeps it: ready to be compared on either side of a trial, and sketched."""

from collections.abc import Sequence

import numpy as np

from earwitness.base.errors import ModelError
from earwitness.base.types import Floats
from earwitness.engine import Engine
from earwitness.model.backend import Backend
from earwitness.model.voiceprint import Probe, Speaker, Voiceprint
from earwitness.store.voiceprints import seal, unseal
from earwitness.systems.scorers.cosine import unit


def packed(backend: Backend, speaker: Speaker, probe: Probe) -> tuple[bytes, bytes]:
    """A voice's sketch and its voiceprint. Arrays that both sides share are kept once."""
    vector = np.concatenate([*sketches(backend, speaker).values()])
    return np.rint(127 * vector).astype(np.int8).tobytes(), seal((speaker, probe))


def unpacked(data: bytes) -> tuple[Speaker, Probe]:
    speaker, probe = unseal(data, Voiceprint, "the index")
    assert isinstance(speaker, Speaker)
    assert isinstance(probe, Probe)
    return speaker, probe


def sketches(backend: Backend, speaker: Speaker) -> dict[str, Floats]:
    """A unit vector from each system that gives one, in the band that every voice has."""
    parts = speaker.parts["telephone"]
    scorers = backend.branches["telephone"].only(parts).scorers
    made = ((name, scorer.sketch(parts[name])) for name, scorer in scorers.items())
    if vectors := {name: unit(each.astype(np.float32)) for name, each in made if each is not None}:
        return vectors
    raise ModelError(
        "the model has no system that gives a voice a vector, which an archive needs; "
        "use one with the default systems",
        option="model",
    )


def ratios(engine: Engine, speakers: Sequence[Speaker], probes: Sequence[Probe]) -> Floats:
    """Every pair's log-likelihood ratio, twice: (2, speakers, probes).

    The first has neither bounds nor caution, which would distort a mean, and is the one to decide
    by. The second is the one that `verify` reports.
    """
    rows, columns = np.indices((len(speakers), len(probes))).reshape(2, -1)
    both = np.empty((2, len(rows)))
    for found in engine.backend.weigh(speakers, probes, rows, columns):
        fusion = engine.backend.fusion(found)
        llr = fusion.unbounded(found.evidence)
        both[:, found.trials] = fusion.caution.undo(llr), np.clip(llr, *fusion.bounds)
    return both.reshape(2, len(speakers), len(probes))
