"""Pooling a person's recordings, so that a little of one band takes nothing from the other."""

from collections.abc import Sequence

from earwitness.base.types import Seconds
from earwitness.model.backend import Backend
from earwitness.model.voiceprint import Probe, Speaker, Summary, Voiceprint

type Pooled = tuple[Speaker, ...]
"""A person from all of their recordings, then from the wideband ones if those are only some."""

# Wideband speech stands alone if there is this much of it, or it is this share of the whole.
_AMPLE: Seconds = 8.0
_AMPLE_SHARE = 0.25


def pool(backend: Backend, summaries: Sequence[Summary]) -> Pooled:
    everything = backend.enrol(summaries)
    wide = [each for each in summaries if each.band == "full"]
    mixed = 0 < len(wide) < len(summaries)
    if mixed and sum(map(seconds, wide)) >= min(_AMPLE, _AMPLE_SHARE * seconds(everything)):
        return everything, backend.enrol(wide)
    return (everything,)


def facing(pooled: Pooled, probe: Probe) -> Speaker:
    """The form of a person that this probe is compared with."""
    return pooled[-1 if probe.band == "full" else 0]


def seconds(voiceprint: Voiceprint) -> Seconds:
    """Its speech, as measured in the band that every recording has."""
    return voiceprint.quality["telephone"].seconds
