"""Finding speech in audio as it arrives, and dropping the long pauses."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from earwitness.audio.reader import RATE
from earwitness.base.types import Floats, Mask, Seconds
from earwitness.features.analysis import FrontEnd
from earwitness.features.spectrum import FRAME_RATE
from earwitness.voices.speech import widen

_HOP = RATE // FRAME_RATE
# In frames: the detector judges a block, having heard so much before and after it.
_BEFORE, _BLOCK, _AFTER = 70, 50, 30
_MARGIN = 25  # of pause that stay beside speech, and show the level of the noise
_FADE = 0.98  # of the anchor's power, for each block: 10 dB a minute


@dataclass(frozen=True)
class Speech:
    """Frames of speech and of the pauses beside it.

    Attributes:
        frames: (frames, 160) samples at 16 kHz.
        spoken: Which of them hold speech.
    """

    frames: Floats
    spoken: Mask

    @staticmethod
    def none() -> Speech:
        return Speech(np.empty((0, _HOP), np.float32), np.empty(0, bool))

    @property
    def seconds(self) -> Seconds:
        return int(self.spoken.sum()) / FRAME_RATE

    def __add__(self, other: Speech) -> Speech:
        return Speech(np.vstack([self.frames, other.frames]), np.r_[self.spoken, other.spoken])

    def split(self, seconds: Seconds) -> tuple[Speech, Speech]:
        """The frames that hold the first so much speech, and the rest."""
        end = np.searchsorted(np.cumsum(self.spoken), round(seconds * FRAME_RATE), "right")
        frames, spoken = self.frames, self.spoken
        return Speech(frames[:end], spoken[:end]), Speech(frames[end:], spoken[end:])


class Gate:
    """Runs a model's speech detector on each half second.

    The detector hears all audio at one level, so in a long pause it would take distant chatter for
    the caller. The loudest recent speech is therefore put before each block, as an anchor.
    """

    def __init__(self, front_end: FrontEnd) -> None:
        self._front_end = front_end
        self._samples = np.empty(0, np.float32)
        self._judged = 0  # frames at the start of `_samples`
        self._anchor, self._power = Speech.none().frames, 0.0

    def push(self, samples: Floats) -> Iterator[Speech]:
        """Take 16 kHz samples, and give what is kept of each block that they complete."""
        self._samples = np.concatenate([self._samples, samples])
        while len(self._samples) >= (self._judged + _BLOCK + _AFTER) * _HOP:
            end = self._judged + _BLOCK
            speech = self._judge(end, end + _AFTER)
            self._judged = min(end, _BEFORE)
            self._samples = self._samples[(end - self._judged) * _HOP :]
            yield speech

    def close(self) -> Speech:
        end = len(self._samples) // _HOP
        return self._judge(end, end)

    def _judge(self, end: int, heard: int) -> Speech:
        frames = self._samples[: heard * _HOP].reshape(-1, _HOP)
        block = slice(self._judged, end)
        self._power *= _FADE
        self._anchor = self._anchor * np.float32(_FADE**0.5)
        if not frames[block].any():
            return Speech.none()
        analysis = self._front_end.analyse(np.vstack([self._anchor, frames]).ravel(), "telephone")
        spoken = analysis.speech[len(self._anchor) :]
        if spoken[block].mean() > 0.5 and (power := float(frames[block].var())) > self._power:
            self._anchor, self._power = frames[block].copy(), power
        kept = widen(spoken, _MARGIN)[block]
        return Speech(frames[block][kept], spoken[block][kept])
