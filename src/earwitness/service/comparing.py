"""Routes on recordings alone: comparing two, and measuring one."""

import tempfile
import threading
from dataclasses import asdict
from functools import partial, reduce
from operator import add
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, File, Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from earwitness.audio.source import Source
from earwitness.features.quality import Quality
from earwitness.service import answers, forms
from earwitness.service.state import service_of
from earwitness.service.work import attachment, work
from earwitness.tasks.verify import verify as verify_pair
from earwitness.verdict import Verdict
from earwitness.wording import GUARDED, describe_system, ratio_against, ratio_text

router = APIRouter()

_drawing = threading.Lock()  # Matplotlib's settings belong to the whole process


@router.post("/v1/verify", response_model=answers.Verdict)
async def verify(request: Request, form: Annotated[forms.Pair, File()]) -> Response:
    """Say whether two recordings are of one speaker."""
    task = partial(verify_pair, model=service_of(request).engine, **form.decision())
    return verdict_response(request, await work(request, form, task), words=form.words)


@router.post("/v1/report", response_class=Response, responses=answers.REPORT)
async def report(request: Request, form: Annotated[forms.Pair, File()]) -> Response:
    """Compare two recordings, and explain the verdict in one self-contained page."""
    service = service_of(request)

    def page(*audio: Source) -> bytes:
        with _drawing, tempfile.TemporaryDirectory(prefix=".earwitness-") as folder:
            path = Path(folder, "report.html")
            verify_pair(*audio, model=service.engine, report=path, **form.decision())
            return path.read_bytes()

    content = await work(request, form, page, slow=True)
    return HTMLResponse(content, headers=attachment("report.html"))


@router.post("/v1/speech", response_model=answers.Speech)
async def speech(request: Request, form: Annotated[forms.OneVoice, File()]) -> Response:
    """Measure the speech that enrolling a recording would add. Nothing is stored."""
    front_end = service_of(request).engine.extractor.front_end

    def measure(audio: Source) -> Quality:
        pieces = front_end.pieces(audio)
        return reduce(add, (front_end.analyse(each, "full").quality for each in pieces))

    quality = await work(request, form, measure)
    return JSONResponse(asdict(quality) | {"enough": quality.seconds >= front_end.least_speech})


def verdict_response(request: Request, verdict: Verdict, *, words: bool) -> Response:
    service_of(request).monitor.decisions.labels(verdict.decision).inc()
    answer = verdict.to_json()
    if words:
        answer["words"] = {
            "statement": verdict.statement,
            "ratio": ratio_against(verdict.llr, verdict.threshold),
            "threshold": ratio_text(verdict.threshold),
            "guarded": GUARDED if verdict.guarded else None,
            "systems": {name: describe_system(name) for name in verdict.systems},
        }
    return JSONResponse(answer)
