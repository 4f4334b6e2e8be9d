import csv
import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from iriskit.decisions.store import Stale
from iriskit.errors import InvalidFile, InvalidImage
from iriskit.io.colour import read_rgb
from iriskit.review import api, listing
from iriskit.review.fields import BadRequest
from iriskit.review.inputs import NotInRun
from iriskit.review.run import OpenRun

ONE = "in/a/one.png"
TWO = "in/b/two.png"
ODD = "in/<b>Zoë & co.png"
VIDEO = "in/eye.mp4"
TABLE = Path("results/results.csv")


def listed(run, **query):
    return [entry["file"] for entry in api.list_pictures(run, query)["entries"]]


def replace_in_table(old, new):
    TABLE.write_bytes(TABLE.read_bytes().replace(old.encode(), new.encode()))


def test_misses_come_first_and_then_the_least_sure(run, table):
    confidence = {}
    for row in table(TABLE):
        if row["mask"]:
            confidence[row["file"]] = min(float(row["confidence"]), confidence.get(row["file"], 1))
    by_confidence = sorted(confidence, key=confidence.get)
    assert listed(run) == ["in/blank.png", *by_confidence, VIDEO, "in/broken.png"]


@pytest.mark.parametrize(
    ("query", "files"),
    [
        ({"folder": "in/a"}, [ONE]),
        ({"name": "ZOE\N{COMBINING DIAERESIS}"}, [ODD]),
        ({"name": "zoe  &co"}, [ODD]),
        ({"status": "video"}, [VIDEO]),
        ({"below": "0.3"}, ["in/blank.png"]),
        ({"decision": "rejected"}, [TWO]),
        ({"sort": "name", "status": "ok"}, [ODD, ONE, TWO]),
        ({"sort": "decision", "name": "/", "status": "ok"}, [ODD, TWO, ONE]),
    ],
)
def test_the_list_is_filtered_and_sorted(run, decide, query, files):
    decide(TWO, "reject")
    decide(ONE, "accept")
    assert listed(run, **query) == files


def test_deciding_makes_the_next_page_skip_nothing(run, decide, monkeypatch):
    monkeypatch.setattr(listing, "_PAGE", 1)
    query = {"sort": "name", "status": "ok", "decision": "undecided"}
    (first,) = api.list_pictures(run, query)["entries"]
    decide(first["file"], "accept")
    assert listed(run, **query, after=str(first["rank"])) == [ONE]


def test_a_picture_comes_whole_and_in_colour(run, look):
    content, _ = api.pixels(run, {"file": ONE, "content": look(ONE)["content"]})
    assert np.array_equal(Image.open(io.BytesIO(content)), read_rgb(ONE))


def test_a_table_that_a_spreadsheet_sorted_and_saved_shows_the_same(run, look, table):
    expected = look(VIDEO, 7)
    rows = sorted(table(TABLE), key=lambda row: row["confidence"])
    with TABLE.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        for row in rows:
            writer.writerow(row | {"pupil_x": row["pupil_x"].replace(".", ",")})
    assert look(VIDEO, 7) == expected
    assert len(look(TWO)["eyes"]) == 2


def test_an_unreadable_file_says_why(look):
    with pytest.raises(InvalidImage, match=r"broken\.png is not"):
        look("in/broken.png")


def test_an_edited_table_cannot_name_another_image(look):
    shutil.copy(ONE, "private.png")
    replace_in_table(f'"{ONE}"', '"private.png"')
    with pytest.raises(NotInRun):
        look("private.png")


@pytest.mark.parametrize("cell", ["masks/../../other.png", "masks/link.png"])
def test_an_edited_table_cannot_name_another_mask(look, cell):
    assert "sclera" in look(ONE)["eyes"][0]["masks"]
    Path("results/masks/link.png").symlink_to(
        Path("results/masks/a/one.png.png").rename("other.png").absolute()
    )
    replace_in_table("masks/a/one.png.png", cell)
    assert "sclera" not in look(ONE)["eyes"][0]["masks"]  # it is drawn from the row's shapes


