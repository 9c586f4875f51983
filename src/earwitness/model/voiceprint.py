"""What a model makes of recordings: summaries, and the speakers and probes made from those."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import reduce
from operator import add
from typing import Any

from earwitness.base.errors import AudioError
from earwitness.base.stored import Stored
from earwitness.base.types import Seconds
from earwitness.features.bands import Band
from earwitness.features.quality import Quality

type Parts = dict[Band, dict[str, Any]]


class Voiceprint(Stored):
    """Something that can identify a person, and so is personal data.

    Attributes:
        parts: By band, then by system. The full band is there only if the audio has it.
    """

    parts: Parts
    quality: dict[Band, Quality]

    @property
    def band(self) -> Band:
        """The widest band that it has."""
        return "full" if "full" in self.parts else "telephone"


class Summary(Voiceprint, tag="summary"):
    """What an extractor makes of one recording. It stays valid under any back end."""

    def __add__(self, other: Summary) -> Summary:
        """Two pieces of a recording, as one."""
        return Summary(
            *merge([self, other], self.parts, lambda _band, _name, parts: reduce(add, parts))
        )


class Speaker(Voiceprint, tag="speaker"):
    """One person's summaries, pooled by a back end and valid under that one alone."""

    recordings: int


class Probe(Voiceprint):
    """A summary that a back end has made ready to be tested."""


def merge(
    summaries: Sequence[Summary],
    wanted: Mapping[Band, Iterable[str]],
    combine: Callable[[Band, str, list[Any]], Any],
) -> tuple[Parts, dict[Band, Quality]]:
    """Combine the parts of those of the wanted bands and systems that all the summaries have."""
    bands = [band for band in wanted if all(band in each.parts for each in summaries)]
    parts = {
        band: {
            name: combine(band, name, [each.parts[band][name] for each in summaries])
            for name in wanted[band]
            if all(name in each.parts[band] for each in summaries)
        }
        for band in bands
    }
    return parts, {band: reduce(add, (each.quality[band] for each in summaries)) for band in bands}


def require_speech(name: object, seconds: Seconds, least: Seconds) -> None:
    """Refuse a recording with too little speech, saying which kind of too little."""
    if seconds == 0:
        raise AudioError(
            f"{name}: has no speech, only silence, noise, tones or music", code="no_speech"
        )
    if seconds < least:
        raise AudioError(
            f"{name}: has too little speech ({seconds:.2f} s); at least {least:g} s is needed",
            code="too_little_speech",
        )
