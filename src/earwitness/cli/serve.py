"""The command that runs the service."""

import logging
import os
import secrets
from importlib.util import find_spec
from typing import Annotated

from typer import Option

import earwitness
from earwitness.base.errors import EarwitnessError
from earwitness.cli import options as o
from earwitness.service.limits import MEGABYTE, Limits

_log = logging.getLogger(__name__)

_EXTRA = ("fastapi", "prometheus_client", "python_multipart", "uvicorn", "websockets")
_LIMITS = "Limits"


def serve(
    host: Annotated[str, Option(help="Address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="Port; 0 takes a free one.")] = 8765,
    store: o.Store = None,
    model: o.Model = None,
    neural: o.Neural = None,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="A host name that clients will use.")
    ] = None,
    max_upload: Annotated[
        int, Option(min=1, metavar="MB", help="Size of one request.", rich_help_panel=_LIMITS)
    ] = Limits.upload_bytes // MEGABYTE,
    max_seconds: Annotated[
        int, Option(min=1, help="Sound in one request.", rich_help_panel=_LIMITS)
    ] = int(Limits.audio_seconds),
    max_streams: Annotated[
        int, Option(min=1, help="Live streams at a time.", rich_help_panel=_LIMITS)
    ] = Limits.streams,
    max_idle: Annotated[
        int, Option(min=1, help="Seconds to wait for a silent client.", rich_help_panel=_LIMITS)
    ] = int(Limits.idle_seconds),
    max_queue: Annotated[
        int, Option(min=1, help="Requests in hand at a time.", rich_help_panel=_LIMITS)
    ] = Limits.queue,
) -> None:
    """Run the HTTP service and its page, and print the link that opens it.

    Callers need the token in EARWITNESS_TOKEN. If that is not set, the link has a new one.
    """
    if not all(map(find_spec, _EXTRA)):
        raise EarwitnessError(
            'the service needs an extra: run pip install "earwitness[service]"',
            code="missing_extra",
        )
    from earwitness.service.access import Access
    from earwitness.service.monitor import is_anonymous
    from earwitness.service.server import Server, is_local, listen, url_of
    from earwitness.service.settling import settle
    from earwitness.service.state import Service

    limits = Limits(max_upload * MEGABYTE, max_seconds, max_streams, max_idle, max_queue)
    given = os.environ.get("EARWITNESS_TOKEN", "").strip()
    with listen(host, port) as listener:
        names = (*(allow_host or ()), *([] if ":" in host or not host else [host]))
        access = Access(given or secrets.token_urlsafe(24), names, is_local(listener))
        engine = earwitness.Engine(model, neural=neural)
        service = Service(
            engine, earwitness.Store(store, model=model, neural=neural), access, limits
        )
        settle(engine, service.store.engine)
        if not access.local:
            _log.warning("Other machines can connect, and nothing is encrypted: put TLS in front.")
        for handler in logging.getLogger("earwitness").handlers:
            handler.addFilter(is_anonymous)
        logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes bad forms
        # A token of the user's own is not printed, since a daemon's output is kept in a log.
        link = f"{url_of(listener)}/" + ("" if given else f"#token={access.token}")
        Server(service, lambda: print(link, flush=True)).run([listener])
