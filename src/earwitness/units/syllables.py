"""Pseudo-syllables: from recognised phones as in Kockmann's section 3, or from energy valleys."""

import numpy as np

from earwitness.base.jit import kernel
from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Ints, Mask
from earwitness.features.analysis import Analysis
from earwitness.parallel.dataset import Dataset, Recipe
from earwitness.units.phoneset import is_vowel
from earwitness.units.segmentation import Segmentation, Segmenter


class PhoneSyllables(Segmenter, tag="phone-syllables"):
    """Consonants and the vowel after them. A syllable has the name and label of its vowel."""

    phones: Segmenter

    def compute(self, analysis: Analysis) -> Segmentation:
        phones = analysis[self.phones]
        vowels = np.array([is_vowel(name) for name in self.phones.names])
        return close_after(phones, vowels[phones.labels])


class ValleySyllables(Segmenter, tag="valley-syllables"):
    """Speech cut at the valleys of its energy, a voiced peak standing for the vowel."""

    names: tuple[str, ...] = ("syllable",)
    valley: float = 2.0  # dB that the energy must fall and rise again between two syllables
    least_voiced: int = 3  # frames of a nucleus

    def compute(self, analysis: Analysis) -> Segmentation:
        starts, ends = _humps(analysis.energy, analysis.speech, self.valley).T
        voiced = np.concatenate([[0], np.cumsum(analysis.pitch > 0)])
        humps = Segmentation(np.zeros(len(starts), np.int32), starts, (ends - starts)[:, None])
        return close_after(humps, voiced[ends] - voiced[starts] >= self.least_voiced)


VALLEY_SYLLABLES = ValleySyllables()


def syllabifier(phones: Segmenter | None) -> Segmenter:
    """Syllables from a trained phone recogniser or, without one, from energy valleys."""
    return VALLEY_SYLLABLES if phones is None else PhoneSyllables(phones.names, phones)


class SyllableSettings(Stored):
    """Recipe for a syllabifier: on a phone recogniser's output, or else on energy valleys."""

    phones: Recipe[Analysis, Segmenter] | None = None

    def train(self, data: Dataset[Analysis]) -> Segmenter:
        return syllabifier(None if self.phones is None else data.trained(self.phones))


class SyllablePhones(Stored):
    """Recipe for the phone recogniser under these syllables, so that one training serves both."""

    syllables: SyllableSettings

    def train(self, data: Dataset[Analysis]) -> Segmenter:
        syllables = data.trained(self.syllables)
        assert isinstance(syllables, PhoneSyllables)
        return syllables.phones


def close_after(units: Segmentation, is_nucleus: Mask) -> Segmentation:
    """Join units into syllables that each end with a nucleus and take its label.

    No syllable spans a pause. Units stranded before a pause join the syllable before them, and a
    stretch between pauses that has no nucleus is dropped.
    """
    nuclei = np.flatnonzero(is_nucleus)
    stretch = np.cumsum(units.after_pause)
    own = stretch[nuclei]
    first = np.maximum(np.searchsorted(stretch, own), np.append(0, nuclei + 1)[:-1])
    final = own != np.append(own, -1)[1:]
    last = np.where(final, np.searchsorted(stretch, own, "right") - 1, nuclei)
    starts = units.starts[first]
    return Segmentation(units.labels[nuclei], starts, (units.ends[last] - starts)[:, None])


@kernel
def _humps(energy: Floats, speech: Mask, depth: float) -> Ints:
    """Start and end of each rise and fall of the energy within speech: (humps, 2)."""
    bounds, count = np.empty((len(energy), 2), np.int32), 0
    start = peak = valley = -1
    for t in range(len(energy) + 1):
        if t == len(energy) or not speech[t]:
            if start >= 0:
                bounds[count, 0], bounds[count, 1] = start, t
                count, start = count + 1, -1
        elif start < 0:
            start = peak = valley = t
        elif min(energy[peak], energy[t]) - energy[valley] >= depth:
            bounds[count, 0], bounds[count, 1] = start, valley
            count, start, peak, valley = count + 1, valley, t, t
        elif energy[t] > energy[peak]:
            peak = valley = t
        elif energy[t] < energy[valley]:
            valley = t
    return bounds[:count].copy()
