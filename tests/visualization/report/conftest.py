"""The page in headless Chromium. Without `chromium` on the PATH, those tests are skipped."""

import itertools
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from iriskit.measurements.millimetres import Scale
from iriskit.measurements.rows import eye_row
from iriskit.visualization.report.page import Report


@pytest.fixture(scope="module")
def browse():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not installed")

    @contextmanager
    def visit(path):
        faults = []
        own = "data:", "blob:", path.as_uri()
        page = context.new_page()
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda fault: faults.append(fault))
        page.goto(path.as_uri())
        yield page
        page.close()
        assert not faults

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        context = browser.new_context()
        yield visit
        browser.close()


@pytest.fixture(scope="session")
def found(eye):
    """The row of an open eye in a still."""
    return eye_row("", 0, eye, Scale())


@pytest.fixture
def page_of(tmp_path):
    """Writes the report of some rows. A file has the status of its first."""

    def write(rows):
        report = Report({"release": "iriskit"})
        for file, (first, *others) in itertools.groupby(rows, lambda row: row.file):
            for row in (first, *others):
                report.add(row)
            report.end_file(file, first.status)
        path = tmp_path / "report.html"
        path.write_text(report.html(), "utf-8", "backslashreplace")
        return path

    return write
