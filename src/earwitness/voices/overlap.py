"""pyannote's segmentation network, which hears exactly when voices start, stop and overlap.

It knows up to three people within ten seconds, and nothing of who they are in the whole recording.
So each of them is matched with the voices that clustering found at the same times.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from earwitness.audio.reader import RATE
from earwitness.base.errors import ModelError
from earwitness.base.types import Floats, Mask
from earwitness.features.runtime import one_line, open_session
from earwitness.features.spectrum import FRAME_RATE

# Lengths are in frames of 10 ms.
_WINDOW = 1000
_FIELD, _SHIFT = 991, 270  # samples that one of the network's own frames hears, and their spacing
_OWN_SAY = 1.0  # what clustering's label counts for, against 1 for the network's
_NEAR = 30  # frames over which that say fades beyond a segment

# Its classes are nobody, each of three people, and each pair of them.
_CLASSES = np.array([[0, 1, 0, 0, 1, 1, 0], [0, 0, 1, 0, 1, 0, 1], [0, 0, 0, 1, 0, 1, 1]])


@dataclass(frozen=True)
class Window:
    """What the network heard in ten seconds.

    Attributes:
        first: The frame at which they start.
        classes: The probability of each of its classes: (frames, 7).
    """

    first: int
    classes: Floats


@dataclass(frozen=True)
class Segmentation:
    """The network in an ONNX file, which each process opens for itself."""

    path: Path

    def listen(self, samples: Floats, first: int) -> list[Window]:
        """Windows that cover some 16 kHz samples, which begin at frame `first`."""
        hop, windows = RATE // FRAME_RATE, []
        frames = len(samples) // hop
        for start in [*range(0, frames - _WINDOW, _WINDOW), max(frames - _WINDOW, 0)]:
            heard = samples[start * hop : (start + _WINDOW) * hop]
            classes = self._run(np.pad(heard, (0, _WINDOW * hop - len(heard))))
            centres = (np.arange(min(frames, _WINDOW)) + 0.5) * hop
            nearest = np.rint((centres - _FIELD / 2) / _SHIFT).astype(np.int64)
            chosen = classes.take(nearest, axis=0, mode="clip")
            windows.append(Window(first + start, chosen.astype(np.float16)))
        return windows

    def _run(self, samples: Floats) -> Floats:
        session = _session(self.path, self.path.stat().st_mtime_ns)
        scaled = samples / (np.abs(samples).max() + np.float32(1e-20))
        try:
            (logits,) = session.run(["logits"], {"input_values": scaled[None, None]})
            classes: Floats = np.exp(logits).reshape(-1, _CLASSES.shape[1])
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            cause = f"is not the segmentation network ({one_line(error)})"
            raise ModelError(f"{self.path}: {cause}") from error
        return classes


def refine(active: Mask, windows: list[Window], first: int) -> Mask:
    """Correct who speaks in each frame of a piece that begins at `first`: (voices, frames)."""
    votes, counts = np.zeros(active.shape), np.zeros((3, active.shape[1]))
    for window in windows:
        frames = slice(window.first - first, window.first - first + len(window.classes))
        classes = window.classes.astype(np.float64).T
        trust = np.hanning(len(window.classes) + 2)[1:-1] + 0.1
        matches = classes[1:4] @ active[:, frames].T + 1e-3
        matches /= matches.sum(axis=1, keepdims=True)
        votes[:, frames] += trust * (matches.T @ _CLASSES @ classes)
        counts[:, frames] += trust * np.add.reduceat(classes, [0, 1, 4])
    total = counts.sum(axis=0) + 1e-9
    speaking = np.maximum(counts.argmax(axis=0), active.any(axis=0))
    distance = np.stack([_distance(each) for each in active])
    scores = votes / total + _OWN_SAY * np.exp(-distance / _NEAR) * (1 + active) / 2
    ranks = np.argsort(np.argsort(-scores, axis=0), axis=0)
    refined: Mask = (ranks < speaking) & np.isfinite(distance)
    return refined


def _distance(active: Mask) -> Floats:
    """Frames to the nearest active one."""
    frames = np.arange(len(active), dtype=np.float64)
    before = np.maximum.accumulate(np.where(active, frames, -np.inf))
    after = np.minimum.accumulate(np.where(active, frames, np.inf)[::-1])[::-1]
    distance: Floats = np.minimum(frames - before, after - frames)
    return distance


@cache
def _session(path: Path, _modified: int) -> Any:
    return open_session(path, str(path))
