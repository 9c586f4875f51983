"""Saying why there is no answer: to people on standard error, and to programs as JSON."""

import logging
import traceback
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile

from earwitness.base.errors import EarwitnessError, is_disk_full
from earwitness.cli.display import print_json

_log = logging.getLogger(__name__)


def report_failure(error: BaseException, arguments: Sequence[str]) -> None:
    """Explain whatever stopped the command that these arguments ask for."""
    if isinstance(error, SystemExit) and isinstance(error.__context__, BrokenPipeError):
        error = error.__context__  # how Typer and Rich answer a closed pipe
    failure, flag = _explained(error), None
    if failure.option is not None:
        from earwitness.cli.app import flag_for

        flag = flag_for(failure.option, arguments)
    message = " ".join(str(failure).splitlines()) + (f" ({flag})" if flag else "")
    if failure.code == "crash":
        with suppress(OSError):
            traceback.print_exception(error)
    if message:  # a bare command has shown its help, and has no more to say
        _log.error("earwitness: %s", message)
    if "--json" in takewhile("--".__ne__, arguments):
        described = {"code": failure.code, "message": message, "option": flag}
        print_json({"error": described, **failure.to_json()})


def _explained(error: BaseException) -> EarwitnessError:
    if isinstance(error, EarwitnessError):
        return error
    if isinstance(error, MemoryError):
        return EarwitnessError("there is not enough memory", code="out_of_memory", option="jobs")
    if isinstance(error, OSError):
        if is_disk_full(error):
            return EarwitnessError(str(error), code="disk_full")
        return EarwitnessError(str(error), code="system_error")
    # Typer's usage errors are Click's in some versions, and of a private class in others.
    if hasattr(error, "format_message"):
        message, context = error.format_message().strip(), getattr(error, "ctx", None)
        if message and context is not None:
            message += f" (see `{context.command_path} --help`)"
        return EarwitnessError(message, code="bad_usage")
    return EarwitnessError(f"failed unexpectedly, with {error!r}", code="crash")
