"""Commands on the networks that are known by name."""

from dataclasses import asdict
from typing import Annotated

from typer import Argument, Context, Typer

import earwitness
from earwitness.cli import options as o
from earwitness.cli.display import print_json, print_table

app = Typer()


@app.callback(invoke_without_command=True)
def networks(context: Context, json: o.Json = False) -> None:
    """List the networks from Hugging Face, or download them."""
    context.obj = json  # for `networks --json download`
    if context.invoked_subcommand is None:
        _print(earwitness.networks(), json)


@app.command()
def download(
    context: Context,
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME]...", help="Which to download.", show_default="those listed"),
    ] = None,
    json: o.Json = False,
) -> None:
    """Download the networks that are missing, even if that failed a moment ago."""
    _print(earwitness.download_networks(*names or ()), json or context.obj)


def _print(listed: list[earwitness.NetworkStatus], json: bool) -> None:
    if json:
        print_json([asdict(each) for each in listed])
        return
    for each in listed:
        print(f"{each.name}: {each.title}")
        size = f", {each.size / 1e6:.0f} MB" if each.size else ""
        rows = [
            ("used for", each.used_for),
            ("licence", each.licence),
            ("from", each.repository + size),
            ("file", each.path or "not on this machine"),
        ]
        print_table(rows, indent="  ")
