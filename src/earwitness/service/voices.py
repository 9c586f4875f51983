"""Routes on the voices of one recording: who spoke when, and how much."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, File, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from earwitness.audio.source import Source
from earwitness.base.errors import AudioError
from earwitness.features.quality import Quality
from earwitness.model.listener import WITHOUT_SPEECH
from earwitness.service import answers, forms
from earwitness.service.state import service_of
from earwitness.service.work import attachment, work
from earwitness.tasks.diarize import diarize as diarize_one
from earwitness.voices.diarization import Diarization
from earwitness.voices.labels import as_text

router = APIRouter()

_FILES = {"rttm": "turns.rttm", "textgrid": "turns.TextGrid"}


@router.post("/v1/diarize", response_model=answers.Diarization, responses=answers.TEXT)
async def diarize(request: Request, form: Annotated[forms.Diarizing, File()]) -> Response:
    """Find who spoke when."""
    service = service_of(request)

    def find(audio: Source) -> Diarization:
        store = service.store if form.names and service.store.speakers() else None
        return diarize_one(audio, model=service.engine, store=store)

    found = await work(request, form, find)
    if form.format == "json":
        return JSONResponse(found.to_json())
    return PlainTextResponse(as_text([found], form.format), headers=attachment(_FILES[form.format]))


@router.post("/v1/speech", response_model=answers.Speech)
async def speech(request: Request, form: Annotated[forms.OneVoice, File()]) -> Response:
    """Measure the usable speech of a recording's main voice, or of its `talker`."""
    listener = service_of(request).engine.listener

    def measure(audio: Source) -> list[Quality]:
        try:
            heard = listener.hear(audio, widest_only=True)
        except AudioError as error:
            if error.code not in WITHOUT_SPEECH:
                raise
            return []
        return [each.summary.quality[each.summary.band] for each in heard]

    voices = await work(request, form, measure)
    most = max(voices, key=lambda each: each.seconds, default=Quality(0.0, 0.0, 0.0))
    return JSONResponse(asdict(most) | {"enough": bool(voices), "voices": len(voices)})
