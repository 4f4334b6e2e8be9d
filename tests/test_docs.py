import re
import shlex
from pathlib import Path

import pytest
import typer.main

import iriskit
from iriskit.cli import app

ROOT = Path(__file__).parents[1]
DOCS = sorted(ROOT.glob("docs/**/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *DOCS, *ROOT.glob("src/**/*.md")]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def text_of(page):
    return page.read_text(encoding="utf-8")


def examples(page):
    return re.findall(r"```(sh|python)\n(.*?)```", text_of(page), re.DOTALL)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=name_of)
def test_the_examples_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
        for line in re.findall(r"^iriskit (.*)", code, re.MULTILINE):
            assert cli(*shlex.split(line, comments=True)).exit_code == 0, line


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text_of(page)):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if heading:
            text = re.sub("[`.,]", "", text_of(path))
            assert f"#-{heading}\n" in text.lower().replace(" ", "-"), heading


def test_the_readme_links_to_every_page():
    readme = text_of(ROOT / "README.md")
    assert [name_of(page) for page in DOCS if f"]({name_of(page)})" not in readme] == []


@pytest.mark.parametrize("page", ["architecture.md", "contributing.md"])
def test_the_files_that_contributors_are_sent_to_exist(page):
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", text_of(ROOT / "docs" / page))
    assert paths
    places = (ROOT / "src/iriskit", ROOT)
    assert [path for path in paths if not any((place / path).exists() for place in places)] == []


def test_contributing_lists_the_make_targets():
    (declared,) = re.findall(r"\.PHONY:(.*?)\n\n", text_of(ROOT / "Makefile"), re.DOTALL)
    listed = re.findall(r"`make ([\w-]+)`", text_of(ROOT / "docs/contributing.md"))
    assert set(listed) == set(re.findall(r"[\w-]+", declared))


def test_the_reference_names_every_function_and_command():
    text = text_of(ROOT / "docs/reference.md")
    names = [*iriskit.__all__, *typer.main.get_command(app).commands]
    assert [name for name in names if not re.search(rf"`{name}\b", text)] == []
