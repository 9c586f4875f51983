"""Transcripts and phone labels, turned into what HMM training needs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from earwitness.base.stored import Stored
from earwitness.base.types import Floats, Ints, Mask
from earwitness.corpus.recording import Recording
from earwitness.features.spectrum import FRAME_RATE
from earwitness.stats.alignment import Graph
from earwitness.stats.hmm import STATES, even_path
from earwitness.units.labels import read_labels
from earwitness.units.lexicon import Lexicon, cmu_lexicon, words
from earwitness.units.phoneset import is_pause, without_stress

PAUSE, UNKNOWN = "sil", "<unknown>"

type Script = list[tuple[tuple[str, ...], ...]]
"""What is said: for each word, its possible pronunciations."""

_LONGEST_PHRASE = 4  # words
_LEAST_KNOWN = 0.7  # share of a transcript's words that the lexicon must have


class Utterance(Stored):
    """A recording's frames with the units that were said, ready to be aligned.

    Attributes:
        graph: Every way through what was said.
        guess: A first guess at each frame's state, or −1.
    """

    frames: Floats
    graph: Graph
    guess: Ints


def script(recording: Recording | None, lexicon: Lexicon | None) -> Script:
    """From phone labels if there are any, else from the transcript; empty if neither will do.

    A word that the lexicon lacks becomes a run of catch-all units, so its neighbours still count.
    Without a lexicon, CMUdict is used.
    """
    if recording and recording.phones:
        return [((_name(label),),) for _, _, label in read_labels(recording.phones)]
    said = words(recording.text or "") if recording else []
    if not said:
        return []
    lexicon = lexicon or cmu_lexicon()
    said = _with_phrases(said, lexicon)
    if sum(word in lexicon for word in said) < _LEAST_KNOWN * len(said):
        return []
    return [
        tuple(tuple(map(_name, phones)) for phones in lexicon.get(word, ()))
        or ((UNKNOWN,) * (1 + len(word) // 2),)
        for word in said
    ]


@dataclass(frozen=True)
class Inventory:
    """The phones, then the pause, then the catch-all unit."""

    phones: Sequence[str]

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: unit for unit, name in enumerate([*self.phones, PAUSE, UNKNOWN])}

    def utterance(
        self, recording: Recording | None, lexicon: Lexicon | None, frames: Floats, speech: Mask
    ) -> Utterance:
        pause, unknown = self.numbers[PAUSE], self.numbers[UNKNOWN]
        slots = [
            [[self.numbers.get(phone, unknown) for phone in phones] for phones in word]
            for word in script(recording, lexicon)
        ]
        units = np.array([unit for word in slots for unit in word[0]], np.int32)
        if recording and recording.phones:
            times = np.array([interval[:2] for interval in read_labels(recording.phones)])
            starts, ends = np.rint(times.T * FRAME_RATE).astype(int)
            kept = np.minimum(ends, len(frames)) - starts > 1  # briefer ones cannot fill 3 states
            graph = Graph.chain(units[kept] if kept.any() else units)
            return Utterance(frames, graph, even_path(units, starts, ends, len(frames)))
        optional = [[pause], []]
        graph = Graph.choices([optional, *(slot for word in slots for slot in (word, optional))])
        # The phones share the speech evenly, and the pause has the rest.
        guess = pause * STATES + np.arange(len(frames), dtype=np.int32) // 8 % STATES
        states = Graph.chain(units).states
        guess[speech] = states[np.arange(speech.sum()) * len(states) // (speech.sum() or 1)]
        return Utterance(frames, graph, guess)


def _with_phrases(said: list[str], lexicon: Lexicon) -> list[str]:
    """The words, with those joined that the lexicon lists together, such as `new york`."""
    joined, first = [], 0
    while first < len(said):
        phrases = (said[first : first + count] for count in range(_LONGEST_PHRASE, 1, -1))
        found = next((each for each in phrases if " ".join(each) in lexicon), [said[first]])
        joined.append(" ".join(found))
        first += len(found)
    return joined


def _name(label: str) -> str:
    return PAUSE if is_pause(label) else without_stress(label.strip())
