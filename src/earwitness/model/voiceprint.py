"""What a model makes of recordings."""

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from operator import add
from typing import Any, TypeAlias

from earwitness.base.errors import AudioError
from earwitness.base.stored import Stored
from earwitness.base.types import Seconds
from earwitness.features.analysis import Analysis
from earwitness.features.bands import RATES, Band
from earwitness.features.quality import QUALITY, Quality
from earwitness.systems.system import Scorer, System

Scorers: TypeAlias = dict[str, Scorer[Any, Any, Any]]

LEAST_SPEECH: Seconds = 1.0
"""Speech below which a recording gets no verdict."""


class Voiceprint(Stored):
    """One recording's summaries, a speaker pooled from several, or a probe made ready to test.

    It can identify the person, so it is personal data.

    Attributes:
        parts: By band, then by system. The full band is there only if the audio has it.
        quality: By band.
        recordings: How many recordings went into it.
    """

    parts: dict[Band, dict[str, Any]]
    quality: dict[Band, Quality]
    recordings: int = 1

    def __or__(self, other: "Voiceprint") -> "Voiceprint":
        """One recording's voiceprints in different bands, as one."""
        return Voiceprint(self.parts | other.parts, self.quality | other.quality, self.recordings)

    @property
    def band(self) -> Band:
        """The widest band that it has."""
        return "full" if "full" in self.parts else "telephone"


def summarise(systems: Mapping[str, System[Any]], band: Band, analysis: Analysis) -> Voiceprint:
    """Every system's summary of some audio in one band."""
    parts = {name: analysis[system] for name, system in systems.items()}
    return Voiceprint({band: parts}, {band: analysis[QUALITY]})


def join(pieces: Sequence[Voiceprint]) -> Voiceprint:
    """The summaries of a recording, from those of its pieces."""
    return _combine(pieces, lambda _band, _name, parts: reduce(add, parts), recordings=1)


def enrol(scorers: Mapping[Band, Scorers], recordings: Sequence[Voiceprint]) -> Voiceprint:
    """Pool recordings into a speaker."""
    return _combine(
        recordings, lambda band, name, parts: scorers[band][name].enrol(parts), len(recordings)
    )


def probe(scorers: Mapping[Band, Scorers], recording: Voiceprint) -> Voiceprint:
    """Make a recording ready to be tested."""
    return _combine([recording], lambda band, name, parts: scorers[band][name].probe(*parts), 1)


def _combine(
    voiceprints: Sequence[Voiceprint], merge: Callable[[Band, str, list[Any]], Any], recordings: int
) -> Voiceprint:
    """Merge the parts of the bands and systems that all of the voiceprints have."""
    bands = [band for band in RATES if all(band in each.parts for each in voiceprints)]
    parts = {
        band: {
            name: merge(band, name, [each.parts[band][name] for each in voiceprints])
            for name in voiceprints[0].parts[band]
            if all(name in each.parts[band] for each in voiceprints)
        }
        for band in bands
    }
    quality = {band: reduce(add, (each.quality[band] for each in voiceprints)) for band in bands}
    return Voiceprint(parts, quality, recordings)


def require_speech(name: object, seconds: Seconds, least: Seconds = LEAST_SPEECH) -> None:
    """Refuse a recording with too little speech, saying which kind of too little."""
    if seconds == 0:
        raise AudioError(
            f"{name}: has no speech, only silence, noise, tones or whispers", code="no_speech"
        )
    if seconds < least:
        raise AudioError(
            f"{name}: has too little speech ({seconds:.2f} s); at least {least:g} s is needed",
            code="too_little_speech",
        )
