import json

import pytest

import iriskit


@pytest.fixture(autouse=True)
def _gallery(templates, tmp_path, monkeypatch):
    """The first eye is there under two names."""
    monkeypatch.chdir(tmp_path)
    with iriskit.Gallery("g.db") as gallery:
        gallery.add([("ada", templates[0][0]), ("bo", templates[0][1]), ("cy", templates[1][0])])


def test_someone_who_was_removed_comes_back_with_an_export(cli):
    assert cli("gallery", "export", "g.db", "all.jsonl").exit_code == 0
    assert cli("gallery", "remove", "g.db", "bo").exit_code == 0
    assert cli("gallery", "remove", "g.db", "bo").exit_code == 2
    assert cli("gallery", "import", "g.db", "all.jsonl").stdout == "1 imported\n"
    names = json.loads(cli("gallery", "list", "g.db", "--json").stdout)
    assert names == {"ada": 1, "bo": 1, "cy": 1}


def test_an_export_of_another_encoder_is_refused(cli):
    cli("gallery", "export", "g.db", "all.jsonl")
    iriskit.Gallery("free.db", encoder="gabor-1").close()
    result = cli("gallery", "import", "free.db", "all.jsonl")
    assert result.exit_code == 2
    assert "free.db holds templates of the encoder gabor-1, not of learnt" in result.stderr


def test_duplicates_are_listed_and_are_no_failure(cli):
    result = cli("gallery", "duplicates", "g.db")
    assert result.exit_code == 0
    (line,) = result.stdout.splitlines()
    assert line.startswith("'ada' and 'bo': distance 0.")


def test_duplicates_as_json(cli):
    (pair,) = json.loads(cli("gallery", "duplicates", "g.db", "--json").stdout)
    assert pair["name"] == "ada"
    assert pair["other_name"] == "bo"
    assert pair["distance"] < pair["threshold"]


def test_a_clean_gallery_has_no_duplicates(cli):
    cli("gallery", "remove", "g.db", "bo")
    assert cli("gallery", "duplicates", "g.db").stdout == "no duplicates\n"
    assert cli("gallery", "duplicates", "g.db", "--json").stdout == "[]\n"
