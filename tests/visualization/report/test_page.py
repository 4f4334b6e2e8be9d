"""The page in headless Chromium. Without `chromium` on the PATH, those tests are skipped."""

import base64
import shutil
from contextlib import contextmanager

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import iriskit
from iriskit.geometry.view import View
from iriskit.io.image import ReducedImage, read_grey
from iriskit.measurements.pupillometry import Scale
from iriskit.measurements.rows import empty_row, eye_row
from iriskit.visualization.report.charts import Trace
from iriskit.visualization.report.page import Report
from iriskit.visualization.report.thumbnails import CARD, thumbnail

NAME = "<img src=x onerror=alert(1)>&amp;'{{7}}"


@pytest.fixture(scope="module")
def browse():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")

    @contextmanager
    def visit(path):
        page, faults = browser.new_page(), []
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
        assert page.locator("dd").all_inner_texts()[:4] == ["15", "14", "0", "1"]
        expect(page.locator("#failures tbody")).to_contain_text(f"{NAME}.jpgThis file is empty.")
        expect(page.locator("#videos figcaption")).to_contain_text(f"{NAME}.mp4")
        expect(page.locator("#cards")).to_contain_text(f"{NAME}.png")
        assert (page.locator("img").count(), page.locator(".charts svg").count()) == (0, 4)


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
        keys, cards = page.keyboard, page.locator(".card")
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
    rng, report = np.random.default_rng(0), Report({"release": "iriskit"})
    speckled = (
        rng.integers(0, 16, (16, 22), np.uint8).repeat(30, 0).repeat(30, 1)
    )  # the longest outlines
    picture, found = (
        thumbnail(ReducedImage.whole(rendered.image), (eye, speckled)),
        eye_row("", 0, eye, Scale()),
    )
    for number, confidence in enumerate(rng.uniform(0.7, 1, 100_000).tolist()):
        file = f"{'<' * 400}/{number}.png"
        row = found | {"file": file, "confidence": 0.61 if number == 77_777 else confidence}
        row = row if number % 10 else empty_row(file, "no_eye", "No open eye.")
        report.add(row, picture)
        report.end_file(file, row["status"])
    (path := tmp_path / "report.html").write_text(report.html(), "utf-8")
    assert path.stat().st_size < 15e6  # which leaves room for the traces
    with browse(path) as page:
        expect(page.locator(".card").first).to_contain_text("77777.png")
        expect(page.locator("#shown")).to_have_text("460 of 460 pictures")
        expect(page.locator("summary")).to_contain_text("10,000 files")


def test_a_long_trace_is_bounded_and_keeps_its_extremes(eye):
    row = eye_row("", 0, eye, Scale()) | {"frame": 0, "time_s": 0, "blink": 0}
    trace = Trace(row)
    for number in range(30_000):
        size = 8.0 if number == 12_345 else 4.0
        trace.add(row | {"frame": number, "time_s": number / 100, "pupil_diameter_mm": size})
    panel = trace.layout()["panels"][0]
    assert 1000 <= panel["lines"][0].count("V") <= 2000
    assert panel["lines"][0].count(f"V{panel['y'](8)}") == 1


def test_a_thumbnail_does_not_match_its_own_image(data):
    for path in sorted((data / "images").iterdir())[::2]:
        eye = iriskit.segment(grey := read_grey(path))
        small = thumbnail(ReducedImage.whole(grey), (eye, eye.masks.labels()))
        picture = read_grey(base64.b64decode(small["picture"]))
        matrix = View(np.array(small["matrix"]), CARD).halved().inverse
        enlarged = cv2.warpAffine(picture, matrix, grey.shape[::-1], flags=cv2.INTER_LANCZOS4)
        assert not iriskit.compare(iriskit.encode(enlarged, eye), iriskit.encode(grey, eye))
