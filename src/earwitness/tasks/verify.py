"""Is this the same speaker?"""

from earwitness.audio.source import Audio, as_audio
from earwitness.base.outputs import REPORT, check_output
from earwitness.base.types import PathLike
from earwitness.model.file import ready, resolve
from earwitness.model.model import Model
from earwitness.parallel.workers import start_workers
from earwitness.report.case import write_case_report
from earwitness.stats.detection import Costs
from earwitness.verdict import Verdict, judge


def verify(
    a: Audio,
    b: Audio,
    *,
    model: Model | PathLike | None = None,
    neural: PathLike | None = None,
    costs: Costs | None = None,
    false_accept_rate: float | None = None,
    report: PathLike | None = None,
) -> Verdict:
    """Compare two recordings.

    Args:
        model: A model or its file; the bundled one if None.
        neural: The model's network, as an ONNX file or by name, for fewer errors.
        costs: The prior and costs that decide; those of NIST 2006 if None.
        false_accept_rate: Decide instead so that this share of impostors would be accepted.
        report: Where to write an HTML page that explains the verdict.
    """
    check_output(report, REPORT)
    given = None if model is None else resolve(model)  # read once, for the report too
    running, sides = ready(given, neural), [as_audio(a), as_audio(b)]
    with start_workers() as workers:
        first, second = workers.map(running.analyse, sides)
        speaker, probe = running.enrol([first]), running.probe(second)
        verdict = judge(running, speaker, probe, costs, false_accept_rate)
    if report is not None:
        write_case_report(verdict, sides, resolve(given), report)
    return verdict
