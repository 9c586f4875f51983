"""One recording as a store holds it, and making that from audio."""

import hashlib
import io
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate

import numpy as np
import soundfile

from earwitness.audio.held import cut, hold_channels
from earwitness.audio.reader import RATE, read, read_pieces
from earwitness.audio.source import Signal, Source
from earwitness.base.errors import AudioError
from earwitness.base.types import Floats, Seconds
from earwitness.model.extractor import Extractor
from earwitness.model.listener import Heard, Listener
from earwitness.model.voiceprint import Summary
from earwitness.store.voiceprints import seal, unseal
from earwitness.wording import describe_voices

_KEPT: Seconds = 3600


@dataclass(frozen=True)
class Entry:
    """One enrolled recording, as a store keeps it.

    Attributes:
        digest: The SHA-256 of its samples, the same whatever the file is called or tagged with.
            One voice that was chosen among several has a digest of its own.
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


def hear(listener: Listener, audio: Source | Signal, *, keep_audio: bool = False) -> Entry:
    """Digest, summarise and perhaps keep a recording's only voice, or its chosen one."""
    channels = hold_channels(audio)
    if keep_audio:
        _require_keepable(channels[0])
    heard, *others = listener.hear_channels(channels)
    if others:
        voices = describe_voices([each.voice for each in (heard, *others)])
        raise AudioError(
            f"{audio}: holds {voices}. If they are one person, give 1 as the number of voices; "
            "otherwise choose one of them",
            code="several_voices",
            option="talker",
        )
    own = _channel_of(heard, channels)
    ((whole, chosen),) = digests([heard], channels)
    digest = whole if heard.whole or audio.talker is None else chosen
    if not heard.whole:
        own = cut(own, heard.voice.alone or heard.voice.turns)
    kept = _flac(read(own)) if keep_audio else None
    return Entry(digest, seal(heard.summary), str(audio), audio=kept)


def digests(heard: Sequence[Heard], channels: Sequence[Source | Signal]) -> list[tuple[str, str]]:
    """The two digests under which each voice may have been enrolled.

    The first is of its channel's audio. The second is its own, so that two people can share a call.
    """
    sounds: dict[int | None, str] = {}
    found = []
    for each in heard:
        if each.voice.channel not in sounds:
            sounds[each.voice.channel] = _audio_digest(_channel_of(each, channels))
        whole = sounds[each.voice.channel]
        found.append((whole, hashlib.sha256(f"{whole} {each.voice.name}".encode()).hexdigest()))
    return found


def _channel_of(heard: Heard, channels: Sequence[Source | Signal]) -> Source | Signal:
    return channels[(heard.voice.channel or 1) - 1]


def _audio_digest(audio: Source | Signal) -> str:
    digest = hashlib.sha256()
    for piece in read_pieces(audio, seconds=60):
        digest.update(piece.tobytes())
    return digest.hexdigest()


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


def _require_keepable(audio: Source | Signal) -> None:
    if any(length > _KEPT * RATE for length in accumulate(map(len, read_pieces(audio)))):
        raise AudioError(
            f"{audio}: is over an hour long, too long to keep; enrol a part of it", code="too_long"
        )


def _flac(samples: Floats) -> bytes:
    """Scaled by a power of two to fill 24 bits, since decoded audio may pass full scale."""
    _, exponent = math.frexp(float(np.abs(samples).max()))
    buffer = io.BytesIO()
    soundfile.write(buffer, np.ldexp(samples, -exponent), RATE, "PCM_24", format="FLAC")
    return buffer.getvalue()
