"""A phone recogniser on the cepstra and the HMMs of the ALISP recogniser."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from earwitness.base.errors import CorpusError
from earwitness.base.progress import track
from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Ints, PathLike
from earwitness.features.analysis import Analysis
from earwitness.features.cepstra import PAPER_MFCC, Cepstra
from earwitness.parallel.dataset import Dataset
from earwitness.stats import baum_welch
from earwitness.stats.alignment import align, forward_backward
from earwitness.stats.baum_welch import HmmStatistics
from earwitness.stats.hmm import STATES, Hmm, split_path
from earwitness.stats.unit_loop import UnitLoop
from earwitness.units.lexicon import Lexicon, read_lexicon
from earwitness.units.segmentation import Segmentation, Segmenter
from earwitness.units.training import draw, with_fewest_errors
from earwitness.units.utterances import PAUSE, UNKNOWN, Inventory, Utterance, script

type Batch = tuple[Utterance, ...]

_LEAST_RECORDINGS = 8
_SETTLING_PASSES, _SETTLING_BATCHES = 8, 8  # with one Gaussian, until the alignments hold still


class PhoneRecogniser(Segmenter, tag="phone-recogniser"):
    """Its units are the named phones, then the pause; `hmm` also has a catch-all for alignment."""

    cepstra: Cepstra
    hmm: Hmm
    loop: UnitLoop
    shortest_pause: int = 10  # frames; a briefer silence is a stop's closure

    def compute(self, analysis: Analysis) -> Segmentation:
        scores = self.hmm.log_densities(analysis[self.cepstra])
        return without_pauses(self.loop.best_path(scores), len(self.names), self.shortest_pause)

    def force(self, analysis: Analysis, lexicon: Lexicon | None) -> Ints | None:
        """Each frame's state on the best path through what the recording's labels say."""
        if not script(analysis.recording, lexicon):
            return None
        said = _utterance(Inventory(self.names), lexicon, self.cepstra, analysis)
        return align(self.hmm.log_densities(said.frames), self.hmm.stay, said.graph)


class PhoneSettings(Stored):
    """How to train phones, from time-aligned labels or from transcripts.

    Attributes:
        lexicon: CMUdict if None.
        gaussians: Most Gaussians a state.
        passes: Baum-Welch passes at each size of the mixtures.
        bigram_weight: Of the phone bigram against the acoustic scores.
        hours: About how much of a larger corpus is used.
    """

    lexicon: Lexicon | None = None
    gaussians: int = 8
    passes: int = 2
    bigram_weight: float = 5.0
    hours: float = 6.0
    cepstra: Cepstra = PAPER_MFCC

    @staticmethod
    def with_lexicon(path: PathLike) -> PhoneSettings:
        return PhoneSettings(read_lexicon(path))

    def transcribed(self, data: Dataset[Analysis]) -> Dataset[Analysis]:
        """The recordings with phone labels, or else those with transcripts that the lexicon covers.

        Never both, since their alphabets may differ.
        """
        labelled = data.where(_has_labels)
        if len(labelled) < _LEAST_RECORDINGS:
            labelled = data.where(lambda each: not _has_labels(each))
        return labelled.where(lambda each: bool(script(each.recording, self.lexicon)))

    def can_train(self, data: Dataset[Analysis]) -> bool:
        return len(self.transcribed(data)) >= _LEAST_RECORDINGS

    def train(self, data: Dataset[Analysis]) -> PhoneRecogniser:
        if not self.can_train(data):
            raise CorpusError("phones need recordings with transcripts or time-aligned labels")
        data, lexicon = draw(self.transcribed(data), self.hours), self.lexicon
        said = (script(analysis.recording, lexicon) for analysis in data)
        used = {phone for words in said for word in words for phone in word[0]}
        inventory = Inventory(sorted(used - {PAUSE, UNKNOWN}))

        def pack(analyses: Iterator[Analysis]) -> Batch:
            return tuple(_utterance(inventory, lexicon, self.cepstra, each) for each in analyses)

        batches = data.spill(pack, "Reading speech for phones")
        hmm = self._train_hmm(batches, len(inventory.numbers) * STATES)
        units = len(inventory.phones) + 1
        counts = batches.sum(partial(_count_pairs, hmm, units)) + 0.5
        bigram = self.bigram_weight * np.log(counts / counts.sum(axis=1, keepdims=True))
        loop = UnitLoop(hmm.stay[: units * STATES], bigram)
        loop = with_fewest_errors(loop, batches, partial(_aligned, hmm))
        return PhoneRecogniser(tuple(inventory.phones), self.cepstra, hmm, loop)

    def _train_hmm(self, batches: Dataset[Batch], states: int) -> Hmm:
        def guessed(hmm: Hmm) -> HmmStatistics:
            def accumulate(batch: Batch) -> HmmStatistics:
                pairs = ((each.frames, baum_welch.certain(each.guess, states)) for each in batch)
                return baum_welch.accumulate(hmm, pairs)

            return batches.sum(accumulate)

        dimensions = next(iter(batches))[0].frames.shape[1]
        hmm, floor = baum_welch.flat_hmm(guessed, dimensions=dimensions, states=states)
        hmm = baum_welch.estimate(hmm, guessed(hmm), floor, size=1)
        plan = [(batches.sample(_SETTLING_BATCHES), 1)] * _SETTLING_PASSES
        plan += [(batches, size) for size in baum_welch.growth(self.gaussians, self.passes)]
        for part, size in track(plan, "Training phones", len(plan)):
            statistics = part.sum(partial(_accumulate, hmm))
            if not statistics.fitted:
                raise CorpusError("no transcript fits its recording; do they belong together?")
            hmm = baum_welch.estimate(hmm, statistics, floor, size=size)
        return hmm


def without_pauses(path: Ints, phones: int, shortest: int) -> Segmentation:
    """The phones on a path of states. A brief silence joins the first state of the next phone."""
    labels, starts, durations = split_path(path)
    kept = labels < phones
    labels, starts, durations = labels[kept], starts[kept], durations[kept]
    gaps = starts - np.r_[-shortest, starts + durations.sum(axis=1)][:-1]
    closures = np.where(gaps < shortest, gaps, 0).astype(np.int32)
    durations[:, 0] += closures
    return Segmentation(labels, starts - closures, durations)


def _has_labels(analysis: Analysis) -> bool:
    return bool(analysis.recording and analysis.recording.phones)


def _utterance(
    inventory: Inventory, lexicon: Lexicon | None, cepstra: Cepstra, analysis: Analysis
) -> Utterance:
    return inventory.utterance(analysis.recording, lexicon, analysis[cepstra], analysis.speech)


def _accumulate(hmm: Hmm, batch: Sequence[Utterance]) -> HmmStatistics:
    """Embedded re-estimation: forward-backward over all the ways through each utterance."""
    found = (forward_backward(hmm.log_densities(u.frames), hmm.stay, u.graph) for u in batch)
    return baum_welch.accumulate(hmm, zip((u.frames for u in batch), found, strict=True))


def _aligned(hmm: Hmm, batch: Batch) -> Iterator[tuple[Floats, Ints]]:
    """The log scores and the best path of each utterance that has one."""
    for each in batch:
        scores = hmm.log_densities(each.frames)
        if (path := align(scores, hmm.stay, each.graph)) is not None:
            yield scores, path


def _count_pairs(hmm: Hmm, units: int, batch: Batch) -> Floats:
    """How often each unit follows each other one in the forced alignments: (units, units)."""
    counts = np.zeros((units + 1, units + 1))
    for _, path in _aligned(hmm, batch):
        labels = split_path(path)[0]
        np.add.at(counts, (labels[:-1], labels[1:]), 1)
    return counts[:units, :units]
