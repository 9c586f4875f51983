"""A phone recogniser with long temporal context, after Schwarz, Matějka and Černocký (2006).

A perceptron sees 310 ms of each cepstrum's trajectory and names the HMM state. Its posteriors,
divided by the states' priors, stand in for the Gaussians in the same Viterbi search.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from earwitness.base.progress import track
from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Ints
from earwitness.features.analysis import Analysis, Step
from earwitness.features.cepstra import LogFilterbank, cepstra, cosines, normalise
from earwitness.features.spectrum import Filterbank
from earwitness.parallel.dataset import Dataset
from earwitness.stats.mlp import Perceptron
from earwitness.stats.unit_loop import UnitLoop
from earwitness.units.phones import PhoneSettings, without_pauses
from earwitness.units.segmentation import Segmentation, Segmenter
from earwitness.units.training import draw, with_fewest_errors

_REACH, _CEPSTRA, _SHAPES = 15, 13, 11
_BLOCK = 2048
_LEAST_STEPS = 12  # batches learnt from, however small the corpus


class Standardised(Step[Floats]):
    """c0 … c13 at zero mean and unit variance over the speech, padded by the context's reach."""

    bank: Filterbank

    def compute(self, analysis: Analysis) -> Floats:
        frames = cepstra(analysis[LogFilterbank(self.bank)], count=_CEPSTRA)
        normalise(frames, analysis.speech, frames.shape[1], True)
        return np.pad(frames, ((_REACH, _REACH), (0, 0)))


def in_context(padded: Floats, rows: Ints) -> Floats:
    """The cosine transform of each cepstrum's windowed trajectory around these frames."""
    width = 2 * _REACH + 1
    basis = cosines(width, _SHAPES) * np.hamming(width)[:, None]
    basis *= (0.5 + np.arange(_SHAPES) / 8) / np.linalg.norm(basis, axis=0)  # evens their sizes
    windows = padded[rows[:, None] + np.arange(width)].transpose(0, 2, 1).reshape(-1, width)
    shapes: Floats = windows @ basis.astype(np.float32)
    return shapes.reshape(len(rows), padded.shape[1] * _SHAPES)


class MlpRecogniser(Segmenter, tag="mlp-recogniser"):
    """A phone recogniser whose states are scored by a multi-layer perceptron.

    Attributes:
        log_priors: Of each state among the training frames.
    """

    network: Perceptron
    log_priors: Floats
    loop: UnitLoop
    bank: Filterbank
    shortest_pause: int

    def compute(self, analysis: Analysis) -> Segmentation:
        path = self.loop.best_path(self.scores(analysis[Standardised(self.bank)]))
        return without_pauses(path, len(self.names), self.shortest_pause)

    def scores(self, padded: Floats) -> Floats:
        """ln p(frame | state), less a constant for each frame: (frames, states)."""
        scores = np.empty((len(padded) - 2 * _REACH, len(self.log_priors)), np.float32)
        for start in range(0, len(scores), _BLOCK):
            rows = np.arange(start, min(start + _BLOCK, len(scores)))
            scores[rows] = self.network.logits(in_context(padded, rows)) - self.log_priors
        return scores


class MlpPhoneSettings(Stored):
    """Recipe for an `MlpRecogniser`.

    Attributes:
        phones: The HMM recogniser whose forced alignments are the targets.
        hours: About how much of a larger corpus is used.
    """

    phones: PhoneSettings = PhoneSettings()
    hidden: tuple[int, ...] = (256, 192)
    epochs: int = 2
    bigram_weight: float = 2.0
    hours: float = 12.0

    def train(self, data: Dataset[Analysis]) -> MlpRecogniser:
        teacher, lexicon = data.trained(self.phones), self.phones.lexicon
        states, standardised = len(teacher.loop.stay), Standardised(Filterbank())

        def pack(analyses: Iterator[Analysis]) -> tuple[tuple[Floats, Ints], ...]:
            pairs = ((each[standardised], teacher.force(each, lexicon)) for each in analyses)
            return tuple((padded, path) for padded, path in pairs if path is not None)

        batches = draw(self.phones.transcribed(data), self.hours).spill(pack, "Aligning phones")
        batches = batches.where(bool)
        counts = batches.sum(
            lambda batch: sum(np.bincount(p, minlength=len(teacher.hmm.stay)) for _, p in batch)
        )
        assert teacher.loop.bigram is not None
        bigram = teacher.loop.bigram * self.bigram_weight / self.phones.bigram_weight
        log_priors = np.log(np.asarray(counts)[:states] + 1, dtype=np.float32)
        loop = UnitLoop(teacher.loop.stay, bigram)
        network, pause = self._learn(batches, states), teacher.shortest_pause
        rough = MlpRecogniser(teacher.names, network, log_priors, loop, standardised.bank, pause)
        loop = with_fewest_errors(
            loop, batches, lambda batch: ((rough.scores(padded), path) for padded, path in batch)
        )
        return replace(rough, loop=loop)

    def _learn(self, batches: Dataset[tuple[tuple[Floats, Ints], ...]], states: int) -> Perceptron:
        """Adam on alternate frames of each batch in turn. The result averages the last steps."""
        from sklearn.neural_network import MLPClassifier

        network = MLPClassifier(self.hidden, learning_rate_init=2e-3, random_state=0)
        steps = max(self.epochs * len(batches), _LEAST_STEPS)
        recent: list[Perceptron] = []
        for step in track(range(steps), "Training the phone network", steps):
            inputs, targets = [], []
            for padded, path in batches.items[step % len(batches)].load():
                rows = np.flatnonzero(path < states)[step // len(batches) % 2 :: 2]
                inputs.append(in_context(padded, rows))
                targets.append(path[rows])
            network.batch_size = min(512, sum(map(len, targets)))
            network.partial_fit(np.vstack(inputs), np.concatenate(targets), classes=range(states))
            recent = [*recent, Perceptron.from_sklearn(network)][-max(steps // 8, 1) :]
        weights = (
            np.mean(layer, axis=0) for layer in zip(*(p.weights for p in recent), strict=True)
        )
        biases = (np.mean(layer, axis=0) for layer in zip(*(p.biases for p in recent), strict=True))
        return Perceptron(tuple(weights), tuple(biases))
