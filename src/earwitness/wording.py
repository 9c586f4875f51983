"""Ratios and systems in words, for the terminal and for reports."""

import math
from collections.abc import Sequence

_STRENGTHS = ((1e4, "very strong"), (1e3, "strong"), (100, "moderately strong"), (10, "moderate"))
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


def statement(llr: float, *, bounded: bool) -> str:
    """A ratio in a sentence, with its strength on a verbal scale."""
    times = _times(llr)
    if times < 2:
        return "The evidence is about as likely from one speaker as from two: it supports neither."
    strength = next((word for least, word in _STRENGTHS if times >= least), "weak")
    cases = "one speaker", "two different speakers"
    favoured, other = cases if llr > 0 else cases[::-1]
    return (
        f"The evidence is {'at least ' if bounded else ''}{ratio_text(abs(llr))} times as likely "
        f"from {favoured} as from {other}: {strength} support for {favoured}."
    )


def describe_system(name: str) -> str:
    """The level of evidence that a system stands for, then its name."""
    words = (_SYSTEMS.get(part.rstrip("123")) for part in name.split("."))
    level = next(filter(None, words), None)
    return f"{level} ({name})" if level else name


def describe_networks(names: Sequence[str]) -> str:
    """The networks from outside the model that are behind a result."""
    return ", ".join(names) or "none"


def _times(llr: float) -> float:
    """The ratio or its inverse as it is printed, from which its words must follow."""
    return float(f"{math.exp(abs(llr)):.2g}")
