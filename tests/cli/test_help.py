import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from iriskit.cli import app
from iriskit.cli.help import EXAMPLES


def below(command, path="iriskit"):
    yield path, command
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from below(subcommand, f"{path} {name}")


COMMANDS = dict(below(typer.main.get_command(app)))


@pytest.mark.parametrize("path", COMMANDS)
def test_help_has_an_example_and_no_type_after_a_switch(path, cli):
    result = cli(*path.split()[1:], "-h")
    assert result.exit_code == 0
    assert EXAMPLES[path].startswith(path)
    assert f"Example: {EXAMPLES[path]}" in result.stdout
    assert "<bool>" not in result.stdout


@pytest.mark.parametrize("example", EXAMPLES.values())
def test_each_example_parses(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("photos", "results", "labelled", "ann", "bo", "cy", "lashes"):
        Path(folder).mkdir()
    for file in ("first.png", "second.png", "visitor.png", "staff.db", "staff.jsonl"):
        Path(file).touch()
    path = max((path for path in COMMANDS if example.startswith(path)), key=len)
    context = COMMANDS[path].make_context(path, shlex.split(example.removeprefix(path)))
    assert any(context.params.values())


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_help_is_printed_in_any_encoding(encoding):
    for path in COMMANDS:
        result = CliRunner(charset=encoding).invoke(app, [*path.split()[1:], "--help"])
        assert result.exit_code == 0


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_a_name_that_the_console_cannot_show_is_spelt_out(encoding, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(next((data / "images").iterdir()), "眼.png")
    command = ["segment", "眼.png", "--out", "眼"]
    runner = CliRunner(charset=encoding)
    assert "\\u773c" in runner.invoke(app, command).stdout
    rows = json.loads(runner.invoke(app, [*command, "--json"]).stdout)
    assert rows[0]["file"] == "眼.png"


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("option", ["-h", "--version"])
def test_a_full_disk_under_the_output_gives_a_message(option):
    command = [sys.executable, "-m", "iriskit", option]
    with Path("/dev/full").open("w") as full:
        process = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert process.returncode == 2
    assert process.stderr == "Error: The output cannot be written: No space left on device.\n"
