import json

import pytest

import iriskit


@pytest.fixture(autouse=True)
def _gallery(among_shots, templates):
    with iriskit.Gallery("g.db") as gallery:
        gallery.add([("[red]ada", templates[0][0])])


@pytest.mark.parametrize(
    "files", ["a1.png", "b1-a1.png", "b1.png a1.png", "flat-a0.iso", "flat.png a1.png"]
)
def test_any_eye_among_the_files_names_the_person(files, cli):
    result = cli("identify", "g.db", *files.split(), "--json")
    assert result.exit_code == 0
    assert [match["name"] for match in json.loads(result.stdout)] == ["[red]ada"]


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("b0.png", 3),
        ("b0.png c0.png", 3),
        ("b1-a1.png --eye 0", 3),
        ("b1-a1.png --name [red]ada", 0),
        ("b0.png c0.png --name [red]ada", 3),
        ("a1.png --name bo", 2),
        ("flat.png", 1),
        ("three.png", 1),
        ("three.png --eye 0", 0),
    ],
)
def test_the_exit_status_tells_the_result(arguments, status, cli):
    assert cli("identify", "g.db", *arguments.split()).exit_code == status


def test_both_eyes_are_one_search(cli):
    (match,) = json.loads(cli("identify", "g.db", "b1.png", "a1.png", "--json").stdout)
    with iriskit.Gallery("g.db") as gallery:
        (expected,) = gallery.identify([iriskit.encode("b1.png"), iriskit.encode("a1.png")])
    assert match["threshold"] == expected.threshold
