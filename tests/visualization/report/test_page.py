import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect

from iriskit.io.image import ReducedImage, read_grey
from iriskit.measurements.rows import empty_row
from iriskit.visualization.report import page as report_page
from iriskit.visualization.report.thumbnails import thumbnail

NAME = "<img src=x onerror=alert(1)>&amp;'{{7}}"


@pytest.fixture(scope="module")
def report(data, cli, film, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    shutil.copytree(data / "images", folder / "in")
    image = shutil.copy(data / "images/eye-0020-0.png", folder / f"in/{NAME}.png")
    film(folder / f"in/{NAME}.mp4", [read_grey(image)] * 3)
    (folder / f"in/{NAME}.jpg").touch()
    cli("segment", folder / "in", "--out", folder / "out")
    return folder / "out/report.html"


def confidences(page):
    return [float(text) for text in page.locator("#cards b").all_inner_texts()]


def test_the_page_shows_the_run_and_names_stay_text(report, browse):
    with browse(report) as page:
        files, segmented, without_eye, unreadable, *_ = page.locator("dd").all_inner_texts()
        assert files == "15"
        assert segmented == "14"
        assert without_eye == "0"
        assert unreadable == "1"
        expect(page.locator("#failures tbody")).to_contain_text(f"{NAME}.jpgThis file is empty.")
        expect(page.locator("#videos figcaption")).to_contain_text(f"{NAME}.mp4")
        expect(page.locator("#cards")).to_contain_text(f"{NAME}.png")
        page.get_by_label("Find a file").fill(NAME)
        expect(page.locator("#found")).to_contain_text(f"{NAME}.mp43 frames")
        assert page.locator("img").count() == 0
        assert page.locator(".charts svg").count() == 4
        expect(page.locator(".callout")).to_contain_text("iriskit review")
        page.set_viewport_size({"width": 360, "height": 640})
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_pictures_are_sorted_and_filtered(report, browse):
    with browse(report) as page:
        everything = confidences(page)
        assert everything == sorted(everything)
        page.get_by_label("Order").select_option("surest first")
        assert confidences(page) == everything[::-1]
        page.get_by_label("Confidence up to").fill(str(everything[0] + 0.005))
        assert set(confidences(page)) == {everything[0]}


def test_the_keyboard_is_enough(report, browse):
    with browse(report) as page:
        keys = page.keyboard
        cards = page.locator(".card")
        keys.type("/EYE-0021")
        expect(cards).to_have_count(2)
        expect(page.locator("#found bdi")).to_have_count(2)
        for _ in range(11):  # past the other filters and the layers
            keys.press("Tab")
        expect(cards.first).to_be_focused()
        keys.press("3")
        expect(cards.first.locator(".iris")).to_be_visible()
        expect(cards.first.locator(".pupil")).to_be_hidden()
        keys.press("Enter")
        keys.press("ArrowRight")
        expect(page.get_by_role("dialog")).to_contain_text(cards.last.locator(".file").inner_text())
        keys.press("Escape")
        expect(cards.last).to_be_focused()


def test_back_and_reload_keep_the_filters_and_the_list_in_step(report, browse):
    with browse(report) as page:
        search = page.get_by_label("Find a file")
        cards = page.locator(".card")
        search.fill("eye-0021")
        page.get_by_role("link", name="Failures").click()
        expect(cards).to_have_count(2)
        search.fill("eye-0021-0")
        expect(cards).to_have_count(1)
        page.go_back()
        expect(search).to_have_value("eye-0021")
        expect(cards).to_have_count(2)
        page.goto("about:blank")
        page.go_back()
        expect(search).to_have_value("eye-0021")
        expect(cards).to_have_count(2)
        page.reload()
        expect(search).to_have_value("eye-0021")
        expect(cards).to_have_count(2)


def test_a_search_finds_a_name_however_it_is_written(found, page_of, browse):
    queries = {
        "in/Zoe\u0308.png": "zo\u00eb.PNG",
        "in/two  spaces.png": " two spaces ",
        "in/9.41\u202fAM.png": "9.41 am",
        "in/straße.png": "STRASSE",
        "in/\u1112\u1161\u11ab.png": "\ud55c",
        "in/pasted.png": '"C:\\study\\in\\pasted.png"',
        "in/</script>.png": "</script>",
    }
    names = [*queries, "in/not-utf8-\udcff.png"]
    with browse(page_of(found._replace(file=name) for name in names)) as page:
        search = page.get_by_label("Find a file")
        for name, query in queries.items():
            search.fill(query)
            expect(page.locator("#found bdi")).to_have_text([name])
        search.fill("not-utf8")
        expect(page.locator("#found bdi")).to_have_text(["in/not-utf8-\\udcff.png"])
        search.fill("absent")
        expect(page.locator("#found")).to_have_text("No file of this run has that in its path.")


def test_a_full_index_says_so_and_still_has_the_failures(found, page_of, browse, monkeypatch):
    monkeypatch.setattr(report_page, "_SEGMENTED_INDEX_BYTES", 0)
    rows = [found._replace(file="left-out.png"), empty_row("bad.png", "unreadable", "cut short")]
    with browse(page_of(rows)) as page:
        page.get_by_label("Find a file").fill("left-out")
        expect(page.locator("#found")).to_contain_text("the other 1 file in results.csv")
        page.get_by_label("Find a file").fill("bad")
        expect(page.locator("#found")).to_contain_text("bad.pngCut short")


def test_folders_have_figures_that_leave_out_frames(found, page_of, browse):
    rows = [
        found._replace(file="in/ann/1.png", confidence=0.9),
        found._replace(file="in/ann/2.png", confidence=0.8),
        empty_row("in/ann/3.png", "no_eye"),
        found._replace(file="in/ann/4.mp4", confidence=0.1, frame=0),
        found._replace(file="in/bob/1.png", confidence=0.7),
    ]
    with browse(page_of(rows)) as page:
        ann = page.locator("#folders tbody tr").first.locator("td").all_inner_texts()
        files, without_eye, _, mean_confidence, lowest_confidence, *_ = ann
        assert files == "4"
        assert without_eye == "1"
        assert mean_confidence == "0.85"
        assert lowest_confidence == "0.80"
        expect(page.locator(".charts figure").first.locator(".bar")).to_have_count(3)
        page.get_by_role("button", name="mean confidence").click()
        expect(page.locator("#folders tbody th")).to_have_text(["bob", "ann"])
        page.get_by_role("button", name="bob").click()
        expect(page.locator("#found bdi")).to_have_text(["in/bob/1.png"])
        page.go_back()
        expect(page.locator("#found")).to_be_hidden()


def test_a_trace_gives_its_values(found, page_of, browse):
    first = found._replace(file="a.mp4", frame=0, time_s=0, side="left", pupil_diameter_mm=4.321)
    lost = empty_row("a.mp4", "no_eye")._replace(eye=0, frame=1, time_s=0.04, state="lost")
    with browse(page_of([first, lost])) as page:
        page.locator(".chart").hover(position={"x": 10, "y": 50})
        reading = page.locator(".trace output")
        expect(reading).to_contain_text("eye 0 (left): pupil diameter (mm) 4.32")
        page.locator(".chart").press("ArrowRight")
        expect(reading).to_have_text("0.040 s, frame 1 eye 0 (left): lost")


def test_cards_say_what_is_missing_and_which_are_levelled(rendered, eye, found, page_of, browse):
    image = ReducedImage.whole(rendered.image)
    labels = eye.masks.labels()
    whole = thumbnail(image, (eye, labels))
    of_pupil = thumbnail(image, (replace(eye, limbus=None), labels))
    of_version_1 = {key: whole[key] for key in ("picture", "labels", "matrix")}
    no_size = {"pupil_diameter": None, "pupil_diameter_mm": None, "openness": None}
    rows = [
        found._replace(file="a", pupil=None, side=None, thumbnail=whole, **no_size),
        found._replace(file="b", limbus=None, side="right", thumbnail=of_pupil, **no_size),
        found._replace(file="c", side=None, thumbnail=of_version_1),
        empty_row("d", "no_eye")._replace(state="closed", thumbnail=thumbnail(image)),
    ]
    with browse(page_of(rows)) as page:
        expect(page.locator("[title=a] i")).to_have_text(["no pupil"])
        expect(page.locator("[title=a] ellipse")).to_have_class("ellipses of-limbus")
        expect(page.locator("[title=b] i")).to_have_text(["right", "no limbus"])
        expect(page.locator("[title=b] ellipse")).to_have_class("ellipses of-pupil")
        expect(page.locator("[title=c] i")).to_have_text(["levelled"])
        expect(page.locator("[title=d] b")).to_have_text("shut")
        expect(page.locator("#summary")).to_contain_text("(1 shut)")


def test_many_rows_make_a_small_page_with_the_least_sure(rendered, eye, found, page_of, browse):
    rng = np.random.default_rng(0)
    # These have the longest outlines.
    speckled_labels = rng.integers(0, 16, (16, 22), np.uint8).repeat(30, 0).repeat(30, 1)
    picture = thumbnail(ReducedImage.whole(rendered.image), (eye, speckled_labels))
    confidences = rng.uniform(0.7, 1, 10_000).tolist()
    confidences[7777] = 0.61
    rows = []
    for number, confidence in enumerate(confidences):
        file = f"{'<' * 400}/{number}.png"
        if number % 10 == 0:
            row = empty_row(file, "no_eye", "No open eye.")
        else:
            row = found._replace(file=file, confidence=confidence)
        rows.append(row._replace(thumbnail=picture))
    path = page_of(rows)
    assert path.stat().st_size < 15e6
    with browse(path) as page:
        expect(page.locator(".card").first).to_contain_text("7777.png")
        expect(page.locator("#shown")).to_have_text("460 of 460 pictures")
        expect(page.locator("summary")).to_contain_text("1,000 files")
        page.get_by_label("Find a file").fill("1.png")
        expect(page.locator("#found p")).to_contain_text("1,000 files found")
        expect(page.locator("#found bdi").first).to_contain_text("/1.png")
