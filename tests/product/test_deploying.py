"""The manual's lists of codes and licences, held against the source."""

import ast
import re
import tomllib
from pathlib import Path

import typer

from earwitness.cli.app import app

ROOT = Path(__file__).parents[2]
SOURCE = ROOT / "src/earwitness"


def section(heading):
    return (ROOT / "docs/deploying.md").read_text().split(f"# {heading}\n")[1].split("\n#")[0]


def nodes(*kinds):
    for path in SOURCE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, kinds):
                yield path, node


def texts(node):
    values = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
    return [value for value in values if isinstance(value, str)]


def test_the_manual_lists_every_code_and_no_other():
    values = [node.value for _, node in nodes(ast.keyword) if node.arg == "code"]
    for _, node in nodes(ast.ClassDef):
        values += [line for line in node.body if ast.unparse(line).startswith("code = ")]
    codes = {text for value in values for text in texts(value)}
    assert set(re.findall(r"^\| `(\w+)`", section("Codes"), re.MULTILINE)) == codes


def test_no_message_of_the_library_names_a_flag():
    commands = typer.main.get_command(app).commands.values()
    flags = {parameter.opts[0] for command in commands for parameter in command.params}
    named = [
        (path.name, text)
        for path, node in nodes(ast.Call, ast.Assign)
        if SOURCE / "cli" not in path.parents
        for text in texts(node)
        if flags & set(re.findall(r"--[a-z-]+", text))
    ]
    assert not named


def test_the_manual_gives_the_licence_of_every_dependency():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    names = {re.match(r"[\w.-]+", each)[0] for each in project["dependencies"]}
    assert names <= set(re.findall(r"`([\w.-]+)`", section("Licences")))
