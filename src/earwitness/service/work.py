"""From a request's form to the result of a task on its uploads."""

from collections.abc import Callable
from typing import TypeVar

from starlette.requests import Request

from earwitness.base.errors import EarwitnessError
from earwitness.service.forms import Fields
from earwitness.service.state import service_of

T = TypeVar("T")


async def work(request: Request, form: Fields, task: Callable[..., T], *, slow: bool = False) -> T:
    """Call `task` with the form's recordings, in its turn and off the event loop."""
    audio = []
    try:
        audio = form.sources()
        return await service_of(request).lanes.run(request, audio, lambda: task(*audio), slow=slow)
    except EarwitnessError as error:
        error.option = form.field_for(error, audio)
        raise


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
