"""The report on a case, written to be handed to a court."""

import datetime
import math
import platform
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from earwitness.audio.spans import total_length
from earwitness.base.files import write_text
from earwitness.base.outputs import REPORT
from earwitness.base.types import PathLike
from earwitness.case.comparison import Comparison, Finding
from earwitness.case.exhibit import sha256
from earwitness.evaluation.plots import tippett_plot
from earwitness.fusion.evidence import CONDITIONS
from earwitness.hub.catalogue import EMBEDDERS
from earwitness.hub.places import find
from earwitness.model.model import load
from earwitness.report.page import render
from earwitness.report.recordings import describe
from earwitness.report.validation import Measure, Trials
from earwitness.verdict import Verdict
from earwitness.wording import GUARDED, clock, describe_system, ratio_against, ratio_text

_LIBRARIES = "numpy", "scipy", "numba", "onnxruntime", "av", "soxr"


@dataclass(frozen=True)
class _Entry:
    """A finding, with the trials that its best pair of voices is held against."""

    finding: Finding
    trials: Trials
    measures: list[Measure]

    @property
    def pooled(self) -> int:
        """How many known recordings were used."""
        conditions = dict(zip(CONDITIONS, self.finding.pairs[0].conditions, strict=True))
        return round(math.exp(conditions["enrolment recordings"]))

    @property
    def outside(self) -> list[Measure]:
        return [each for each in self.measures if each.lies != "within"]


def case_report(comparison: Comparison) -> str:
    """The report as one self-contained page of HTML, with no scripts and no audio."""
    engine, findings, model = comparison.engine, comparison.findings, comparison.engine.model
    calibrations: dict[tuple[str, tuple[str, ...]], Trials] = {}
    entries = []
    for finding in findings:
        best = finding.pairs[0]
        key = best.band, best.fusion.systems
        trials = calibrations.setdefault(key, Trials.behind(model, best.band, best.fusion))
        entries.append(_Entry(finding, trials, list(trials.place(best.conditions))))
    exhibits = [e for side in (*comparison.questioned, *comparison.known) for e in side.exhibits]
    particulars = comparison.case.particulars
    return render(
        "case.html",
        comparison=comparison,
        particulars=particulars,
        date=(particulars.date or datetime.date.today()).isoformat(),
        footer=_css_text(particulars.case or ""),
        entries=entries,
        descriptions={each: describe(engine, each, findings) for each in exhibits},
        calibrations=[_calibration(trials, entries) for trials in calibrations.values()],
        model=model,
        is_bundled=model.key == load().key,
        model_file=(path := comparison.case.model) and (path.name, sha256(path)),
        networks=_networks(comparison),
        python=platform.python_version(),
        libraries={name: version(name) for name in _LIBRARIES},
        guarded=GUARDED,
        factors=_factors,
        ratio=ratio_text,
        ratio_against=ratio_against,
        clock=clock,
        total_length=total_length,
    )


def write_case_report(comparison: Comparison, path: PathLike) -> None:
    write_text(path, case_report(comparison), REPORT)


def _calibration(trials: Trials, entries: list[_Entry]) -> dict[str, Any]:
    own = [each for each in entries if each.trials is trials]
    llrs = [each.finding.verdict.llr for each in own if each.finding.verdict]
    plot = tippett_plot(trials.targets, trials.nontargets, case=llrs)
    return {"trials": trials, "entries": own, "plot": plot}


def _factors(verdict: Verdict) -> list[tuple[str, float, float]]:
    """Each kind of evidence, the logarithm of its factor, and its bar's length from 0 to 1."""
    shares = sorted(verdict.contributions.items(), key=lambda item: -abs(item[1]))
    rows = [(describe_system(name), share) for name, share in shares]
    rest = verdict.llr - sum(verdict.contributions.values())
    several = "number of voices, " if max(map(len, verdict.voices)) > 1 else ""
    rows.append((f"{several}conditions, bounds, and overlap between the above", rest))
    widest = max(math.log(10), *(abs(share) for _, share in rows))
    return [(name, share, abs(share) / widest) for name, share in rows]


def _networks(comparison: Comparison) -> dict[str, str]:
    """The SHA-256 of the file of each outside network that ran, by its name."""
    engine, found = comparison.engine, {}
    for system, place in engine.networks.items():
        path = find(EMBEDDERS[place]) if place in EMBEDDERS else Path(place)
        found[engine.network_names[system]] = sha256(path) if path and path.exists() else ""
    return found


def _css_text(text: str) -> str:
    """The start of some text for a string in a style sheet, where HTML's escapes do not apply."""
    return "".join(f"\\{ord(letter):06x}" for letter in " ".join(text.split())[:60])
