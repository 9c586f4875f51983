"""Adding up the voice that speaks now, and noticing when another takes over."""

from dataclasses import dataclass
from functools import reduce
from operator import add

import numpy as np

from earwitness.base.types import Seconds
from earwitness.engine import Engine
from earwitness.fusion.fusion import Fusion
from earwitness.live.segments import Segment
from earwitness.model.backend import Backend
from earwitness.model.pooled import seconds
from earwitness.model.voiceprint import Probe, Speaker, Summary

_ENOUGH: Seconds = 60.0  # of one voice: models are calibrated on no more
# One voice nearly always matches itself better than this `llr`, and the more so with a network.
_USUAL, _USUAL_WITH_NETWORK = 0.0, 1.0
_CHANGE = 1.5  # the sum of the shortfalls from which the voice is another
_DOUBTED = 5  # most segments that are held in doubt


@dataclass(frozen=True)
class Look:
    """The evidence at one moment of a call when a verdict may be given.

    Attributes:
        probe: All that has been heard of the voice that speaks now.
        new: Whether that voice has just taken over from another.
    """

    probe: Probe
    new: bool


class Follower:
    """Compares each segment with the call's own earlier speech, whoever is claimed.

    One voice on one line matches itself far better than it matches an enrolment, so this sees a
    change sooner. It is Page's cumulative sum: a poor match raises a doubt, and a good one lowers
    it. Doubted segments count as evidence, but are kept out of what later ones are compared with.
    """

    def __init__(self, engine: Engine) -> None:
        self._backend = engine.backend
        self._usual = _USUAL_WITH_NETWORK if engine.networks else _USUAL
        self._voice: Summary | None = None
        self._doubted: list[Summary] = []
        self._doubt = 0.0

    def take(self, segment: Segment) -> Look:
        backend, voice = self._backend, self._voice
        probe = backend.probe(segment.summary)
        if voice is None:
            self._voice = None if segment.draft else segment.summary
            return Look(probe, False)
        match, _ = weigh(backend, backend.enrol([voice]), probe)
        self._doubt = max(self._doubt + self._usual - match, 0)
        self._doubted = [*self._doubted, segment.summary][-_DOUBTED:]
        if new := self._doubt >= _CHANGE:
            # The change most likely fell within the first of them.
            voice = reduce(add, self._doubted[1:] or self._doubted)
        elif seconds(voice) < _ENOUGH:
            voice = reduce(add, self._doubted, voice)
        if new or self._doubt == 0:
            self._voice, self._doubted, self._doubt = voice, [], 0.0
        return Look(backend.probe(voice), new)


def weigh(backend: Backend, speaker: Speaker, probe: Probe) -> tuple[float, Fusion]:
    """One log-likelihood ratio, without its explanation, and the calibration that gave it."""
    only = np.zeros(1, np.int64)
    (found,) = backend.weigh([speaker], [probe], only, only)
    fusion = backend.fusion(found)
    return float(fusion.llr(found.evidence)[0]), fusion
