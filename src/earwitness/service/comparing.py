"""Routes that compare two recordings."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, File, Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from earwitness.audio.source import Source
from earwitness.case.brief import Particulars
from earwitness.report.case import case_report
from earwitness.service import answers, forms
from earwitness.service.state import service_of
from earwitness.service.work import attachment, work
from earwitness.tasks.compare import compare
from earwitness.tasks.verify import verify as verify_pair
from earwitness.verdict import Verdict
from earwitness.wording import GUARDED, IDENTICAL, describe_system, ratio_against, ratio_text

router = APIRouter()


@router.post("/v1/verify", response_model=answers.Verdict)
async def verify(request: Request, form: Annotated[forms.Pair, File()]) -> Response:
    """Say whether two recordings are of one speaker."""
    task = partial(verify_pair, model=service_of(request).engine, **form.decision())
    return verdict_response(request, await work(request, form, task), words=form.words)


@router.post("/v1/report", response_class=Response, responses=answers.REPORT)
async def report(request: Request, form: Annotated[forms.Pair, File()]) -> Response:
    """Report on the known recording `a` and the questioned `b`, in one self-contained page.

    It shows a decision only if a false-accept rate, a prior or a cost is given.
    """
    engine, rule = service_of(request).engine, form.decision()

    def page(a: Source, b: Source) -> str:
        stated = Particulars(command="POST /v1/report")
        return case_report(compare(a, b, model=engine, particulars=stated, **rule))

    content = await work(request, form, page, slow=True)
    return HTMLResponse(content, headers=attachment("report.html"))


def verdict_response(request: Request, verdict: Verdict, *, words: bool) -> Response:
    service_of(request).monitor.decisions.labels(verdict.decision).inc()
    answer = verdict.to_json()
    if words:
        answer["words"] = {
            "statement": IDENTICAL if verdict.identical else verdict.statement,
            "ratio": ratio_against(verdict.llr, verdict.threshold),
            "threshold": ratio_text(verdict.threshold),
            "guarded": GUARDED if verdict.guarded else None,
            "systems": {name: describe_system(name) for name in verdict.systems},
        }
    return JSONResponse(answer)
