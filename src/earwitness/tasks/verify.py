"""Is this the same speaker?"""

from earwitness.audio.excerpt import with_voices
from earwitness.audio.source import Audio
from earwitness.base.outputs import REPORT, check_output
from earwitness.base.types import PathLike
from earwitness.case.brief import Particulars
from earwitness.engine import AnyModel, Engine, Networks
from earwitness.stats.detection import Costs
from earwitness.verdict import Verdict


def verify(
    a: Audio,
    b: Audio,
    *,
    voices: int | None = None,
    model: AnyModel = None,
    neural: Networks = None,
    costs: Costs | None = None,
    false_accept_rate: float | None = None,
    report: PathLike | None = None,
    particulars: Particulars | None = None,
) -> Verdict:
    """Compare two recordings.

    If one holds several voices, the verdict is on whether the other's speaker is one of them. If
    both do, it raises `SeveralVoices`, and `excerpt(audio, talker=…)` chooses a voice.

    Args:
        voices: How many people each holds, if that is known. 1 skips the search for them.
        model: An engine, a model or its file; the bundled model if None.
        neural: The model's network as an ONNX file or by name, or "none"; see `Engine`.
        costs: The prior and costs that decide; those of NIST 2006 if None.
        false_accept_rate: Decide instead so that this share of impostors would be accepted.
        report: Where to write the report, in which `a` is known and `b` questioned. It shows the
            decision only if `costs` or `false_accept_rate` is given.
        particulars: What the report says of the case, the examiner and the date.
    """
    check_output(report, REPORT)
    first, second = (with_voices(each, voices) for each in (a, b))
    if report is None:
        engine = Engine.of(model, neural)
        return engine.verify(first, second, costs=costs, false_accept_rate=false_accept_rate)
    from earwitness.tasks.compare import compare  # only a report is worth its start-up

    comparison = compare(
        first,
        second,
        model=model,
        neural=neural,
        costs=costs,
        false_accept_rate=false_accept_rate,
        particulars=particulars,
        report=report,
    )
    return comparison.findings[0].as_verdict()
