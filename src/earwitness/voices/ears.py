"""Earwitness's own two networks, whose weights a model holds like any other array.

`recipes/train_ears.py` trains the files beside this one.
"""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Ints
from earwitness.features.analysis import Analysis
from earwitness.features.cepstra import LogFilterbank
from earwitness.features.runtime import open_session
from earwitness.features.spectrum import Filterbank, Framing

_SESSIONS: dict[str, Any] = {}  # by key, since every model and task brings a copy of its ears


class Mel(Stored, tag="mel"):
    """What both networks read. The telephone band's filters are the lowest of the full band's."""

    telephone: Filterbank = Filterbank(
        Framing(0.025), 48, 60.0, 3908.0, power=True, floor=1e3, trim_edges=False
    )
    full: Filterbank = Filterbank(
        Framing(0.025), 64, 60.0, 7600.0, power=True, floor=1e3, trim_edges=False
    )

    def of(self, analysis: Analysis) -> Floats:
        """Log filter outputs: (frames, filters)."""
        return analysis[LogFilterbank(self.full if analysis.rate > 8000 else self.telephone)]


class Ear(Stored, tag="ear"):
    """A network over `Mel`'s frames.

    Attributes:
        onnx: The bytes of its file.
    """

    onnx: NDArray[np.uint8]
    mel: Mel = Mel()

    def run(self, frames: Floats) -> Floats:
        """Its output for (batch, frames, filters), on the calling thread and without the GIL."""
        if self.key not in _SESSIONS:
            _SESSIONS[self.key] = open_session(self.onnx.tobytes(), "the model's own network")
        output: Floats = _SESSIONS[self.key].run(None, {"frames": frames})[0]
        return output

    def embed(self, analysis: Analysis, windows: Sequence[Ints]) -> Floats:
        """The embedder's vector for each window, given as its frames' numbers.

        A window may have any length. The filters that the telephone band lacks are left at zero.
        """
        filters, vectors = self.mel.of(analysis), []
        for window in windows:
            frames = np.zeros((1, len(window), self.mel.full.filters), np.float32)
            frames[0, :, : filters.shape[1]] = (own := filters[window]) - own.mean(axis=0)
            vectors.append(self.run(frames)[0])
        return np.array(vectors)


@cache
def packaged(name: Literal["detector", "embedder"]) -> Ear:
    """A network that a new model gets."""
    return Ear(np.frombuffer((files("earwitness.voices") / f"{name}.onnx").read_bytes(), np.uint8))
