import json
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlencode

import pytest

from iriskit.review.guard import MAX_REQUEST_BYTES
from iriskit.review.run import OpenRun

PATHS = ("", "main.js", "api/list", "api/picture?file=in/a/one.png")


@pytest.fixture(scope="module")
def server(template, serving, tmp_path_factory):
    study = shutil.copytree(template, tmp_path_factory.mktemp("guard") / "study")
    with serving(OpenRun(study / "results")) as running:
        yield running


def test_it_listens_on_loopback(server):
    assert server.host == "127.0.0.1"


@pytest.mark.parametrize("path", PATHS)
def test_each_request_needs_the_whole_secret(server, ask, path):
    assert ask(server.address + path).status == 200
    assert ask(f"http://127.0.0.1:{server.port}/{path}").status == 403
    assert ask(f"{server.address[:-2]}/{path}").status == 403


@pytest.mark.parametrize("host", ["lab.example", "localhost.lab.example:80", "127.0.0.1.example"])
def test_another_host_name_is_refused(server, ask, host):
    assert ask(server.address, host=host).status == 403


@pytest.mark.parametrize("origin", ["http://lab.example", "null", "http://127.0.0.1:1"])
def test_another_origin_is_refused(server, ask, origin):
    assert ask(server.address + "api/list", origin=origin).status == 403
    assert ask(server.address + "api/decide", {}, origin=origin).status == 403


def test_another_page_may_link_to_ours_but_not_embed_it(server, ask):
    def status(path, kind):
        return ask(server.address + path, sec_fetch_site="same-site", sec_fetch_dest=kind).status

    assert status("", "document") == 200
    assert status("", "iframe") == 403
    assert status("api/list", "image") == 403


def test_a_tunnel_may_end_at_another_port(server, ask):
    tunnel = {"host": "localhost:9000", "origin": "http://localhost:9000"}
    assert ask(server.address + "api/list", **tunnel).status == 200


def test_a_post_must_be_json_of_bounded_size(server, ask):
    address = server.address + "api/decide"
    assert ask(address, {}, content_type="text/plain").status == 415
    assert ask(address, b"", content_length=str(MAX_REQUEST_BYTES + 1)).status == 413
    assert ask(address, b"{").status == 400


@pytest.mark.parametrize("path", ["../api.py", "%2e%2e/api.py", "results.csv", "review.db"])
def test_no_address_names_a_file(server, ask, path):
    assert ask(server.address + path).status == 404


def test_a_file_outside_the_run_is_not_found(server, ask, data):
    query = urlencode({"file": data / "images/eye-0020-0.png", "content": 0})
    assert ask(f"{server.address}api/pixels?{query}").status == 404


def test_a_picture_is_not_stored_and_the_address_is_not_passed_on(server, ask):
    content = json.loads(ask(server.address + PATHS[-1]).content)["content"]
    answer = ask(f"{server.address}api/pixels?file=in/a/one.png&content={content}")
    assert answer.headers["content-type"] == "image/png"
    assert answer.headers["cache-control"] == "no-store"
    assert answer.headers["referrer-policy"] == "same-origin"
    assert answer.headers["set-cookie"] is None


def test_the_page_may_load_only_its_own_files(server, ask):
    policy = ask(server.address).headers["content-security-policy"]
    assert policy.startswith("default-src 'none'; script-src 'self';")
    assert "unsafe" not in policy


def test_a_port_in_use_gets_a_message(server, run, cli):
    result = cli("review", "results", "--port", server.port, "--no-browser")
    assert result.exit_code == 2
    assert "Choose another with --port" in result.output


def test_a_saved_correction_survives_a_kill(run, look, resized_pupil, ask):
    file = "in/a/one.png"
    edits = [{"eye": 0, **resized_pupil(file, 11)}]
    request = {"file": file, "version": look(file)["version"], "action": "correct", "edits": edits}
    command = [sys.executable, "-m", "iriskit", "review", "results", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            status = ask(process.stdout.readline().strip() + "api/decide", request).status
        finally:
            process.kill()
    assert status == 200
    assert look(file)["eyes"][0]["shapes"]["pupil"]["a"] == 11
    assert Path("results/review.db").stat().st_mode & 0o077 == 0