def test_another_images_mask_is_not_drawn(look):
    shutil.copy(f"results/masks/{Path(ODD).name}.png", "results/masks/a/one.png.png")
    with pytest.raises(InvalidFile, match="not of this picture"):
        look(ONE)


def test_a_changed_or_moved_input_gets_a_message(look):
    look(ONE)
    Path(ODD).replace(ONE)
    with pytest.raises(InvalidFile, match="has changed since"):
        look(ONE)
    with pytest.raises(InvalidFile, match="has moved"):
        look(ODD)


def test_deciding_leaves_the_models_output_alone(decide, resized_pupil):
    before = {file: file.read_bytes() for file in Path("results").rglob("*") if file.is_file()}
    decide(ONE, resized_pupil(ONE, 11))
    assert {file: file.read_bytes() for file in before} == before


def test_undo_goes_back_step_by_step(decide, resized_pupil):
    decide(ONE, "accept")
    decide(ONE, resized_pupil(ONE, 11))
    decide(ONE, "clear")
    verdicts = [decide(ONE, "undo")["decision"] for _ in range(4)]
    assert verdicts == ["corrected", "accepted", None, None]


def test_accepting_a_rejected_correction_keeps_it(decide, resized_pupil):
    decide(ONE, resized_pupil(ONE, 11))
    decide(ONE, "reject")
    assert decide(ONE, "accept")["decision"] == "corrected"


def test_a_second_server_cannot_overwrite_what_it_has_not_seen(look, decide):
    request = {"file": ONE, "version": look(ONE)["version"], "action": "accept"}
    decide(ONE, "reject")
    with pytest.raises(Stale):
        api.decide(OpenRun(Path("results")), request)
    assert look(ONE)["decision"] == "rejected"


def test_only_the_outlines_that_were_seen_are_accepted(run, look, decide, cli):
    accepted = decide(ONE, "accept")
    request = {"file": ODD, "version": look(ODD)["version"], "action": "accept"}
    cli("segment", ONE, ODD, "--out", "results", "--overwrite", "--model", "fast")
    assert look(ONE)["eyes"][0]["shapes"] == accepted["eyes"][0]["shapes"]
    assert look(ONE)["model"] != accepted["model"]
    with pytest.raises(Stale):
        api.decide(run, request)


def test_a_decision_follows_its_content_and_not_its_path(run, look, decide, cli):
    decide(ONE, "accept")
    Path("in/a").rename("in/c")
    Path("in/a").mkdir()
    shutil.copy(ODD, ONE)
    cli("segment", "in/a", "in/c", "--out", "results", "--overwrite")
    assert look(ONE)["decision"] is None
    assert look("in/c/one.png")["decision"] == "accepted"
    assert run.store.inputs()[0].path == Path("in/c/one.png").resolve()


def test_a_correction_is_saved_whole_or_not_at_all(look, decide, resized_pupil):
    with pytest.raises(BadRequest):
        decide(ONE, resized_pupil(ONE, 11), {"do": "remove", "eye": 5})
    assert look(ONE)["decision"] is None


def test_a_span_cannot_cover_one_that_was_not_seen(mark):
    added = mark(3, 6, "bad")["added"]
    mark(7, 9, "blink")
    with pytest.raises(Stale):
        mark(1, 3, "blink")
    assert len(mark(1, 3, "blink", known=[added])["spans"]) == 3


def test_a_narrow_trace_keeps_each_extreme(run, look, table):
    sizes = [float(row["pupil_diameter_mm"]) for row in table(TABLE) if row["frame"]]
    request = {"file": VIDEO, "content": look(VIDEO)["content"], "first": 4, "last": 23, "bins": 2}
    (eye,) = api.trace(run, request)["eyes"]
    assert eye["low"] == pytest.approx([min(sizes[4:14]), min(sizes[14:])], abs=1e-4)
    assert eye["high"] == pytest.approx([max(sizes[4:14]), max(sizes[14:])], abs=1e-4)


def test_a_folder_without_a_run_is_refused(cli, tmp_path):
    assert "that `iriskit segment` wrote to" in cli("review", tmp_path).output
