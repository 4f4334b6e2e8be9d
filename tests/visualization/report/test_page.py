"""The page in headless Chromium. Without `chromium` on the PATH, those tests are skipped."""

import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from iriskit.io.image import ReducedImage, read_grey
from iriskit.measurements.millimetres import Scale
from iriskit.measurements.rows import empty_row, eye_row
from iriskit.visualization.report.page import Report
from iriskit.visualization.report.thumbnails import thumbnail

NAME = "<img src=x onerror=alert(1)>&amp;'{{7}}"


@pytest.fixture(scope="module")
def browse():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")

    @contextmanager
    def visit(path):
        page = browser.new_page()
        faults = []
        page.on("request", lambda r: r.url.startswith(("data:", path.as_uri())) or faults.append(r))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.goto(path.as_uri())
        yield page
        page.close()
        assert not faults

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield visit
        browser.close()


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
        assert page.locator("img").count() == 0
        assert page.locator(".charts svg").count() == 4


def test_overlays_are_sorted_and_filtered(report, browse):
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
        for _ in range(11):  # past the other filters and the layers
            keys.press("Tab")
        expect(cards.first).to_be_focused()
        keys.press("2")
        expect(cards.first.locator(".iris")).to_be_hidden()
        expect(cards.first.locator(".pupil")).to_be_visible()
        keys.press("Enter")
        keys.press("ArrowRight")
        expect(page.get_by_role("dialog")).to_contain_text(cards.last.locator(".file").inner_text())
        keys.press("Escape")
        expect(cards.last).to_be_focused()


def test_a_hundred_thousand_rows_make_a_small_page_with_the_least_sure(
    rendered, eye, browse, tmp_path
):
    rng = np.random.default_rng(0)
    report = Report({"release": "iriskit"})
    # These have the longest outlines.
    speckled_labels = rng.integers(0, 16, (16, 22), np.uint8).repeat(30, 0).repeat(30, 1)
    picture = thumbnail(ReducedImage.whole(rendered.image), (eye, speckled_labels))
    found = eye_row("", 0, eye, Scale())
    confidences = rng.uniform(0.7, 1, 100_000).tolist()
    confidences[77_777] = 0.61
    for number, confidence in enumerate(confidences):
        file = f"{'<' * 400}/{number}.png"
        if number % 10 == 0:
            row = empty_row(file, "no_eye", "No open eye.")
        else:
            row = found._replace(file=file, confidence=confidence)
        report.add(row._replace(thumbnail=picture))
        report.end_file(file, row.status)
    path = tmp_path / "report.html"
    path.write_text(report.html(), "utf-8")
    assert path.stat().st_size < 15e6  # which leaves room for the traces
    with browse(path) as page:
        expect(page.locator(".card").first).to_contain_text("77777.png")
        expect(page.locator("#shown")).to_have_text("460 of 460 pictures")
        expect(page.locator("summary")).to_contain_text("10,000 files")
