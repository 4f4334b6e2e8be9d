"""The page in headless Chromium. Without `chromium` on the PATH, these tests are skipped."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

ONE = "in/a/one.png"
ODD = "in/<b>Zoë & co.png"
ON_STAGE = "async (point) => (await import('./stage.js')).toStage(point)"


@pytest.fixture(scope="module")
def context():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_context()
        browser.close()


@pytest.fixture
def page(context, run, serving):
    faults = []
    with serving(run) as server, context.new_page() as page:
        own = server.address, "data:"
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request))
        page.on("pageerror", lambda error: faults.append(error))
        # A refusal is logged too, and the page shows it.
        page.on("console", lambda line: "status of 4" in line.text or faults.append(line))
        page.goto(server.address)
        wait_for(page, "in/blank.png")
        yield page
    assert not faults


def wait_for(page, file):
    expect(page.locator("#file")).to_have_text(file, timeout=30_000)
    expect(page.locator(".loading")).to_have_count(0, timeout=30_000)


def choose(page, file):
    page.get_by_title(file).click()
    wait_for(page, file)


def saved(page):
    expect(page.locator("#saving")).to_have_text("Saved", timeout=30_000)


def drag(page, start, end):
    """Between two points of the picture."""
    box = page.locator("#overlay").bounding_box()
    for point, then in ((start, page.mouse.down), (end, page.mouse.up)):
        x, y = page.evaluate(ON_STAGE, point)
        page.mouse.move(box["x"] + x, box["y"] + y, steps=2)
        then()
    saved(page)


def test_keys_decide_go_on_and_undo(page, look):
    choose(page, ODD)
    assert page.locator("b").count() == 0  # its name stayed text
    page.keyboard.press("r")
    expect(page.locator("#file")).not_to_have_text(ODD)
    assert look(ODD)["decision"] == "rejected"
    page.keyboard.press("z")
    wait_for(page, ODD)
    assert look(ODD)["decision"] is None


def test_an_undo_too_many_leaves_earlier_work(page, decide, look):
    decide(ONE, "accept")
    page.reload()
    choose(page, ONE)
    page.keyboard.press("l")
    saved(page)
    page.keyboard.press("z")
    expect(page.locator("#verdict")).to_have_text("accepted")
    page.keyboard.press("z")
    saved(page)
    assert look(ONE)["decision"] == "accepted"


def test_an_eye_is_added_dragged_painted_and_nudged(page, look):
    def eye():
        return look("in/blank.png")["eyes"][0]

    page.keyboard.press("n")
    drag(page, [150, 120], [200, 120])
    assert eye()["place"] == pytest.approx([150, 120, 50], abs=0.6)
    drag(page, eye()["parts"]["pupil"]["handles"][0], [180, 120])
    assert eye()["shapes"]["pupil"]["a"] == pytest.approx(25, abs=0.6)
    page.get_by_role("button", name="Lashes").first.click()
    drag(page, [120, 100], [140, 90])
    assert "eyelashes" in eye()["masks"]
    for key in ("q", "h", "Shift+ArrowRight"):
        page.keyboard.press(key)
    saved(page)
    assert eye()["place"][0] > 150.2


def test_a_stale_tab_says_so_and_shows_the_newer_state(page, decide, look):
    choose(page, ONE)
    decide(ONE, "reject")
    page.keyboard.press("a")
    expect(page.locator("#saving")).to_have_text("Not saved")
    expect(page.locator("#verdict")).to_have_text("rejected")
    assert look(ONE)["decision"] == "rejected"


def test_a_video_is_stepped_and_marked_on_a_narrow_screen(page, run):
    page.set_viewport_size({"width": 360, "height": 740})
    choose(page, "in/eye.mp4")
    for key in ("ArrowRight", "i", "ArrowRight", "ArrowRight", "o", "b"):
        page.keyboard.press(key)
    saved(page)
    (span,) = run.store.spans(run.store.inputs()[0].content)
    assert span._asdict() == {"id": 1, "first": 1, "last": 3, "kind": "blink"}
    trace = page.locator("#trace")
    trace.click(position={"x": trace.bounding_box()["width"] - 12, "y": 40})
    expect(page.locator("#facts")).to_contain_text("frame 23 of 24")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
