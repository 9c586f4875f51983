"""Ratios and systems in words, for the terminal and for reports."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from earwitness.audio.source import Spans
    from earwitness.base.types import Seconds
    from earwitness.voices.diarization import Voice

_STRENGTHS = (
    (1e4, "very strong"),
    (1e3, "strong"),
    (100, "moderately strong"),
    (10, "moderate"),
    (2, "weak"),
)
_SYSTEMS = {
    "embedder": "sound of the voice, to the built-in network",
    "gmm": "sound of the voice",
    "ivector": "sound of the voice",
    "neural": "sound of the voice, to a neural network",
    "segmental": "sound of each speech unit",
    "prosody": "melody and rhythm",
    "duration": "timing of speech units",
    "state-duration": "timing within speech units",
    "idiolect": "choice of speech units",
    "lm": "order of speech units",
}

IDENTICAL = "The two are one recording, so the ratio says nothing about whose voice it holds."
GUARDED = (
    "The ratio was lowered, as two people can sound somewhat alike in one room or with one text."
)


def ratio_text(llr: float) -> str:
    """A likelihood ratio to two significant figures, which is all that it can bear."""
    times = _times(llr)
    text = f"{times:,.0f}" if times >= 10 else f"{times:g}"
    return text if llr >= 0 or times == 1 else f"1/{text}"


def ratio_against(llr: float, threshold: float) -> str:
    """`ratio_text`, qualified where rounding would seem to contradict the decision."""
    text = ratio_text(llr)
    if llr < threshold and text == ratio_text(threshold):
        return f"just under {text}"
    return f"just over {text}" if text == "1/10" and llr > -math.log(10) else text


def statement(llr: float, *, bounded: bool, among: int = 1) -> str:
    """A ratio in a sentence, with its strength on a verbal scale.

    `among` is the number of voices of which the speaker may be one.
    """
    if (support := strength(llr)) is None:
        return "The evidence is about as likely from one speaker as from two: it supports neither."
    amount = f"{'at least ' if bounded else ''}{ratio_text(abs(llr))} times as likely"
    if among > 1:
        cases = f"the speaker is one of the {among} voices", "they are not"
        if llr < 0:
            cases = f"the speaker is none of the {among} voices", "they are one of them"
        return f"The evidence is {amount} if {cases[0]} as if {cases[1]}: {support} support."
    cases = "one speaker", "two different speakers"
    favoured, other = cases if llr > 0 else cases[::-1]
    return (
        f"The evidence is {amount} from {favoured} as from {other}: "
        f"{support} support for {favoured}."
    )


def strength(llr: float) -> str | None:
    """A ratio's word on the verbal scale, or None if it supports neither hypothesis."""
    return next((word for least, word in _STRENGTHS if _times(llr) >= least), None)


def counted(count: int, one: str, several: str | None = None) -> str:
    """A number with its noun, such as `1 voice` or `1,200 voices`."""
    return f"{count:,} {one if count == 1 else several or one + 's'}"


def describe_system(name: str) -> str:
    """The level of evidence that a system stands for, then its name."""
    words = (_SYSTEMS.get(part.rstrip("123")) for part in name.split("."))
    level = next(filter(None, words), None)
    return f"{level} ({name})" if level else name


def describe_networks(names: Sequence[str]) -> str:
    """The networks from outside the model that are behind a result."""
    return ", ".join(names) or "none"


def describe_voices(voices: Sequence[Voice]) -> str:
    """Each voice with how long it speaks, and from when."""
    return ", ".join(
        f"voice {voice.name} ({voice.seconds:.0f} s, from {clock(voice.turns[0][0])})"
        if voice.turns
        else f"voice {voice.name}"
        for voice in voices
    )


def describe_times(spans: Spans, most: int = 4) -> str:
    """The first few stretches, as `--range` takes them."""
    shown = ", ".join(f"{clock(start)}-{clock(end)}" for start, end in spans[:most])
    return f"{shown} and {len(spans) - most} more" if len(spans) > most else shown


def clock(time: Seconds) -> str:
    """A time such as 1:05.2 or 1:02:05.2."""
    minutes, seconds = divmod(round(time, 1), 60)
    hours, minutes = divmod(int(minutes), 60)
    return f"{hours}:{minutes:02}:{seconds:04.1f}" if hours else f"{minutes}:{seconds:04.1f}"


def _times(llr: float) -> float:
    """The ratio or its inverse as it is printed, from which its words must follow."""
    return float(f"{math.exp(abs(llr)):.2g}")
