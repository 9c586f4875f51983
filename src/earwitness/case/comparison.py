"""What comparing each questioned recording with each known person found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from earwitness.base.files import write_text
from earwitness.base.outputs import COMPARISONS
from earwitness.base.types import PathLike
from earwitness.case.brief import Case
from earwitness.case.exhibit import Side
from earwitness.case.hearing import Hearing
from earwitness.corpus.lines import as_cell
from earwitness.engine import Engine
from earwitness.verdict import SeveralVoices, Verdict
from earwitness.wording import ratio_text, strength

_DECIDING = "decision", "threshold", "advice"


@dataclass(frozen=True, eq=False)
class Finding:
    """One known person against one questioned recording.

    Attributes:
        outcome: What `verify` would return, or the `SeveralVoices` that it would raise.
        pairs: The verdict on each pair of voices, best first.
        hearings: Of each known recording, and last of the questioned one.
        identical: Whether the questioned recording and a known one are one recording.
    """

    known: Side
    questioned: Side
    outcome: Verdict | SeveralVoices
    pairs: Sequence[Verdict] = field(repr=False)
    hearings: Sequence[Hearing] = field(repr=False)
    identical: bool

    @property
    def verdict(self) -> Verdict | None:
        """None if no ratio weighs these voices: both sides hold several, or are one recording."""
        return self.outcome if isinstance(self.outcome, Verdict) and not self.identical else None

    def as_verdict(self) -> Verdict:
        """Return or raise as `verify` does."""
        if isinstance(self.outcome, SeveralVoices):
            raise self.outcome
        return self.outcome

    @property
    def ratio(self) -> str:
        """The ratio as it is printed."""
        if (verdict := self.verdict) is None:
            return "none"
        bound = ("at least " if verdict.llr > 0 else "at most ") if verdict.bounded else ""
        return bound + ratio_text(verdict.llr)

    @property
    def support(self) -> str:
        """The ratio in a few words, or why there is none."""
        if (verdict := self.verdict) is None:
            return "the two are one recording" if self.identical else "several voices on both sides"
        if (word := strength(verdict.llr)) is None:
            return "support for neither"
        return (
            f"{word} support for {'the same speaker' if verdict.llr > 0 else 'different speakers'}"
        )

    @property
    def notes(self) -> Iterator[str]:
        """What the ratio alone does not tell."""
        if verdict := self.verdict:
            sides = zip((self.known, self.questioned), verdict.voices, verdict.matched, strict=True)
            for side, voices, best in sides:
                if best and len(voices) > 1:
                    yield (
                        f"voice {best.name} of the {len(voices)} in {side.label} is the closest"
                        if verdict.llr > 0
                        else f"{side.label} holds {len(voices)} voices"
                    )
        if any(hearing.set_aside for hearing in self.hearings):
            yield "common audio was set aside"


@dataclass(frozen=True, eq=False)
class Comparison:
    """Every questioned recording against every known person. It holds voiceprints.

    Attributes:
        findings: For the first questioned recording with each known person, then the second, ...
    """

    case: Case = field(repr=False)
    engine: Engine = field(repr=False)
    known: Sequence[Side]
    questioned: Sequence[Side]
    findings: Sequence[Finding]

    @property
    def decides(self) -> bool:
        """Whether decisions were asked for."""
        return self.case.costs is not None or self.case.false_accept_rate is not None

    @property
    def networks(self) -> list[str]:
        return sorted({name for each in self.findings for name in each.pairs[0].networks})

    def to_json(self) -> dict[str, Any]:
        def stated(values: dict[str, Any]) -> dict[str, Any]:
            if "pairs" in values:
                values["pairs"] = list(map(stated, values["pairs"]))
            return {key: v for key, v in values.items() if self.decides or key not in _DECIDING}

        return {
            "known": [side.to_json() for side in self.known],
            "questioned": [side.to_json() for side in self.questioned],
            "comparisons": [
                {"questioned": each.questioned.label, "known": each.known.label}
                | stated(each.outcome.to_json())
                | {"llr": each.verdict and each.verdict.llr, "identical": each.identical}
                for each in self.findings
            ],
            "networks": self.networks,
        }

    def save(self, path: PathLike) -> None:
        """Write a row for each comparison as CSV."""
        names = "questioned", "known", "questioned_name", "known_name", "llr", "likelihood_ratio"
        rows = [[*names, "support", "notes", *["decision"] * self.decides]]
        for each in self.findings:
            sides, verdict = (each.questioned, each.known), each.verdict
            rows.append(
                [side.label for side in sides]
                + [as_cell(side.name) for side in sides]
                + (
                    [f"{verdict.llr:.4f}", f"{verdict.likelihood_ratio:.4g}"]
                    if verdict
                    else ["", ""]
                )
                + [each.support, as_cell("; ".join(each.notes))]
                + [verdict.decision if verdict else ""] * self.decides
            )
        text = "".join(",".join(row) + "\n" for row in rows).encode(errors="replace").decode()
        # Without the mark, Excel takes UTF-8 for the machine's own code page.
        write_text(path, "\ufeff" + text, COMPARISONS)
