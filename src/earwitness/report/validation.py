"""What a model's trials say about its ratios, and whether a case is like those trials."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from earwitness.base.types import Floats
from earwitness.corpus.conditions import Pairing
from earwitness.evaluation.metrics import log_loss
from earwitness.features.bands import Band
from earwitness.fusion.fusion import Fusion
from earwitness.model.model import Model, load

# For each of `fusion.evidence.CONDITIONS`: its words, its unit, its decimals, and if it is a log.
_MEASURES = (
    ("joint speech of the two sides", "s", 1, True),
    ("speech on the longer side", "s", 1, True),
    ("number of known recordings", "", 0, True),
    ("speech above noise on the noisier side", "dB", 0, False),
    ("speech above noise on the cleaner side", "dB", 0, False),
    ("bandwidth of the narrower side", "kHz", 1, False),
)
_MARGIN = 0.15  # of a strip's width, on each side of the trials' range


@dataclass(frozen=True)
class Measure:
    """One condition of a case, beside the range of the trials. All are rounded as they are printed.

    Attributes:
        position: Where the case lies on a strip from 0 to 1, whose middle part is that range.
    """

    name: str
    value: str
    span: str
    lies: Literal["below", "within", "above"]
    position: float


@dataclass(frozen=True, eq=False)
class Trials:
    """The trials behind one calibration.

    Attributes:
        card: The model's, or that of the model which it was adapted from if this calibration is
            still that one's.
        limits: The range of each condition, (2, conditions).
        held_out: Whether each trial's ratio came from a calibration that had not seen it.
        adapted_from: The corpora of the calibration that this one started from, if it did.
        limits_are_own: False if the range also takes in that earlier calibration's trials.
    """

    band: Band
    fusion: Fusion
    card: dict[str, Any]
    limits: Floats
    held_out: bool
    adapted_from: Sequence[dict[str, Any]] | None
    limits_are_own: bool

    @staticmethod
    def behind(model: Model, band: Band, fusion: Fusion) -> Trials:
        card = _calibrating(model.card, band, fusion)
        if "adapted_from" in card:
            earlier = _calibrating(card["adapted_from"], band, fusion)["calibrated_on"][band]
            limits = np.array(card["refitted"][band]["limits"])
            return Trials(band, fusion, card, limits, True, earlier, True)
        # Only format 1 has cues. It validated on the calibration's own trials, and its card
        # shows an adaptation only by naming other corpora than those of training.
        old = bool(fusion.cued)
        adapted = old and card["calibrated_on"][band] != card["trained_on"]
        earlier = card["trained_on"] if adapted else None
        return Trials(band, fusion, card, fusion.logistic.limits, not old, earlier, not adapted)

    @property
    def corpora(self) -> Sequence[dict[str, Any]]:
        rows: Sequence[dict[str, Any]] = self.card["calibrated_on"][self.band]
        return rows

    @property
    def pairing(self) -> Pairing:
        """The conditions that the two sides of every trial had, if calibration was given any."""
        return Pairing(**self.card.get("conditions", {}).get(self.band, {}))

    @property
    def is_general(self) -> bool:
        """Whether these are the bundled model's trials, which were chosen for no case."""
        return bool(self.corpora == load().card["calibrated_on"][self.band])

    @property
    def is_cautious(self) -> bool:
        return (self.fusion.caution.same, self.fusion.caution.different) != (1, 1)

    @property
    def targets(self) -> Floats:
        """Evenly spaced quantiles of the same-speaker trials' ratios, as they would be reported."""
        return np.clip(self.fusion.validation.targets.astype(np.float64), *self.fusion.bounds)

    @property
    def nontargets(self) -> Floats:
        return np.clip(self.fusion.validation.nontargets.astype(np.float64), *self.fusion.bounds)

    @property
    def cllr(self) -> float:
        kinds = (self.targets, True), (self.nontargets, False)
        nats = sum(log_loss(llrs, np.full(len(llrs), same)).mean() for llrs, same in kinds)
        return float(nats) / math.log(4)

    def shares(self, llr: float) -> tuple[float, float]:
        """Of same-speaker trials that gave at most this ratio, and of others that reached it."""
        return float(np.mean(self.targets <= llr)), float(np.mean(self.nontargets >= llr))

    @property
    def misleading(self) -> tuple[float, float]:
        """The share of each kind of trial whose ratio pointed the wrong way."""
        return float(np.mean(self.targets < 0)), float(np.mean(self.nontargets > 0))

    def place(self, conditions: Floats) -> Iterator[Measure]:
        """How a comparison's `CONDITIONS` lie among those of the trials."""
        for index, (name, unit, decimals, is_log) in enumerate(_MEASURES):
            raw = conditions[index], *self.limits[:, index]
            value, low, high = (round(math.exp(x) if is_log else float(x), decimals) for x in raw)
            lies: Literal["below", "within", "above"] = (
                "below" if value < low else "above" if value > high else "within"
            )
            share = np.clip((raw[0] - raw[1]) / (raw[2] - raw[1]), 0, 1) if low < high else 0.5
            position = {
                "below": _MARGIN / 2,
                "within": _MARGIN + (1 - 2 * _MARGIN) * float(share),
                "above": 1 - _MARGIN / 2,
            }[lies]
            ends = " to ".join(dict.fromkeys(f"{end:.{decimals}f}" for end in (low, high)))
            texts = f"{value:.{decimals}f} {unit}".strip(), f"{ends} {unit}".strip()
            yield Measure(name, *texts, lies, position)


def _calibrating(card: dict[str, Any], band: Band, fusion: Fusion) -> dict[str, Any]:
    """The card of the model in which this fusion was last fitted."""
    while "adapted_from" in card:
        if band in card["refitted"] and fusion.systems in card["refitted"][band]["fusions"]:
            break
        card = card["adapted_from"]
    return card
