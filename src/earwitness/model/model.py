"""A trained model: audio to voiceprints, and voiceprints to likelihood ratios."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from earwitness.audio.reader import RATE, read_pieces
from earwitness.audio.source import Signal, Source
from earwitness.base.errors import ModelError
from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Ints, PathLike, Seconds
from earwitness.features.analysis import Analysis
from earwitness.features.bands import FULL_BAND, RATES, Band, resample
from earwitness.features.quality import BANDWIDTH, QUALITY
from earwitness.fusion.evidence import Evidence
from earwitness.fusion.fusion import Fusion
from earwitness.model import voiceprint
from earwitness.model.branch import Branch, weigh
from earwitness.model.voiceprint import Scorers, Voiceprint
from earwitness.systems.default.network import NeuralSystem
from earwitness.units.segmentation import Segmenter

PIECE: Seconds = 300.0
"""A longer recording is analysed in pieces of about this length, whose summaries add."""

_LEAST_IN_PIECE: Seconds = 0.3


@dataclass(frozen=True)
class Comparison:
    """Those of some trials that one fusion judges.

    Attributes:
        trials: Their positions among the trials asked for.
    """

    trials: Ints
    band: Band
    fusion: Fusion
    evidence: Evidence

    @property
    def llr(self) -> Floats:
        return self.fusion.llr(self.evidence)


class Model(Stored):
    """Attributes:
    branches: Always the telephone band, and the full band if the training audio had it.
    segmenters: By kind of unit: `alisp`, `phones` or `syllables`.
    card: What the model was trained and calibrated on, as plain JSON values.
    """

    branches: dict[Band, Branch]
    segmenters: dict[str, Segmenter]
    card: dict[str, Any]

    def __repr__(self) -> str:
        return f"<Model of {', '.join(self.branches['telephone'].systems)}>"

    def save(self, path: PathLike) -> None:
        """Write the model to one file, atomically."""
        from earwitness.model.file import save

        save(self, path)

    def using(self, network: PathLike | None) -> "Model":
        """The model ready to run, on its network or without one."""
        branches = {}
        for band, branch in self.branches.items():
            system = branch.systems.get("neural")
            if network is None:
                branches[band] = branch.without("neural")
            elif isinstance(system, NeuralSystem):
                systems = branch.systems | {"neural": system.using(os.fspath(network))}
                branches[band] = replace(branch, systems=systems)
            else:
                raise ModelError(f"{network}: the model was trained without a network")
            if not branches[band].fusions:
                raise ModelError(
                    "the model has only the neural system; give it its network", option="neural"
                )
        return replace(self, branches=branches)

    def analyse(self, audio: Source | Signal, *, widest_only: bool = False) -> Voiceprint:
        """Summarise a recording in each band that it has, in memory that its length hardly moves.

        With `widest_only`, a full-band recording is not also analysed in the telephone band.
        """
        pieces, seconds = [], 0.0
        for samples in read_pieces(audio, seconds=PIECE):
            piece, most = Voiceprint({}, {}), 0.0
            for band, analysis in self._analyses(samples, widest_only):
                most = max(most, analysis[QUALITY].seconds)
                if most >= _LEAST_IN_PIECE:
                    piece |= voiceprint.summarise(self.branches[band].systems, band, analysis)
            seconds = max(seconds, most)
            if piece.parts:
                pieces.append(piece)
        if not pieces:
            voiceprint.require_speech(audio, seconds)
        whole = voiceprint.join(pieces)
        if not whole.parts:  # its pieces differ in band
            return self.analyse(audio)
        voiceprint.require_speech(audio, whole.quality[whole.band].seconds)
        return whole

    def enrol(self, recordings: Sequence[Voiceprint]) -> Voiceprint:
        """Pool one person's recordings into a speaker."""
        return voiceprint.enrol(self._scorers, recordings)

    def probe(self, recording: Voiceprint) -> Voiceprint:
        """Make a recording ready to be tested."""
        return voiceprint.probe(self._scorers, recording)

    def compare(
        self,
        speakers: Sequence[Voiceprint],
        probes: Sequence[Voiceprint],
        rows: Ints,
        columns: Ints,
    ) -> Iterator[Comparison]:
        """Weigh `speakers[rows[i]]` against `probes[columns[i]]`, in the widest band of both."""
        for ours in _alike(speakers):
            for theirs in _alike(probes):
                trials = np.flatnonzero(np.isin(rows, ours) & np.isin(columns, theirs))
                if not len(trials):
                    continue
                sides = [speakers[i] for i in ours], [probes[i] for i in theirs]
                one, other = sides[0][0], sides[1][0]
                band: Band = one.band if one.band == other.band else "telephone"
                branch = self.branches[band]
                names = branch.scorers.keys() & one.parts[band] & other.parts[band].keys()
                scorers = {name: s for name, s in branch.scorers.items() if name in names}
                fusion = next(each for each in branch.fusions if names >= set(each.systems))
                places = (
                    np.searchsorted(ours, rows[trials]),
                    np.searchsorted(theirs, columns[trials]),
                )
                yield Comparison(trials, band, fusion, weigh(scorers, band, *sides, *places))

    @property
    def _scorers(self) -> dict[Band, Scorers]:
        return {band: branch.scorers for band, branch in self.branches.items()}

    def _analyses(self, samples: Floats, widest_only: bool) -> Iterator[tuple[Band, Analysis]]:
        if "full" in self.branches:
            full = Analysis(samples, RATE)
            if full[BANDWIDTH] >= FULL_BAND:
                yield "full", full
                if widest_only:
                    return
            del full
        rate = RATES["telephone"]
        yield "telephone", Analysis(resample(samples, RATE, rate), rate)


def _alike(voiceprints: Sequence[Voiceprint]) -> list[list[int]]:
    """Positions of the voiceprints, grouped by the bands and systems that they have."""
    groups = defaultdict(list)
    for position, each in enumerate(voiceprints):
        groups[each.band, *each.parts[each.band]].append(position)
    return list(groups.values())
