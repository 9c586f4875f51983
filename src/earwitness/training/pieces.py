"""Decoding training corpora, once, into pieces of audio on disk."""

import hashlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import cast

import numpy as np

from earwitness.audio.reader import RATE
from earwitness.audio.source import Source
from earwitness.base.errors import AudioError, CorpusError
from earwitness.base.progress import track
from earwitness.base.stored import deserialise, digest, remembered
from earwitness.base.types import Floats, Ints, Seconds
from earwitness.corpus.recording import Corpus, Recording
from earwitness.features.analysis import Analysis, FrontEnd
from earwitness.features.bands import RATES, resample
from earwitness.model.voiceprint import require_speech
from earwitness.parallel.workspace import Workspace

_log = logging.getLogger(__name__)
_PIECE: Seconds = 120.0
_LEAST_SPEECH: Seconds = 0.3  # less than a verdict needs, since short pieces are joined


@dataclass(frozen=True)
class Piece:
    """A recording, or about two minutes of a long one.

    Attributes:
        recording: Its labels. Speakers are kept apart by corpus, as `corpus/speaker`.
        corpus: Position of its corpus among those given.
        rate: Of the stored samples: 16000 only if the speech has the full band.
        front_end: The one that chose it, and that hears it in training.
    """

    recording: Recording
    corpus: int
    path: Path
    rate: int
    duration: Seconds
    front_end: FrontEnd

    def read(self, rate: int) -> Floats:
        return resample(unpack(deserialise(self.path.read_bytes())), self.rate, rate)


def pack(samples: Floats) -> Ints:
    """Samples as 16-bit integers at full scale. Analysis does not depend on level."""
    scaled = samples * (32767 / max(float(np.abs(samples).max(initial=0)), 1e-30))
    return cast(Ints, np.rint(scaled).astype(np.int16))


def unpack(samples: Ints) -> Floats:
    return np.multiply(samples, 1 / 32768, dtype=np.float32)


def decode_corpora(space: Workspace, corpora: Sequence[Corpus], front_end: FrontEnd) -> list[Piece]:
    """Every usable piece of every corpus. Other recordings are named and set aside."""
    pieces, cache = [], space.cache / "audio" / front_end.key
    for index, corpus in enumerate(corpora):
        for recording in corpus.recordings:
            if recording.speaker is None:
                raise CorpusError(
                    f"{corpus.name}: does not say who speaks in {recording.id!r}; "
                    "training needs a speaker for every recording"
                )
        results = space.workers.map(partial(_decode, front_end, cache), corpus.recordings)
        results = track(results, "Reading audio", len(corpus.recordings))
        for found, recording in zip(results, corpus.recordings, strict=True):
            if isinstance(found, AudioError):
                _log.warning("set aside %s", found)
                continue
            labels = replace(recording, speaker=f"{index}/{recording.speaker}")
            if [path.name for path, _, _ in found] != ["0"]:  # no word is known to be in a piece
                labels = replace(labels, text=None, phones=None)
            pieces += [Piece(labels, index, *each, front_end) for each in found]
    return pieces


def audio_key(source: Source) -> str:
    """A digest of the file's bytes and of the part that is meant."""
    try:
        if source.data is None:
            status = source.path.stat()
            content = _hash_file(source.path, status.st_size, status.st_mtime_ns)
        else:
            content = hashlib.sha256(source.data).hexdigest()
    except OSError as error:
        raise AudioError(f"{source.path}: cannot be read ({error.strerror})") from error
    coding = [source.encoding, source.rate, source.interleaved]
    stated = coding if coding != [None, None, 1] else []
    return digest([content, source.channel, source.spans, *stated])


@lru_cache(maxsize=16)  # segments of one long file come one after another
def _hash_file(path: Path, _size: int, _modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _decode(
    front_end: FrontEnd, cache: Path, recording: Recording
) -> list[tuple[Path, int, Seconds]] | AudioError:
    try:
        folder = cache / digest([audio_key(recording.source), recording.id])
        write = partial(_write_pieces, front_end, recording.source, folder)
        return [
            (folder / str(i), rate, duration)
            for i, rate, duration in remembered(folder / "pieces", write)
        ]
    except AudioError as error:
        return error


def _write_pieces(
    front_end: FrontEnd, source: Source, folder: Path
) -> list[tuple[int, int, Seconds]]:
    found, most = [], 0.0
    for index, full in enumerate(front_end.pieces(source, _PIECE)):
        rate = RATES["telephone"]
        samples = resample(full, RATE, rate)
        speech = (
            float(Analysis(samples, rate, front_end).speech.mean())
            if len(samples) > rate / 10
            else 0.0
        )
        duration = len(samples) / rate
        most = max(most, speech * duration)
        if speech * duration >= _LEAST_SPEECH:
            if front_end.analyse(full, "full").bandwidth >= front_end.full_band:
                samples, rate = full, RATE
            remembered(folder / str(index), partial(pack, samples))
            found.append((index, rate, duration))
    require_speech(source, most, _LEAST_SPEECH)
    return found
