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


@dataclass(frozen=True)
class Verdict:
    """The outcome of one comparison.

    Attributes:
        llr: Natural logarithm of how much likelier the evidence is from one speaker than from two.
        threshold: The `llr` from which the decision is *same*.
        systems: Each system's own score.
        contributions: How much each system moved the ratio, as a natural logarithm.
        networks: Those from outside the model that had a part in the ratio.
        guarded: Whether the ratio was lowered because a shared setting could explain part of it.
        bounded: Whether the ratio was cut back to what the calibration data can support.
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
    return Verdict(
        decide(llr, threshold),
        llr,
        threshold,
        {name: float(scores[0]) for name, scores in evidence.scores.items()},
        {name: float(shares[0]) for name, shares in fusion.contributions(evidence).items()},
        [name for system, name in networks.items() if system in fusion.systems],
        bool(llr < min(fusion.unguarded(evidence)[0], fusion.bounds[1]) - _NOTABLE),
        llr in fusion.bounds and llr != 0,
        found.band,
        (speaker.quality[speaker.band], probe.quality[probe.band]),
        fusion,
    )


def decide(llr: float, threshold: float) -> Decision:
    """*Same* from the threshold up; *different* below it only with ten-to-one evidence."""
    if llr >= threshold:
        return "same"
    return "different" if llr <= _DIFFERENT else "inconclusive"
