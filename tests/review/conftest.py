import http.client
import json
import shutil
import threading
from contextlib import chdir, closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pytest

from iriskit.io.image import read_grey
from iriskit.io.image_writer import write_picture
from iriskit.review import api
from iriskit.review.run import OpenRun
from iriskit.review.server import ReviewServer


@pytest.fixture(scope="session")
def template(data, cli, film, tmp_path_factory):
    """A study with its inputs and results. It was moved, so each copy finds its own inputs."""
    folder = tmp_path_factory.mktemp("review") / "study"
    first = read_grey(data / "images/eye-0020-0.png")
    second = read_grey(data / "images/eye-0021-0.png")
    write_picture(folder / "in/a/one.png", np.dstack([first, first // 8 * 7, first // 4 * 3]))
    write_picture(folder / "in/b/two.png", np.hstack([first, second]))
    write_picture(folder / "in/blank.png", np.full((240, 320), 90, np.uint8))
    write_picture(folder / "in/<b>Zoë & co.png", second)
    (folder / "in/broken.png").write_text("no image")
    film(folder / "in/eye.mp4", [np.roll(first, step, axis=1) for step in range(24)])
    with chdir(folder):
        cli("segment", "in", "--out", "results", "--workers", 1)
    return folder.rename(folder.with_name("moved"))


@pytest.fixture
def run(template, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(template, tmp_path / "study"))
    with closing(OpenRun(Path("results"))) as opened:
        yield opened


@pytest.fixture
def look(run):
    return lambda file, place=0: api.picture(run, {"file": file, "place": place})


@pytest.fixture
def decide(run, look):
    """Takes an action, or else edits, which are of the first eye unless they name another."""

    def send(file, *changes, place=0):
        request = {"file": file, "place": place, "version": look(file, place)["version"]}
        if isinstance(changes[0], str):
            return api.decide(run, request | {"action": changes[0]})
        edits = [{"eye": 0, **edit} for edit in changes]
        return api.decide(run, request | {"action": "correct", "edits": edits})

    return send


@pytest.fixture
def resized_pupil(look):
    """The edit that makes a pupil round, with this radius."""

    def edit(file, radius, place=0):
        pupil = look(file, place)["eyes"][0]["shapes"]["pupil"]
        return {"do": "set", "part": "pupil", "shape": pupil | {"a": radius, "b": radius}}

    return edit


@pytest.fixture
def mark(run, look):
    def add(first, last, kind, known=()):
        video = {"file": "in/eye.mp4", "content": look("in/eye.mp4")["content"]}
        span = {"first": first, "last": last, "kind": kind, "known": list(known)}
        return api.add_span(run, video | span)

    return add


@pytest.fixture(scope="session")
def serving():
    @contextmanager
    def serve(run):
        server = ReviewServer(run)
        thread = threading.Thread(target=server.serve)
        thread.start()
        try:
            yield server
        finally:
            server.stop()
            thread.join()

    return serve


@pytest.fixture(scope="session")
def ask():
    """One request to a server of the test's own. The answer has `content`."""

    def request(address, body=None, **headers):
        parts = urlsplit(address)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        if body is not None:
            headers = {"content-type": "application/json"} | headers
            body = body if isinstance(body, bytes) else json.dumps(body)
        with closing(http.client.HTTPConnection(parts.netloc, timeout=30)) as connection:
            method = "GET" if body is None else "POST"
            connection.request(method, f"{parts.path}?{parts.query}", body, headers)
            response = connection.getresponse()
            response.content = response.read()
            return response

    return request
