"""The routes, put together behind the gate."""

from importlib.metadata import version

from fastapi import FastAPI, Request, Security
from fastapi.exceptions import RequestValidationError
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException
from starlette.responses import Response

from earwitness.service import answers, comparing, site, speakers, streams, voices
from earwitness.service.errors import error_response
from earwitness.service.gate import Gate
from earwitness.service.state import Service, service_of


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="Earwitness",
        summary="Speaker verification with calibrated likelihood ratios that explain themselves.",
        version=version("earwitness"),
        docs_url=None,  # those pages load their scripts from other sites
        redoc_url=None,
        redirect_slashes=False,
        responses=answers.FAILURES,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: _refuse, RequestValidationError: _refuse},
        # Traces would carry paths, and so names, to any collector that the process has.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service = service
    token = Security(HTTPBearer(auto_error=False))  # for the document: the gate does the checking
    for router in (comparing.router, speakers.router, voices.router, streams.router, site.router):
        app.include_router(router, dependencies=[token])
    app.include_router(site.open_router)
    app.include_router(streams.socket_router)
    app.add_middleware(Gate, service=service)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    return error_response(error, service_of(request).store.path, request.scope)
