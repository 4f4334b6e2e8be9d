"""Start `iriskit review` as a user does, and talk to it over HTTP."""

import http.client
import json
import subprocess
import sys
from contextlib import closing
from urllib.parse import urlencode, urlsplit

IRISKIT = [sys.executable, "-m", "iriskit"]


class Review:
    """The server ends with the block."""

    def __init__(self, results):
        command = [*IRISKIT, "review", str(results), "--no-browser"]
        self.process = subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
        )
        self.address = self.process.stdout.readline().strip()
        if not self.address:
            sys.exit(f"`iriskit review {results}` did not start.")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def request(self, path, body=None, headers=None):
        """The status and the content. A path is below the address, unless it starts with "/"."""
        address = urlsplit(self.address)
        headers = {"Content-Type": "application/json", **(headers or {})}
        target = path if path.startswith("/") else address.path + path
        with closing(http.client.HTTPConnection(address.netloc)) as connection:
            method = "POST" if body else "GET"
            connection.request(method, target, body and json.dumps(body), headers)
            response = connection.getresponse()
            return response.status, response.read()

    def get(self, name, /, **query):
        return _answer(*self.request(f"api/{name}?{urlencode(query)}"))

    def post(self, name, /, **body):
        return _answer(*self.request(f"api/{name}", body))

    def correct(self, file, edits):
        version = self.get("picture", file=file)["version"]
        return self.post("decide", file=file, version=version, action="correct", edits=edits)


def _answer(status, content):
    if status != 200:
        raise RuntimeError(f"{status}: {content.decode()}")
    return json.loads(content)
