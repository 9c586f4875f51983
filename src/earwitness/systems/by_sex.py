"""One copy of a system for each sex, chosen by ear so that nobody has to state a sex."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import numpy as np

from earwitness.base.stored import Additive, Stored
from earwitness.base.types import Floats, Sex
from earwitness.features.analysis import Analysis, Step
from earwitness.features.cepstra import PAPER_MFCC
from earwitness.parallel.dataset import Dataset, Recipe
from earwitness.stats.em import MixtureSettings
from earwitness.stats.gaussian import Mixture
from earwitness.systems.streams import Background, SpeechFrames, Stream
from earwitness.systems.system import Scorer, System, SystemSettings
from earwitness.units.segmentation import Segmentation, Segmenter

_SEXES: tuple[Sex, Sex] = ("f", "m")
_LEAST_SPEAKERS = 8  # of each sex; with fewer, one pooled model is better than two
_VOICES = Background(SpeechFrames(PAPER_MFCC), MixtureSettings(128, 2), stride=8, recordings=600)


class SexDetector(Step[float], tag="sex-detector"):
    """ln p(speech | female) − ln p(speech | male), which adds over recordings."""

    costly: ClassVar[bool] = True

    mixtures: tuple[Mixture, ...]
    stream: Stream

    @staticmethod
    def train(data: Dataset[Analysis]) -> SexDetector:
        return SexDetector(tuple(p.trained(_VOICES) for p in _split(data)), _VOICES.stream)

    def compute(self, analysis: Analysis) -> float:
        frames = analysis[self.stream].values[::2]
        female, male = (each.log_likelihood(frames) for each in self.mixtures)
        return female - male


class BothSexes(Additive, tag="by-sex-summary"):
    """The evidence of sex, and a summary or probe from each sex's system."""

    femaleness: float
    parts: tuple[Any, ...]


class SexedScorer(Scorer[BothSexes, tuple[int, Any], BothSexes], tag="by-sex-scorer"):
    """A speaker is enrolled with the scorer of their apparent sex, which then judges all probes."""

    scorers: tuple[Scorer[Any, Any, Any], ...]

    def enrol(self, summaries: Sequence[BothSexes]) -> tuple[int, Any]:
        sex = int(sum(each.femaleness for each in summaries) < 0)
        return sex, self.scorers[sex].enrol([each.parts[sex] for each in summaries])

    def probe(self, summary: BothSexes) -> BothSexes:
        pairs = zip(self.scorers, summary.parts, strict=True)
        return BothSexes(summary.femaleness, tuple(scorer.probe(part) for scorer, part in pairs))

    def score(self, speakers: Sequence[tuple[int, Any]], probes: Sequence[BothSexes]) -> Floats:
        scores = np.empty((len(speakers), len(probes)))
        for sex, scorer in enumerate(self.scorers):
            if rows := [row for row, speaker in enumerate(speakers) if speaker[0] == sex]:
                tests = [probe.parts[sex] for probe in probes]
                scores[rows] = scorer.score([speakers[row][1] for row in rows], tests)
        return scores


class SexedSystem(System[BothSexes], tag="by-sex-system"):
    costly: ClassVar[bool] = False  # its parts are kept already

    detector: SexDetector
    systems: tuple[System[Any], ...]

    def compute(self, analysis: Analysis) -> BothSexes:
        return BothSexes(analysis[self.detector], tuple(analysis[each] for each in self.systems))

    def fit(self, data: Dataset[Analysis]) -> SexedScorer:
        pairs = zip(self.systems, _split(data), strict=True)
        return SexedScorer(tuple(system.fit(part) for system, part in pairs))


class BySex(SystemSettings):
    """Train a system for each sex if the corpus labels enough of both, and otherwise one."""

    settings: SystemSettings
    least: int = _LEAST_SPEAKERS

    def train(self, data: Dataset[Analysis]) -> System[Any]:
        if not _has_both(data, self.least):
            return data.trained(self.settings)
        systems = tuple(part.trained(self.settings) for part in _split(data))
        return SexedSystem(SexDetector.train(data), systems)


def split_as(settings: SystemSettings, system: System[Any]) -> SystemSettings:
    """Settings that give a fold the form that `system` has, though the fold has fewer speakers."""
    if isinstance(settings, BySex) and isinstance(system, SexedSystem):
        return replace(settings, least=1)
    return settings


class SexedSegmenter(Segmenter, tag="by-sex-segmenter"):
    """Cuts a recording into the units of its speaker's apparent sex."""

    detector: SexDetector
    segmenters: tuple[Segmenter, ...]

    def compute(self, analysis: Analysis) -> Segmentation:
        return analysis[self.segmenters[int(analysis[self.detector] < 0)]]


class EachSex(Stored):
    """Units for each sex, if there are enough of both, as one segmenter that chooses by ear."""

    units: Recipe[Analysis, Segmenter]

    def train(self, data: Dataset[Analysis]) -> Segmenter:
        if not _has_both(data, _LEAST_SPEAKERS):
            return data.trained(self.units)
        segmenters = tuple(part.trained(self.units) for part in _split(data))
        names = max((each.names for each in segmenters), key=len)
        return SexedSegmenter(names, SexDetector.train(data), segmenters)


class UnitsBySex(Stored):
    """The units of `EachSex`, of which recordings of one sex get that sex's alone."""

    units: Recipe[Analysis, Segmenter]

    def train(self, data: Dataset[Analysis]) -> Segmenter:
        both = data.trained(EachSex(self.units))
        if isinstance(both, SexedSegmenter):
            for part, segmenter in zip(_split(data), both.segmenters, strict=True):
                if len(part) == len(data):
                    return segmenter
        return both


def _split(data: Dataset[Analysis]) -> list[Dataset[Analysis]]:
    def of(sex: Sex) -> Dataset[Analysis]:
        return data.where(lambda each: each.recording is not None and each.recording.sex == sex)

    return [of(sex) for sex in _SEXES]


def _has_both(data: Dataset[Analysis], least: int) -> bool:
    return all(len({each.speaker for each in part}) >= least for part in _split(data))
