"""What the command line tells a report: the case, the examiner, and the command itself."""

import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Context, Option

from earwitness.stats.detection import Costs

if TYPE_CHECKING:
    from earwitness.case.brief import Particulars

_PANEL = "What the report says"

CaseName = Annotated[
    str | None, Option(metavar="TEXT", help="The case's reference.", rich_help_panel=_PANEL)
]
Examiner = Annotated[
    str | None, Option(metavar="NAME", help="Who made the comparison.", rich_help_panel=_PANEL)
]
Background = Annotated[
    str | None,
    Option(metavar="TEXT", help="What you were told, and assume.", rich_help_panel=_PANEL),
]
Population = Annotated[
    str | None,
    Option(metavar="TEXT", help="Who else might have spoken.", rich_help_panel=_PANEL),
]

_COSTS = "prior", "miss_cost", "false_accept_cost"
_FILES = "files", "case_file", "store", "model", "neural", "output", "report", "turns", "recording"


def particulars(context: Context) -> Particulars:
    from earwitness.case.brief import Particulars

    stated = {key: context.params[key] for key in ("case", "examiner", "background", "population")}
    return Particulars(**stated, command=_command(context))


def asked_costs(context: Context) -> Costs | None:
    """The prior and the costs if any of them was given, since only that asks for a decision."""
    asked = any(_is_given(context, name) for name in _COSTS)
    return Costs(*(context.params[name] for name in _COSTS)) if asked else None


def split_name(word: str) -> tuple[str | None, str]:
    """`NAME=FILE` as its parts. A file that has "=" in its own path has no name."""
    name, equals, file = word.partition("=")
    if not equals or os.path.lexists(word):
        return None, word
    return name.strip() or None, os.path.expanduser(file)  # noqa: PTH111 (a Path would lose "./")


def _is_given(context: Context, name: str) -> bool:
    source = context.get_parameter_source(name)
    return source is not None and source.name != "DEFAULT"


def _command(context: Context) -> str:
    """The command that is running, with each file under its name alone."""
    words = context.command_path.split()
    for parameter in context.command.params:
        if (name := parameter.name) is None or not _is_given(context, name):
            continue
        given = context.params[name]
        flag = [each for each in parameter.opts[:1] if each.startswith("-")]
        for value in given if isinstance(given, list | tuple) else [given]:
            if name in ("known", "questioned"):
                person, file = split_name(value)
                value = f"{person}={Path(file).name}" if person else Path(file).name
            elif name in _FILES:
                value = Path(value).name
            words += flag if value is True else [*flag, str(value)]
    return shlex.join(words)
