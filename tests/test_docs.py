import re
import shlex
from pathlib import Path

import pytest
import typer.main

import iriskit
from iriskit.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("src/**/*.md")]


def examples(page):
    return re.findall(r"```(sh|python)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if any("iriskit " in code for _, code in examples(p))],
    ids=lambda p: p.name,
)
def test_the_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
        for line in re.findall(r"^iriskit (.*)", code, re.MULTILINE):
            assert cli(*shlex.split(line, comments=True)).exit_code == 0, line


def test_links_lead_somewhere():
    for page in PAGES:
        for target, heading in re.findall(
            r"\]\(([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
        ):
            path = page.parent / (target or page.name)
            assert path.exists(), f"{page.name}: {target}"
            if heading:
                text = re.sub("[`.,]", "", path.read_text(encoding="utf-8"))
                assert f"#-{heading}\n" in text.lower().replace(" ", "-"), f"{page.name}: {heading}"


def test_the_reference_names_every_function_and_command():
    text = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    names = [*iriskit.__all__, *typer.main.get_command(app).commands]
    assert [name for name in names if not re.search(rf"`{name}\b", text)] == []
