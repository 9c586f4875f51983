"""A likelihood ratio, a decision, and the evidence behind them."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from earwitness.features.bands import Band
from earwitness.features.quality import Quality
from earwitness.fusion.fusion import Fusion
from earwitness.model.backend import Backend
from earwitness.model.voiceprint import Probe, Speaker
from earwitness.stats.detection import Costs
from earwitness.wording import statement

Decision: TypeAlias = Literal["same", "different", "inconclusive"]

_DIFFERENT, _NOTABLE = -math.log(10), math.log(1.5)
_LITTLE_SPEECH, AMPLE_SPEECH, _NOISY = 4.0, 15.0, 15.0  # seconds, seconds, dB


@dataclass(frozen=True)
class Verdict:
    """The outcome of one comparison.

    Attributes:
        llr: Natural logarithm of how much likelier the evidence is from one speaker than from two.
        threshold: The `llr` from which the decision is *same*.
        systems: Each system's own score.
        contributions: How much lower `llr` would be if each system in turn were neutral.
        networks: Those from outside the model that had a part in the ratio.
        guarded: Whether the guard of a format 1 model lowered the ratio.
        bounded: Whether the ratio was cut back to what the calibration data can support.
        advice: For an *inconclusive* answer, what would help most.
        quality: Of the enrolled side and of the tested one.
    """

    decision: Decision
    llr: float
    threshold: float
    systems: dict[str, float]
    contributions: dict[str, float]
    networks: list[str]
    guarded: bool
    bounded: bool
    advice: str | None
    band: Band
    quality: tuple[Quality, Quality]
    fusion: Fusion = field(repr=False)

    @property
    def likelihood_ratio(self) -> float:
        return math.exp(self.llr)

    @property
    def statement(self) -> str:
        """The ratio in a sentence, with its strength on a verbal scale."""
        return statement(self.llr, bounded=self.bounded)

    def to_json(self) -> dict[str, Any]:
        values = {name: value for name, value in vars(self).items() if name != "fusion"}
        return values | {"quality": [asdict(side) for side in self.quality]}


def judge(
    backend: Backend,
    speaker: Speaker,
    probe: Probe,
    networks: Mapping[str, str],
    costs: Costs | None = None,
    false_accept_rate: float | None = None,
) -> Verdict:
    """The verdict on one enrolled speaker and one probe. `networks` are named by system."""
    only = np.zeros(1, np.int64)
    (found,) = backend.weigh([speaker], [probe], only, only)
    fusion, evidence = backend.fusion(found), found.evidence
    llr = float(fusion.llr(evidence)[0])
    threshold = (costs or Costs()).threshold
    if false_accept_rate is not None:
        threshold = fusion.threshold(false_accept_rate)
    decision = decide(llr, threshold)
    quality = speaker.quality[speaker.band], probe.quality[probe.band]
    fullest = backend.branches[found.band].fusions[0]
    return Verdict(
        decision,
        llr,
        threshold,
        {name: float(scores[0]) for name, scores in evidence.scores.items()},
        {name: float(shares[0]) for name, shares in fusion.contributions(evidence).items()},
        [name for system, name in networks.items() if system in fusion.systems],
        bool(llr < min(fusion.unguarded(evidence)[0], fusion.bounds[1]) - _NOTABLE),
        llr in fusion.bounds and llr != 0,
        advise(quality, fusion is not fullest) if decision == "inconclusive" else None,
        found.band,
        quality,
        fusion,
    )


def advise(quality: tuple[Quality, Quality], network_unused: bool) -> str:
    """The remedy for what most limits a comparison: the first that applies, gravest first."""
    names = "the first side", "the second side"
    sides = list(zip(quality, names, strict=True))
    short, short_name = min(sides, key=lambda side: side[0].seconds)
    noisy, noisy_name = min(sides, key=lambda side: side[0].snr)
    narrow, narrow_name = min(sides, key=lambda side: side[0].bandwidth)
    more = f"More speech would help most: {short_name} has only {short.seconds:.1f} s."
    if short.seconds < _LITTLE_SPEECH:
        return more
    if network_unused:
        return "The model's network, which was not used, would help most."
    if noisy.snr < _NOISY:
        return (
            f"Less noise would help most: in {noisy_name}, speech is {noisy.snr:.0f} dB above it."
        )
    if short.seconds < AMPLE_SPEECH:
        return more
    if narrow.bandwidth < 0.7 * max(each.bandwidth for each in quality):
        reach = f"{narrow_name} stops at {narrow.bandwidth / 1000:.1f} kHz"
        return f"Recordings from like channels would help most: {reach}."
    return "Another recording would help most, made as the other was and in a like mood."


def decide(llr: float, threshold: float) -> Decision:
    """*Same* from the threshold up; *different* below it only with ten-to-one evidence."""
    if llr >= threshold:
        return "same"
    return "different" if llr <= _DIFFERENT else "inconclusive"
