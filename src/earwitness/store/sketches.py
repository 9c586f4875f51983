"""Sketches: enough of a person, in a kilobyte or two, for the model to guess at their ratio.

A sketch holds the person's conditions, and each system's cues and short vector. The guess is the
model's own fusion of the scores that those suggest, so it weighs the systems as a full comparison
will. A system that has no short vector is taken to say nothing.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from earwitness.base.types import Floats
from earwitness.features.bands import Band
from earwitness.fusion.evidence import Evidence, paired_conditions, quality_table
from earwitness.model.backend import Backend
from earwitness.model.pooled import Pooled
from earwitness.model.voiceprint import Probe, Speaker
from earwitness.stats.byte_matrix import ByteMatrix


@dataclass(frozen=True)
class Sketch:
    """One person in one band.

    Attributes:
        layout: In JSON, the number of cues and the length of the vector of each system.
        data: Speech, noise, bandwidth and the count of recordings, then each system's cues and
            step, all in float32; then each system's vector, in steps of one byte.
    """

    band: Band
    layout: str
    data: bytes


def sketch(backend: Backend, pooled: Pooled) -> list[Sketch]:
    """A person as a telephone probe meets them, and as a wideband one does if that differs."""
    wide = [_sketch(backend, pooled[-1], "full")] if pooled[-1].band == "full" else []
    return [_sketch(backend, pooled[0], "telephone"), *wide]


def _sketch(backend: Backend, speaker: Speaker, band: Band) -> Sketch:
    layout, levels = {}, b""
    numbers = [*quality_table([speaker.quality[band]])[0], speaker.recordings]
    for name, scorer in backend.branches[band].only(speaker.parts[band]).scorers.items():
        part = speaker.parts[band][name]
        vector, cues = scorer.sketch(part), scorer.cues(part)
        row = ByteMatrix.of(np.empty((1, 0)) if vector is None else vector[None])
        layout[name] = len(cues), row.columns
        numbers += [*cues, row.steps[0, 0]]
        levels += row.packed.tobytes()
    text = json.dumps(layout, separators=(",", ":"))
    return Sketch(band, text, np.array(numbers, "<f4").tobytes() + levels)


class Sketches:
    """Many sketches of one band and layout, as matrices."""

    def __init__(self, band: Band, layout: str, data: Sequence[bytes]) -> None:
        shapes: dict[str, tuple[int, int]] = json.loads(layout)
        rows = np.frombuffer(b"".join(data), np.int8).reshape(len(data), -1)
        column = 4
        start = 4 * (column + sum(cues + 1 for cues, _ in shapes.values()))
        numbers = rows[:, :start].copy().view("<f4")
        self.band, self._quality, self._recordings = band, numbers[:, :3], numbers[:, 3]
        self._cues: dict[str, Floats] = {}
        self._vectors: dict[str, ByteMatrix] = {}
        for name, (cues, length) in shapes.items():
            self._cues[name] = numbers[:, column : column + cues]
            if length:
                steps = numbers[:, column + cues, None]
                self._vectors[name] = ByteMatrix(
                    rows[:, start : start + length].copy(), steps, length
                )
            column, start = column + cues + 1, start + length

    def estimate(self, backend: Backend, probe: Probe) -> Floats:
        """Each person's unbounded ratio, roughly. It is infinite where sketches cannot tell."""
        parts, count = probe.parts[self.band], len(self._recordings)
        shared = backend.branches[self.band].only(self._cues.keys() & parts)
        fusion = shared.fusions[0]
        if self._vectors.keys().isdisjoint(fusion.systems):
            return np.full(count, np.inf)
        tested = quality_table([probe.quality[self.band]])
        found = Evidence({}, paired_conditions(self._quality, self._recordings, tested)[:, 0])
        for name, scorer in shared.only(fusion.systems).scorers.items():
            part, ours = parts[name], self._cues[name]
            found.scores[name] = np.zeros(count)
            if (vector := scorer.sketch(part)) is not None:
                products = self._vectors[name].times(vector)
                found.scores[name], alike = scorer.estimate(products, ours, part)
                if alike is not None:
                    found.likeness[name] = alike
            if name in fusion.cued and (theirs := scorer.cues(part)):
                found.cues[name] = np.hstack([np.minimum(ours, theirs), np.maximum(ours, theirs)])
        return fusion.caution.undo(fusion.unbounded(found))
