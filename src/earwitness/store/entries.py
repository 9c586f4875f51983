"""One recording as a store holds it, and making that from audio."""

import hashlib
import io
import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import soundfile

from earwitness.audio.reader import RATE, read_pieces
from earwitness.audio.source import Signal, Source
from earwitness.base.errors import AudioError
from earwitness.base.types import Floats, Seconds
from earwitness.model.extractor import Extractor
from earwitness.model.voiceprint import Summary
from earwitness.store.voiceprints import seal, unseal

# A longer recording is decoded a second time rather than held in memory, and cannot be kept.
_HELD: Seconds = 1200
_KEPT: Seconds = 3600


@dataclass(frozen=True)
class Entry:
    """Attributes:
    digest: The SHA-256 of its samples, the same whatever the file is called or tagged with.
    voiceprint: Its summary, sealed.
    label: What messages call it. It is never stored.
    added: When it was enrolled, in ISO 8601; None if format 1 did not record that.
    audio: A FLAC file, if its audio is kept.
    """

    digest: str
    voiceprint: bytes
    label: str
    added: str | None = None
    audio: bytes | None = None

    @cached_property
    def summary(self) -> Summary:
        """As the store will give it back."""
        return unseal(self.voiceprint, Summary, self.label)[0]


def hear(extractor: Extractor, audio: Source | Signal, *, keep_audio: bool = False) -> Entry:
    """Digest, summarise and perhaps keep a recording, from one decoding of it."""
    digest, held, length = hashlib.sha256(), [], 0.0
    for piece in read_pieces(audio, seconds=60):
        digest.update(piece.tobytes())
        held.append(piece)
        length += len(piece) / RATE
        if length > (_KEPT if keep_audio else _HELD):
            if keep_audio:
                raise AudioError(
                    f"{audio}: is over an hour long, too long to keep; enrol a part of it",
                    code="too_long",
                )
            held.clear()
    samples = np.concatenate(held) if held else np.empty(0, np.float32)
    held.clear()
    summary = extractor.summarise(Signal(samples, RATE, str(audio)) if len(samples) else audio)
    kept = _flac(samples) if keep_audio else None
    return Entry(digest.hexdigest(), seal(summary), str(audio), audio=kept)


def hear_again(extractor: Extractor, entry: Entry) -> Entry:
    """An entry with another extractor's summary of its kept audio."""
    summary = extractor.summarise(Source(entry.label, data=entry.audio))
    return replace(entry, voiceprint=seal(summary))


def reads(new: Extractor, old: Extractor) -> bool:
    """Whether the summaries that `old` made hold all that `new` would make of the same audio."""

    def keys(extractor: Extractor) -> set[tuple[str, str, str]]:
        bands = extractor.systems.items()
        return {(band, name, each.key) for band, own in bands for name, each in own.items()}

    return new.front_end.key == old.front_end.key and keys(new) <= keys(old)


def _flac(samples: Floats) -> bytes:
    """Scaled by a power of two to fill 24 bits, since decoded audio may pass full scale."""
    _, exponent = math.frexp(float(np.abs(samples).max()))
    buffer = io.BytesIO()
    soundfile.write(buffer, np.ldexp(samples, -exponent), RATE, "PCM_24", format="FLAC")
    return buffer.getvalue()
