"""Routes on the speaker store."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from functools import partial
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, File, Path, Request
from pydantic import AfterValidator
from starlette.responses import JSONResponse, Response

from earwitness.base.errors import StoreError
from earwitness.service import answers, forms
from earwitness.service.comparing import verdict_response
from earwitness.service.state import service_of
from earwitness.service.work import work
from earwitness.store.database import EmptyStoreError
from earwitness.store.identification import Identification
from earwitness.store.people import Person

router = APIRouter()


def _decoded(name: str) -> str:
    """Bytes that are not UTF-8 are refused, since different names would otherwise become one."""
    return unquote(name, errors="strict")


Name = Annotated[str, Path(description="The person's name."), AfterValidator(_decoded)]


@contextmanager
def _looking_for(name: str) -> Iterator[None]:
    """Somebody who is missing is a 404, also before the first enrolment has made the store."""
    try:
        yield
    except EmptyStoreError as error:
        raise StoreError(f"nobody called {name!r} is enrolled", code="unknown_name") from error


@router.get("/v1/speakers", response_model=list[Person])
def list_speakers(request: Request) -> Response:
    """List the enrolled people."""
    return JSONResponse([asdict(person) for person in service_of(request).store.speakers()])


@router.get("/v1/speakers/{name}", response_model=answers.Recordings)
def show_speaker(request: Request, name: Name) -> Response:
    """List a person's recordings."""
    with _looking_for(name):
        recordings = service_of(request).store.recordings(name)
    return JSONResponse({"name": name, "recordings": [asdict(each) for each in recordings]})


@router.delete("/v1/speakers/{name}", response_model=answers.Removed)
def remove_speaker(request: Request, name: Name) -> Response:
    """Erase a person."""
    with _looking_for(name):
        service_of(request).store.remove(name)
    return JSONResponse({"removed": name})


@router.delete(
    "/v1/speakers/{name}/recordings/{id}", response_model=answers.RemovedRecording | answers.Removed
)
def remove_recording(request: Request, name: Name, id: str) -> Response:
    """Erase one of a person's recordings. The person is erased with their last."""
    with _looking_for(name):
        left = service_of(request).store.remove_recording(name, id)
    if left:
        return JSONResponse({"removed_recording": id, "recordings_left": left.recordings})
    return JSONResponse({"removed": name})


@router.post("/v1/speakers/{name}/recordings", response_model=Person)
async def enroll(
    request: Request, name: Name, form: Annotated[forms.Enrolling, File()]
) -> Response:
    """Add recordings of a person: all or none. They are on the disk when the answer is sent."""
    task = partial(service_of(request).store.enroll, name, force=form.force)
    return JSONResponse(asdict(await work(request, form, task)))


@router.post("/v1/speakers/{name}/verify", response_model=answers.Verdict)
async def verify_speaker(
    request: Request, name: Name, form: Annotated[forms.Claim, File()]
) -> Response:
    """Compare a recording with one enrolled person."""
    task = partial(service_of(request).store.verify, name, **form.decision())
    with _looking_for(name):
        verdict = await work(request, form, task)
    return verdict_response(request, verdict, words=form.words)


@router.post("/v1/identify", response_model=Identification)
async def identify(request: Request, form: Annotated[forms.Identifying, File()]) -> Response:
    """Say which enrolled person speaks, if any."""
    search = form.model_dump(include={"top", "prior", "false_alarm_rate"})
    found = await work(request, form, partial(service_of(request).store.identify, **search))
    return JSONResponse(asdict(found))
