"""The baseline GMM-UBM of El Hannani and Petrovska-Delacrétaz, section 2.1."""

from earwitness.features.analysis import Analysis
from earwitness.features.cepstra import PAPER_LFCC
from earwitness.parallel.dataset import Dataset
from earwitness.stats.em import MixtureSettings
from earwitness.systems.scorers.likelihood import LikelihoodSystem
from earwitness.systems.streams import Background, SpeechFrames
from earwitness.systems.system import SystemSettings


class GmmSettings(SystemSettings):
    """MAP adaptation and equation 1, with no compensation and no score normalisation."""

    background: Background = Background(SpeechFrames(PAPER_LFCC), MixtureSettings(512), stride=2)
    relevance: float = 16.0
    top: int = 5

    def train(self, data: Dataset[Analysis]) -> LikelihoodSystem:
        mixture = data.trained(self.background)
        return LikelihoodSystem(self.background.stream, mixture, self.relevance, self.top)
