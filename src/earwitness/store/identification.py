"""What a search of a store finds."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from earwitness.base.types import Seconds
from earwitness.voices.diarization import Voice


@dataclass(frozen=True)
class Candidate:
    speaker: str
    llr: float


@dataclass(frozen=True)
class IdentifiedVoice:
    """One voice of a recording, as `diarize` describes it, and the answer for that voice alone."""

    name: str
    channel: int | None
    seconds: Seconds
    turns: list[list[Seconds]]
    speaker: str | None
    candidates: list[Candidate]
    threshold: float
    rivals: float
    ambiguous: bool


@dataclass(frozen=True)
class Identification:
    """The answer for the voice that matched best, and those for all of a recording's voices.

    Attributes:
        speaker: Who speaks, or None for nobody.
        candidates: The best matches, best first.
        threshold: The `llr` that the best match needed, which it reaches exactly when it is named.
        rivals: How many of the model's development impostors the store was worth in this search.
        ambiguous: Whether nobody is named because two people both match convincingly.
        networks: Those from outside the model that had a part in the best match's ratio.
        voice: The name of the voice that all of that describes; None if a probe was searched for.
        voices: Each voice with its own answer, in the order in which they first speak.
    """

    speaker: str | None
    candidates: list[Candidate]
    enrolled: int
    threshold: float
    rivals: float
    ambiguous: bool
    networks: list[str]
    voice: str | None = None
    voices: list[IdentifiedVoice] = field(default_factory=list)

    @staticmethod
    def of(answers: Sequence[tuple[Voice, Identification]]) -> Identification:
        """One answer from those for each voice of a recording."""
        voices = [
            IdentifiedVoice(
                **voice.to_json(),
                speaker=found.speaker,
                candidates=found.candidates,
                threshold=found.threshold,
                rivals=found.rivals,
                ambiguous=found.ambiguous,
            )
            for voice, found in answers
        ]
        best = max(range(len(voices)), key=lambda index: _strength(voices[index]))
        return replace(answers[best][1], voice=voices[best].name, voices=voices)


def names_for(voices: Sequence[IdentifiedVoice], numbers: Sequence[str]) -> dict[str, str]:
    """What to call each of a recording's voices, by its number, with no name given twice.

    A person's name goes to the voice most like them. The others keep their numbers, unless a
    number is also the name of somebody who was found.
    """
    names: dict[str, str] = {}
    for voice in sorted(voices, key=_strength, reverse=True):
        if voice.speaker is not None and voice.speaker not in names.values():
            names[voice.name] = voice.speaker
    for number in numbers:
        label = number
        while number not in names and label in names.values():
            label = f"voice {label}"
        names.setdefault(number, label)
    return names


def _strength(voice: IdentifiedVoice) -> tuple[bool, float, Seconds]:
    """Ratios are equal at their bound, and then the voice with more speech is the better match."""
    return voice.speaker is not None, voice.candidates[0].llr, voice.seconds
