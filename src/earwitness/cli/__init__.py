"""The command line. Each command imports what it needs when it runs, so that start-up is quick."""

import atexit
import gc
import logging
import os
import signal
import sys
import traceback
from importlib.metadata import version
from typing import Annotated

import typer

from earwitness.base.collector import collect_seldom
from earwitness.base.errors import EarwitnessError
from earwitness.cli import corpora, speakers, voices

NO_ANSWER = 2
"""The exit status of every failure. Status 1 belongs to verdicts."""

app = typer.Typer(
    help="Is this the same speaker? Calibrated likelihood ratios that explain themselves.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    voices.verify,
    speakers.enroll,
    speakers.identify,
    corpora.train,
    corpora.calibrate,
    corpora.score,
    corpora.evaluate,
    corpora.experiment,
    voices.segment,
):
    app.command()(command)
app.add_typer(speakers.app, name="speakers")


def _show_version(asked: bool) -> None:
    if asked:
        print(f"earwitness {version('earwitness')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


class _Messages(logging.Handler):
    """Writes to whatever standard error is now, which a progress bar may have taken over."""

    def emit(self, record: logging.LogRecord) -> None:
        print(" ".join(record.getMessage().splitlines()), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit."""
    log = logging.getLogger("earwitness")
    log.setLevel(logging.INFO)
    log.handlers = [_Messages()]
    # Unwinding on a polite kill removes temporary voiceprints and half-written files.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Earwitness runs its own threads, and starting those of BLAS would only delay it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    collect_seldom()
    atexit.register(gc.freeze)  # and not at all on the way out
    try:
        app(arguments, prog_name="earwitness")
    except (EarwitnessError, OSError) as error:
        log.error("earwitness: %s", error)
        sys.exit(NO_ANSWER)
    except Exception:
        traceback.print_exc()
        sys.exit(NO_ANSWER)
