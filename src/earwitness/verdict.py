"""A likelihood ratio, a decision, and the evidence behind them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

import numpy as np

from earwitness.audio.source import Spans
from earwitness.base.errors import EarwitnessError
from earwitness.base.types import Floats
from earwitness.features.bands import Band
from earwitness.features.quality import Quality
from earwitness.fusion.fusion import Fusion
from earwitness.model.backend import Backend
from earwitness.model.voiceprint import Probe, Speaker
from earwitness.stats.detection import Costs
from earwitness.voices.diarization import Voice, spans_to_json
from earwitness.wording import statement

type Decision = Literal["same", "different", "inconclusive"]
type Voices = tuple[tuple[Voice, ...], tuple[Voice, ...]]

_DIFFERENT, _NOTABLE = -math.log(10), math.log(1.5)
_LITTLE_SPEECH, AMPLE_SPEECH, _NOISY = 4.0, 15.0, 15.0  # seconds, seconds, dB


@dataclass(frozen=True)
class Verdict:
    """The outcome of one comparison.

    Attributes:
        llr: Natural logarithm of how much likelier the evidence is from one speaker than from two.
            If one side has several voices, it is for the other's speaker being one of them.
        threshold: The `llr` from which the decision is *same*.
        systems: Each system's own score, for the voices that matched best.
        contributions: How much lower `llr` would be if each system in turn were neutral.
        networks: Those from outside the model that had a part in the ratio.
        guarded: Whether the guard of a format 1 model lowered the ratio.
        bounded: Whether the ratio was cut back to what the calibration data can support.
        advice: For an *inconclusive* answer, what would help most.
        quality: Of the enrolled side and of the tested one.
        conditions: The `CONDITIONS` that the fusion was given, in the band of the comparison.
        voices: Those that were compared on each side. An enrolled person has none.
        matched: The one on each side that matched best.
        shared: The times in each recording that were set aside, since the other has that audio too.
        identical: Whether the two are one recording, or the person was enrolled with this very
            audio. The ratio then says nothing about its voice.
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
    conditions: Floats = field(repr=False, compare=False)
    voices: Voices = ((), ())
    matched: tuple[Voice | None, Voice | None] = (None, None)
    shared: tuple[Spans, Spans] = ((), ())
    identical: bool = False

    @property
    def likelihood_ratio(self) -> float:
        return math.exp(self.llr)

    @property
    def statement(self) -> str:
        """The ratio in a sentence, with its strength on a verbal scale."""
        return statement(self.llr, bounded=self.bounded, among=max(map(len, self.voices)))

    def to_json(self) -> dict[str, Any]:
        values = {k: v for k, v in vars(self).items() if k not in ("fusion", "conditions")}
        return values | {
            "quality": [asdict(side) for side in self.quality],
            "voices": _voices_to_json(self.voices),
            "matched": [voice and voice.name for voice in self.matched],
            "shared": [spans_to_json(side) for side in self.shared],
        }


class SeveralVoices(EarwitnessError):
    """Both sides hold several voices, so what they share may be an agent or a prompt.

    Attributes:
        pairs: The verdict on each pair of voices, best first. Its `matched` says which they are.
        shared: As in `Verdict`.
    """

    code = "several_voices"

    def __init__(
        self, voices: Voices, pairs: Sequence[Verdict], shared: tuple[Spans, Spans] = ((), ())
    ) -> None:
        super().__init__(
            f"both recordings hold several voices ({len(voices[0])} and {len(voices[1])}), so "
            "there is no single verdict; choose a voice in either of them",
            option="talker",
        )
        self.voices, self.pairs, self.shared = voices, list(pairs), shared

    def __reduce__(self) -> tuple[Any, ...]:
        return SeveralVoices, (self.voices, self.pairs, self.shared)

    def to_json(self) -> dict[str, Any]:
        keys = "matched", "decision", "llr", "threshold"
        return {
            "voices": _voices_to_json(self.voices),
            "pairs": [{key: pair.to_json()[key] for key in keys} for pair in self.pairs],
            "shared": [spans_to_json(side) for side in self.shared],
            "networks": self.pairs[0].networks,
        }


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
        evidence.conditions[0],
    )


def outcome(
    backend: Backend,
    pairs: Sequence[Verdict],
    false_accept_rate: float | None,
    *,
    shared: tuple[Spans, Spans] = ((), ()),
    identical: bool = False,
    as_one: bool = False,
) -> Verdict | SeveralVoices:
    """What the verdicts on each pair of voices come to. The keywords are as in `Pair`."""
    ours, theirs = (
        tuple(filter(None, dict.fromkeys(pair.matched[side] for pair in pairs))) for side in (0, 1)
    )
    if len(ours) > 1 and len(theirs) > 1:
        return SeveralVoices((ours, theirs), sorted(pairs, key=lambda pair: -pair.llr), shared)
    verdict = among(backend, pairs, false_accept_rate)
    verdict = replace(verdict, voices=(ours, theirs), shared=shared, identical=identical)
    return replace(verdict, decision="same", advice=None) if as_one else verdict


def among(backend: Backend, pairs: Sequence[Verdict], false_accept_rate: float | None) -> Verdict:
    """The verdict that a person is one of several voices, from those on each of them.

    Each voice is as likely to be theirs, so the ratio is the mean of the voices' ratios. To pass a
    threshold, the best voice must pass it too. A false-accept rate is shared among the voices.
    """
    best = max(pairs, key=lambda pair: pair.llr)
    if len(pairs) == 1:
        return best
    llr, threshold = one_of([pair.llr for pair in pairs]), best.threshold
    if false_accept_rate is not None:
        share, fusion = false_accept_rate / len(pairs), best.fusion
        if share >= fusion.least_rate:
            threshold = max(threshold, fusion.threshold(share))
        else:
            threshold += math.log(len(pairs))
    decision = decide(llr, threshold)
    unused = best.fusion is not backend.branches[best.band].fusions[0]
    return replace(
        best,
        decision=decision,
        llr=llr,
        threshold=threshold,
        contributions={
            name: llr - one_of([pair.llr - pair.contributions[name] for pair in pairs])
            for name in best.contributions
        },
        advice=advise(best.quality, unused) if decision == "inconclusive" else None,
    )


def one_of(llrs: Sequence[float]) -> float:
    """The logarithm of the mean of some ratios."""
    return float(np.logaddexp.reduce(llrs) - math.log(len(llrs)))


def _voices_to_json(voices: Voices) -> list[list[dict[str, Any]]]:
    return [[voice.to_json() for voice in side] for side in voices]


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
        return "The model's downloadable network would help most: it was not used here."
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
