"""The command line's process: its signals, its streams and its exit status.

Python, Typer and Rich all exit with 1 when something goes wrong, and here 1 is a verdict. So only
a command that ran to its end, and whose output was delivered, chooses the status. Other packages
are imported inside that guard, since a broken installation is no verdict either.
"""

import atexit
import gc
import io
import logging
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NoReturn

from earwitness.base.collector import collect_seldom
from earwitness.cli.failures import report_failure
from earwitness.hub import notices

NO_ANSWER = 2
"""The exit status of every failure. Statuses 0 and 1 belong to verdicts."""

_STOPS = ("SIGTERM", "SIGHUP", "SIGQUIT", "SIGXCPU", "SIGBREAK")  # no system has all of them
_BRIEF = ("verify", "enroll", "identify", "diarize")


class _Stopped(SystemExit):
    """A signal asked for the end. Unwinding removes temporary voiceprints and partial files."""


class _Messages(logging.Handler):
    """Writes to whatever standard error is now, which a progress bar may have taken over."""

    def emit(self, record: logging.LogRecord) -> None:
        if sys.stderr is not None:
            with suppress(OSError):
                print(" ".join(record.getMessage().splitlines()), file=sys.stderr)


def main(arguments: list[str] | None = None) -> NoReturn:
    """Run a command and exit."""
    words = sys.argv[1:] if arguments is None else arguments
    try:
        _prepare()
        from earwitness.cli.app import app

        with _notices_last(words):
            status = app(arguments, prog_name="earwitness", standalone_mode=False) or 0
            if sys.stdout is not None:
                sys.stdout.flush()
    except _Stopped as stop:
        status = stop.code
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BaseException as error:
        status = NO_ANSWER
        with suppress(Exception):  # there may be no memory left to say it with
            report_failure(error, words)
    _drop_undelivered()
    sys.exit(status)


def _prepare() -> None:
    log = logging.getLogger("earwitness")
    log.setLevel(logging.INFO)
    log.handlers = [_Messages()]
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may be beyond the locale's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    for number in filter(None, (getattr(signal, name, None) for name in _STOPS)):
        if signal.getsignal(number) != signal.SIG_IGN:  # as `nohup` leaves it
            signal.signal(number, _stop)
    # Earwitness runs its own threads, and starting those of BLAS would only delay it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    collect_seldom()
    atexit.register(gc.freeze)  # and not at all on the way out


@contextmanager
def _notices_last(words: Sequence[str]) -> Iterator[None]:
    """A brief command tells of a missing network after its answer, so an error stays one line."""
    held: list[logging.LogRecord] = []

    def hold(record: logging.LogRecord) -> bool:
        held.append(record)
        return False

    if words and words[0] in _BRIEF:
        notices.log.addFilter(hold)
    try:
        yield
    finally:
        notices.log.removeFilter(hold)
    for record in held:
        notices.log.handle(record)


def _stop(number: int, _: object) -> None:
    # A closing terminal hangs up twice, and the second time must not cut the clean-up short.
    error = sys.exception()
    while error is not None and not isinstance(error, _Stopped):
        error = error.__context__
    if error is None:
        raise _Stopped(128 + number)


def _drop_undelivered() -> None:
    """Python would try a dead stream again as it exits, complain, and change the status."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
