"""Kockmann's system: a GMM-UBM on the contours of syllables, and the rows of his two tables."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from earwitness.base.types import Floats
from earwitness.features.analysis import Analysis
from earwitness.parallel.dataset import Dataset
from earwitness.stats.adaptation import Selection
from earwitness.stats.em import MixtureSettings
from earwitness.stats.gaussian import Mixture
from earwitness.stats.hlda import Hlda, Scatter
from earwitness.systems.papers.contours import Contours, Curve
from earwitness.systems.scorers.likelihood import LikelihoodSystem
from earwitness.systems.streams import Background, Stream, Vectors
from earwitness.systems.system import SystemSettings
from earwitness.units.mlp_phones import MlpPhoneSettings
from earwitness.units.syllables import SyllableSettings


class ProjectedStream(Stream, tag="projected-stream"):
    """Another stream's vectors times a (dimensions, kept) matrix."""

    stream: Stream
    matrix: Floats

    def compute(self, analysis: Analysis) -> Vectors:
        return Vectors(analysis[self.stream].values @ self.matrix)


class KockmannSettings(SystemSettings):
    """The defaults are the paper's baseline.

    Attributes:
        hlda: Dimensions that HLDA keeps, or 0 for no transform.
        eigenchannels: Directions in which models are adapted to each test recording.
    """

    syllables: SyllableSettings = SyllableSettings(MlpPhoneSettings())
    curve: Curve = "dct"
    duration: bool = True
    deltas: bool = False
    hlda: int = 0
    eigenchannels: int = 0
    mixture: MixtureSettings = MixtureSettings(512)

    @property
    def name(self) -> str:
        """What the system of this row of the tables is called."""
        options = (o for o in ("duration", "deltas", "hlda", "eigenchannels") if getattr(self, o))
        return "-".join([f"prosody.{self.curve}", *options])

    def train(self, data: Dataset[Analysis]) -> LikelihoodSystem:
        syllables = data.trained(self.syllables)
        stream: Stream = Contours(syllables, self.curve, self.duration, self.deltas)
        background = data.trained(Background(stream, self.mixture))
        if self.hlda:
            matrix = Hlda(_scatter(data, stream, background), self.hlda).projection()
            stream = ProjectedStream(stream, matrix.astype(np.float32))
            background = data.trained(Background(stream, self.mixture))
        return LikelihoodSystem(stream, background, eigenchannels=self.eigenchannels)


BASELINE = KockmannSettings()
WITH_DELTAS = replace(BASELINE, deltas=True)
WITH_HLDA = replace(WITH_DELTAS, hlda=20)
PAPER_PROSODY = replace(WITH_HLDA, eigenchannels=20)

BEST_PROSODY = replace(BASELINE, eigenchannels=20, mixture=MixtureSettings(128))
"""The preset's form. A call of a minute has too few syllables for deltas or 512 Gaussians."""

TABLE_1: dict[str, tuple[KockmannSettings, float]] = {
    "Pitch, energy: polynomial": (replace(BASELINE, curve="polynomial", duration=False), 28.7),
    "Pitch, energy: DCT": (replace(BASELINE, duration=False), 27.4),
    "Duration, pitch, energy: polynomial": (replace(BASELINE, curve="polynomial"), 27.9),
    "Duration, pitch, energy: DCT": (BASELINE, 26.2),
}
"""Each cell's settings, and the EER in % that the paper gives for it on NIST SRE 2006."""

TABLE_2: dict[str, tuple[KockmannSettings, float]] = {
    "Baseline": (BASELINE, 26.2),
    "Baseline + deltas": (WITH_DELTAS, 25.3),
    "Baseline + deltas + HLDA": (WITH_HLDA, 24.3),
    "Baseline + deltas + HLDA + eigenchannels": (PAPER_PROSODY, 23.6),
}
"""Likewise for each row."""


def _scatter(data: Dataset[Analysis], stream: Stream, background: Mixture) -> Scatter:
    """HLDA's statistics, with the background's components as the classes."""

    def pack(analyses: Iterator[Analysis]) -> Floats:
        return np.concatenate([analysis[stream].values for analysis in analyses])

    def accumulate(vectors: Floats) -> Scatter:
        best = Selection.of(background, vectors, top=5)
        shares = np.exp(best.log_posteriors)
        return Scatter.of(vectors, best.components, shares, classes=background.size)

    return data.spill(pack, "HLDA", batch=48).sum(accumulate)
