"""How long a speaker's units last (El Hannani and Petrovska-Delacrétaz, section 3.2.3)."""

import numpy as np

from earwitness.features.analysis import Analysis
from earwitness.parallel.dataset import Dataset, Recipe
from earwitness.stats.em import MixtureSettings
from earwitness.systems.scorers.likelihood import LikelihoodSystem
from earwitness.systems.streams import Background, UnitStream, Vectors
from earwitness.systems.system import SystemSettings
from earwitness.units.segmentation import Segmenter


class Durations(UnitStream, tag="durations"):
    """One vector a unit, in the unit's class: its frames, or those of each of its states."""

    states: bool

    def compute(self, analysis: Analysis) -> Vectors:
        units = analysis[self.segmenter]
        frames = units.state_durations if self.states else units.durations[:, None]
        return Vectors(frames.astype(np.float32), units.labels)


class DurationSettings(SystemSettings):
    """A mixture of durations for each unit. The score is the mean log-likelihood ratio a unit.

    Attributes:
        states: Whether to model the durations of a unit's states, instead of their sum.
        relevance: Units at which a Gaussian's adapted mean is half the speaker's own.
    """

    units: Recipe[Analysis, Segmenter]
    states: bool
    mixture: MixtureSettings = MixtureSettings(size=8, least_variance=6.0)
    relevance: float = 16.0

    def train(self, data: Dataset[Analysis]) -> LikelihoodSystem:
        stream = Durations(data.trained(self.units), self.states)
        background = data.trained(Background(stream, self.mixture))
        return LikelihoodSystem(stream, background, self.relevance, top=self.mixture.size)
