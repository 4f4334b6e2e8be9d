import stat
from pathlib import Path

import pytest

import iriskit
from iriskit.recognition.gallery.export import read_entries
from iriskit.recognition.gallery.names import MAX_NAME

STORED = Path(__file__).parents[2] / "stored"


@pytest.mark.parametrize(
    "name", ["x'); DROP TABLE templates;--", "007", "a\0b", "\udcff", "李 é\n"]
)
def test_a_name_is_any_text_also_in_an_export(name, gallery, templates, tmp_path, names_found):
    gallery.enroll(name, templates[2][0])
    assert gallery.export(tmp_path / "all.jsonl") == 3
    with iriskit.Gallery(tmp_path / "copy.db") as copy:
        assert copy.import_from(tmp_path / "all.jsonl") == 3
        assert copy.import_from(tmp_path / "all.jsonl") == 0
        assert names_found(copy, templates[2][1]) == [name]
    assert stat.S_IMODE((tmp_path / "all.jsonl").stat().st_mode) == 0o600


@pytest.mark.parametrize(("lines", "cause"), [(slice(2), "cut short"), (slice(2, 4), "counts 2")])
def test_an_export_that_lacks_lines_imports_nothing(lines, cause, gallery, tmp_path):
    gallery.export(path := tmp_path / "all.jsonl")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[lines]))
    with iriskit.Gallery(tmp_path / "copy.db") as copy:
        with pytest.raises(iriskit.InvalidFile, match=cause):
            copy.import_from(path)
        assert len(copy) == 0


def test_a_changed_name_in_an_export_is_noticed(gallery, tmp_path):
    gallery.export(path := tmp_path / "all.jsonl")
    path.write_text(path.read_text().replace('"ada"', '"adc"'))
    with pytest.raises(iriskit.InvalidFile, match="line 2: its name or template has changed"):
        gallery.import_from(path)


def test_an_endless_line_is_refused(gallery, tmp_path):
    (tmp_path / "all.jsonl").write_text(" " * 1_000_001)
    with pytest.raises(iriskit.InvalidFile, match="limit of 1,000,000"):
        gallery.import_from(tmp_path / "all.jsonl")


def test_the_longest_name_can_be_exported_and_imported(empty, tmp_path, stranger):
    name = "\N{EYE}" * MAX_NAME
    empty.enroll(name, stranger(0))
    with pytest.raises(iriskit.IriskitError, match="limit of 10,000"):
        empty.add([(name + "x", stranger(0))])
    empty.export(tmp_path / "all.jsonl")
    empty.remove(name)
    assert empty.import_from(tmp_path / "all.jsonl") == 1


def test_a_longer_name_in_an_export_still_imports(empty, tmp_path):
    name = "x" * 20 * MAX_NAME
    path = tmp_path / "all.jsonl"
    path.write_text((STORED / "gallery-v1.jsonl").read_text().replace("eye 20", name))
    empty.import_from(path)
    assert empty.remove(name) == 1


@pytest.mark.parametrize("side", ["left", "right", None])
def test_a_side_survives_an_export_and_an_import(side, empty, tmp_path, stranger):
    empty.add([("ada", stranger(0, side))])
    empty.export(tmp_path / "first.jsonl")
    with iriskit.Gallery(tmp_path / "copy.db", encoder=empty.encoder) as copy:
        copy.import_from(tmp_path / "first.jsonl")
        copy.export(tmp_path / "second.jsonl")
    ((_, template),) = read_entries(tmp_path / "second.jsonl")
    assert template.side == side


@pytest.mark.parametrize("damaged", ['"side": "right"', '"side": null', '"sida": "left"'])
def test_a_changed_side_in_an_export_is_noticed(damaged, empty, tmp_path):
    path = tmp_path / "all.jsonl"
    path.write_text((STORED / "gallery-v2.jsonl").read_text().replace('"side": "left"', damaged))
    with pytest.raises(iriskit.InvalidFile, match="line 2: its name or template has changed"):
        empty.import_from(path)
