"""ALISP units, learnt without transcripts (El Hannani and Petrovska-Delacrétaz, section 3.1).

Temporal decomposition cuts the speech, a codebook labels the cuts, and those labels start one HMM
a unit, which Baum-Welch then refines.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from earwitness.base.errors import CorpusError
from earwitness.base.progress import track
from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Ints, Mask
from earwitness.features.analysis import Analysis
from earwitness.features.cepstra import PAPER_MFCC, Cepstra
from earwitness.features.spectrum import FRAME_RATE
from earwitness.parallel.dataset import Dataset
from earwitness.stats import baum_welch
from earwitness.stats.alignment import Graph, Occupancy, forward_backward
from earwitness.stats.baum_welch import HmmStatistics
from earwitness.stats.decomposition import decompose
from earwitness.stats.hmm import STATES, Hmm, even_path, split_path
from earwitness.stats.quantiser import cell_moments, label_segments, train_codebook
from earwitness.stats.unit_loop import UnitLoop
from earwitness.units.segmentation import Segmentation, Segmenter
from earwitness.units.training import draw, tune_penalty

_LONG_PAUSE = 20  # frames without speech; a stop's closure is shorter
_MARGIN = 5  # frames at each end of a long pause that training keeps, to model silence too
_EVENTS_A_UNIT = 10  # fewer give a smaller codebook
_DECOMPOSED_BATCHES = 6  # about an hour: hundreds of events a unit


class AlispRecogniser(Segmenter, tag="alisp-recogniser"):
    """Decodes all of a recording, then leaves out the units that lie mostly in long pauses."""

    cepstra: Cepstra
    hmm: Hmm
    loop: UnitLoop
    long_pause: int = _LONG_PAUSE

    def compute(self, analysis: Analysis) -> Segmentation:
        path = self.loop.best_path(self.hmm.log_densities(analysis[self.cepstra]))
        labels, starts, durations = split_path(path)
        paused = np.add.reduceat(
            _in_pause(analysis.speech, self.long_pause).astype(np.int32), starts
        )
        kept = 2 * paused < durations.sum(axis=1)
        return Segmentation(labels[kept], starts[kept], durations[kept])


class _Decomposed(Stored):
    """A recording's frames, the cuts between its events, and the frames at their centres."""

    frames: Floats
    cuts: Ints
    centres: Floats


class AlispSettings(Stored):
    """How to learn units.

    Attributes:
        units: Size of the codebook. Little speech gives fewer.
        gaussians: Most Gaussians a state.
        passes: Baum-Welch passes at each size of the mixtures.
        rate: Units a second of speech that the insertion penalty is tuned to.
        hours: About how much of a larger corpus is used.
    """

    units: int = 64
    gaussians: int = 8
    passes: int = 2
    rate: float = 14.0
    hours: float = 5.0
    cepstra: Cepstra = PAPER_MFCC

    def train(self, data: Dataset[Analysis]) -> AlispRecogniser:
        if not len(data):
            raise CorpusError("there are no recordings to learn ALISP units from")
        batches = draw(data, self.hours).spill(self._speech, "Reading speech for ALISP units")
        hmm, floor = self._initialise(batches)
        sizes = baum_welch.growth(self.gaussians, self.passes)
        for size in track(sizes, "Training ALISP units", len(sizes)):
            statistics = batches.sum(partial(_accumulate, hmm, self._loop(hmm, batches)))
            hmm = baum_welch.estimate(hmm, statistics, floor, size=size)
        names = tuple(f"u{unit:02}" for unit in range(len(hmm.stay) // STATES))
        return AlispRecogniser(names, self.cepstra, hmm, self._loop(hmm, batches))

    def _speech(self, analyses: Iterator[Analysis]) -> tuple[Floats, ...]:
        """Each recording's frames, with its long pauses cut short."""
        kept = (a[self.cepstra][~_in_pause(a.speech, _LONG_PAUSE, _MARGIN)] for a in analyses)
        return tuple(frames for frames in kept if len(frames) > _LONG_PAUSE)

    def _decompose(self, batches: Iterator[tuple[Floats, ...]]) -> tuple[_Decomposed, ...]:
        decomposed = []
        for frames in (frames for batch in batches for frames in batch):
            static = frames[:, : self.cepstra.count]
            events = decompose(static)
            centres = np.clip(np.round(events.centres).astype(int), 0, len(frames) - 1)
            decomposed.append(_Decomposed(frames, events.boundaries(len(frames)), static[centres]))
        return tuple(decomposed)

    def _codebook(self, batches: Dataset[tuple[_Decomposed, ...]]) -> Floats:
        count = self.cepstra.count
        centres = batches.spill(
            lambda some: np.vstack([np.zeros((0, count)), *(r.centres for b in some for r in b)])
        )
        size = min(self.units, centres.sum(len) // _EVENTS_A_UNIT)
        if size < min(self.units, 2):
            raise CorpusError("there is too little speech to learn ALISP units; add recordings")
        return train_codebook(
            lambda codebook: centres.sum(lambda vectors: cell_moments(vectors, codebook)),
            dimensions=count,
            size=size,
        )

    def _initialise(self, speech: Dataset[tuple[Floats, ...]]) -> tuple[Hmm, Floats]:
        """One Gaussian a state, from the thirds of the segments that the codebook labels."""
        batches = speech.sample(_DECOMPOSED_BATCHES).spill(self._decompose, "Finding events")
        codebook = self._codebook(batches)
        states = STATES * len(codebook)

        def labelled(recording: _Decomposed) -> tuple[Floats, Occupancy]:
            frames, cuts = recording.frames, recording.cuts
            labels = label_segments(frames[:, : codebook.shape[1]], cuts, codebook)
            path = even_path(labels, cuts[:-1], cuts[1:], len(frames))
            return frames, baum_welch.certain(path, states)

        def statistics(hmm: Hmm) -> HmmStatistics:
            return batches.sum(lambda batch: baum_welch.accumulate(hmm, map(labelled, batch)))

        dimensions = next(r.frames.shape[1] for batch in batches for r in batch)
        hmm, floor = baum_welch.flat_hmm(statistics, dimensions=dimensions, states=states)
        return baum_welch.estimate(hmm, statistics(hmm), floor, size=1), floor

    def _loop(self, hmm: Hmm, batches: Dataset[tuple[Floats, ...]]) -> UnitLoop:
        return tune_penalty(
            UnitLoop(hmm.stay),
            batches,
            lambda batch: map(hmm.log_densities, batch),
            units_a_frame=self.rate / FRAME_RATE,
        )


def _accumulate(hmm: Hmm, loop: UnitLoop, batch: tuple[Floats, ...]) -> HmmStatistics:
    """Recognise each recording afresh, then run forward-backward along the units found."""

    def occupancy(frames: Floats) -> tuple[Floats, Occupancy | None]:
        scores = hmm.log_densities(frames)
        units, _, _ = split_path(loop.best_path(scores))
        return frames, forward_backward(scores, hmm.stay, Graph.chain(units))

    return baum_welch.accumulate(hmm, map(occupancy, batch))


def _in_pause(speech: Mask, long: int, margin: int = 0) -> Mask:
    """Frames in `long` pauses, and at least `margin` frames from any speech."""
    edges = np.flatnonzero(np.diff(speech, prepend=True, append=True)).reshape(-1, 2)
    paused = np.zeros(len(speech), bool)
    for start, end in edges.tolist():
        if end - start >= min(long, len(speech)):
            paused[start + margin : end - margin] = True
    return paused
