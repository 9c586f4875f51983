"""The commands. Each imports what it needs when it runs, so that start-up is quick."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated, Any

import typer

from earwitness.cli import archives, compare, corpora, evaluation, networks, serve, speakers, voices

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
    voices.diarize,
    archives.search,
    archives.cluster,
    archives.audit,
    archives.index,
    corpora.train,
    corpora.calibrate,
    corpora.trials,
    corpora.score,
    corpora.embed,
    evaluation.evaluate,
    evaluation.fuse,
    corpora.experiment,
    voices.segment,
    serve.serve,
):
    app.command()(command)
app.command(cls=compare.Command)(compare.compare)
app.add_typer(speakers.app, name="speakers")
app.add_typer(networks.app, name="networks")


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


def flag_for(option: str, arguments: Sequence[str]) -> str | None:
    """The flag that stands for a Python parameter, if the command being run has one."""
    command: Any = typer.main.get_command(app)
    for word in arguments:
        command = getattr(command, "commands", {}).get(word, command)
    for parameter in command.params:
        flag: str = parameter.opts[0]
        if flag.startswith("--") and option in (parameter.name, flag[2:].replace("-", "_")):
            return flag
    return None
