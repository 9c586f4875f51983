"""Is this the same speaker?"""

from earwitness.audio.source import Audio, as_audio
from earwitness.base.outputs import REPORT, check_output
from earwitness.base.types import PathLike
from earwitness.engine import AnyModel, Engine, Networks
from earwitness.report.case import write_case_report
from earwitness.stats.detection import Costs
from earwitness.verdict import Verdict


def verify(
    a: Audio,
    b: Audio,
    *,
    model: AnyModel = None,
    neural: Networks = None,
    costs: Costs | None = None,
    false_accept_rate: float | None = None,
    report: PathLike | None = None,
) -> Verdict:
    """Compare two recordings.

    Args:
        model: An engine, a model or its file; the bundled model if None.
        neural: The model's network as an ONNX file or by name, or "none"; see `Engine`.
        costs: The prior and costs that decide; those of NIST 2006 if None.
        false_accept_rate: Decide instead so that this share of impostors would be accepted.
        report: Where to write an HTML page that explains the verdict.
    """
    check_output(report, REPORT)
    engine, sides = Engine.of(model, neural), [as_audio(a), as_audio(b)]
    verdict = engine.verify(*sides, costs=costs, false_accept_rate=false_accept_rate)
    if report is not None:
        write_case_report(verdict, sides, engine.model, report)
    return verdict
