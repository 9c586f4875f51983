"""Deciding again and again on one call, within one false-accept rate."""

import math
from dataclasses import dataclass
from typing import Literal

from earwitness.fusion.fusion import Fusion
from earwitness.verdict import Decision, decide

type Event = Literal["verdict", "speaker_changed"]

_LOOKS = 2.0
"""Independent looks that all of those at one voice are worth, since each holds the one before."""
_FIRST_VOICE = 0.9  # its share of the rate; any that follow it unaccepted share the rest
_STAYING = 0.0  # the `llr` that keeps a voice accepted


@dataclass(frozen=True)
class Match:
    """How a voice stands against the claimed person, or against the best of a search.

    Attributes:
        needed: The `llr` from which it would be accepted at `Rule.rate`.
    """

    speaker: str
    llr: float
    needed: float


class Rule:
    """What has been decided on a call, and how much of its false-accept rate is left."""

    def __init__(self, false_accept_rate: float) -> None:
        self._whole = false_accept_rate
        self._tries = 1  # voices since the last that was accepted, counting this one
        self._accepted: str | None = None

    def rate(self, new: bool) -> float:
        """The false-accept rate of the next look, which may be at a `new` voice."""
        tries = self._try(new)
        share = _FIRST_VOICE if tries == 1 else (1 - _FIRST_VOICE) / (tries * (tries - 1))
        return self._whole * share / _LOOKS

    def decide(self, match: Match, new: bool) -> tuple[Event, Decision, float]:
        """The event, decision and threshold of a look that was matched at `rate(new)`."""
        before, self._tries = self._accepted, self._try(new)
        staying = match.speaker == before and not new
        threshold = min(match.needed, _STAYING) if staying else match.needed
        decision = decide(match.llr, threshold)
        self._accepted = match.speaker if decision == "same" else None
        # A person who moves to a loudspeaker is a new voice, but no change if accepted again.
        changed = before not in (None, self._accepted)
        return "speaker_changed" if changed else "verdict", decision, threshold

    def _try(self, new: bool) -> int:
        return self._tries + new if self._accepted is None else 1


def threshold_at(fusion: Fusion, rate: float) -> float:
    """`Fusion.threshold`, carried on to lower rates as a true ratio's tail would fall."""
    shown = max(rate, fusion.least_rate)
    return fusion.threshold(shown) + math.log(shown / rate)
