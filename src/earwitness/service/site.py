"""Routes about the service itself: its page, its examples, its limits and its health."""

import mimetypes
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from fastapi import APIRouter, Request
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse, Response

from earwitness.service import answers
from earwitness.service.state import service_of
from earwitness.verdict import AMPLE_SPEECH

router, open_router = APIRouter(), APIRouter()

_HERE = Path(__file__).parent
_STATIC = _HERE / "static"
# A built package has its own copy of the examples, and a checkout has them at its top.
_EXAMPLES = _HERE / "examples" if (_HERE / "examples").is_dir() else _HERE.parents[2] / "examples"
# Python's own table, since the system's may call a script plain text, which no browser would run.
_TYPES = mimetypes.MimeTypes().types_map[True] | {".js": "text/javascript", ".flac": "audio/flac"}


def examples() -> dict[str, Path]:
    return {path.name: path for path in sorted(_EXAMPLES.glob("*.flac"))}


@open_router.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
def page() -> Response:
    return static("index.html")


@open_router.get("/static/{name:path}", include_in_schema=False)
def static(name: str) -> Response:
    """A name is looked up among the files, and never joined to a path."""
    files = {path.relative_to(_STATIC).as_posix(): path for path in _STATIC.rglob("*.*")}
    return _file(files.get(name))


@open_router.get("/examples/{name}", include_in_schema=False)
def example(name: str) -> Response:
    return _file(examples().get(name))


@open_router.get("/healthz")
async def health() -> dict[str, str]:
    """Answer as soon as the model is loaded, however busy the service is."""
    return {"status": "ok"}


@router.get("/metrics", response_class=Response, responses=answers.TEXT)
async def metrics(request: Request) -> Response:
    """Counts and times, for Prometheus."""
    registry = service_of(request).monitor.registry
    return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)


@router.get("/v1/service", response_model=answers.About)
def about(request: Request) -> Response:
    """The service's version, networks, limits and example recordings."""
    service = service_of(request)
    least = service.engine.extractor.front_end.least_speech
    return JSONResponse(
        {
            "version": version("earwitness"),
            "networks": list(service.engine.network_names.values()),
            "limits": asdict(service.limits),
            "speech": {"least_seconds": least, "ample_seconds": AMPLE_SPEECH},
            "examples": [{"name": name, "url": f"/examples/{name}"} for name in examples()],
        }
    )


def _file(path: Path | None) -> Response:
    if path is None:
        raise HTTPException(404)
    return Response(path.read_bytes(), media_type=_TYPES.get(path.suffix))
