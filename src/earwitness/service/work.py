"""From a request's form to the result of a task on its uploads."""

from collections.abc import Callable

from starlette.datastructures import FormData
from starlette.requests import Request

from earwitness.base.errors import EarwitnessError
from earwitness.service.forms import Fields
from earwitness.service.state import service_of


async def work[T](
    request: Request, form: Fields, task: Callable[..., T], *, slow: bool = False
) -> T:
    """Call `task` with the form's recordings, in its turn and off the event loop.

    Warnings about the recordings are left in the request's scope, for the answer and the log.
    """
    _refuse_repeats(await request.form(), form)
    audio = []
    try:
        audio = form.sources()
        return await service_of(request).lanes.run(request, audio, lambda: task(*audio), slow=slow)
    except EarwitnessError as error:
        error.option = form.field_for(error, audio)
        raise
    finally:
        request.scope["warnings"] = [
            f"upload {number} {text}"
            for number, each in enumerate(audio, 1)
            for text in each.warnings
        ]


def _refuse_repeats(sent: FormData, form: Fields) -> None:
    """Only the last would be used, and the answer would be about less than was sent."""
    for field in sent:
        if len(sent.getlist(field)) > 1 and not isinstance(getattr(form, field, None), list):
            raise EarwitnessError(f"{field}: may be given only once", option=field)


def attachment(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
