"""A call's speech, cut into short segments that are each summarised once."""

from collections.abc import Iterator
from dataclasses import dataclass

from earwitness.audio.reader import RATE
from earwitness.audio.source import Signal
from earwitness.base.errors import AudioError
from earwitness.base.types import Hertz, Seconds
from earwitness.live.decoding import Chunk, Decoder
from earwitness.live.gate import Gate, Speech
from earwitness.model.extractor import Extractor
from earwitness.model.voiceprint import Summary
from earwitness.parallel.blas import one_blas_thread

# Seconds of speech. The first segment is summarised as it grows, for an early answer.
_FIRST = (1.25, 2.0, 3.0, 4.0)
_LATER = 3.0
_MOST_FRAMES = 2000  # of a segment, which only mere specks of speech amid noise could fill


@dataclass(frozen=True)
class Segment:
    """The summary of one stretch of a live call's speech.

    Attributes:
        draft: Whether the next segment holds all of this one, and takes its place.
        seconds: Of the call's audio that had arrived.
        speech: Seconds of the call's speech up to its end.
    """

    summary: Summary
    draft: bool
    seconds: Seconds
    speech: Seconds


class Segmenter:
    """Holds a few seconds of audio at most. Its results depend on the samples alone."""

    def __init__(self, extractor: Extractor, encoding: str, rate: Hertz) -> None:
        self._extractor = extractor
        self._decoder, self._gate = Decoder(encoding, rate), Gate(extractor.front_end)
        self._held, self._done, self._lengths = Speech.none(), 0.0, list(_FIRST)

    @property
    def seconds(self) -> Seconds:
        return self._decoder.seconds

    @property
    def speech(self) -> Seconds:
        return round(self._done + self._held.seconds, 2)

    def push(self, chunk: Chunk) -> Iterator[Segment]:
        """The segments that this chunk completes. All of them must be taken."""
        for samples in self._decoder.push(chunk):
            for speech in self._gate.push(samples):
                yield from self._take(speech)

    def close(self) -> Iterator[Segment]:
        for speech in (*self._gate.push(self._decoder.close()), self._gate.close()):
            yield from self._take(speech)
        if self._held.seconds:
            yield from self._segment(self._held, draft=False)
        self._held, self._done = Speech.none(), self.speech

    def _take(self, speech: Speech) -> Iterator[Segment]:
        self._held += speech
        if len(self._held.spoken) > _MOST_FRAMES:
            self._held, self._done = Speech.none(), self.speech
        while self._held.seconds >= (self._lengths or [_LATER])[0]:
            own, rest = self._held.split(self._lengths.pop(0) if self._lengths else _LATER)
            yield from self._segment(own, draft=bool(self._lengths))
            if not self._lengths:
                self._held, self._done = rest, self._done + own.seconds

    def _segment(self, speech: Speech, *, draft: bool) -> Iterator[Segment]:
        try:
            with one_blas_thread():
                summary = self._extractor.summarise(Signal(speech.frames.ravel(), RATE))
        except AudioError:  # heard as a whole, it has too little speech
            return
        yield Segment(summary, draft, self.seconds, round(self._done + speech.seconds, 2))
