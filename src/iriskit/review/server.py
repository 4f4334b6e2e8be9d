"""`ReviewServer`: serve a folder of results on this machine."""

import html
import secrets
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import uvicorn

from iriskit.errors import Unavailable
from iriskit.review.app import make_app
from iriskit.review.run import OpenRun

_LOOPBACK = "127.0.0.1"


class ReviewServer:
    """It listens as soon as it is made. With `port` 0, the system picks a free one."""

    def __init__(self, run: OpenRun, port: int = 0) -> None:
        self._run = run
        # With the protocol named, asyncio turns Nagle's algorithm off, which delays each answer.
        self._socket = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        try:
            self._listen(port)
        except OSError as error:
            self._socket.close()
            raise Unavailable(
                f"Port {port} cannot be used: {error.strerror}. Choose another with --port."
            ) from error
        secret = secrets.token_urlsafe(24)
        self.host, self.port = self._socket.getsockname()
        self.address = f"http://{self.host}:{self.port}/{secret}/"
        config = uvicorn.Config(
            make_app(run, secret),
            log_config=None,
            access_log=False,  # each line would hold the secret and a file's name
            proxy_headers=False,
            server_header=False,
            lifespan="off",
            ws="none",
        )
        self._server = uvicorn.Server(config)

    def serve(self) -> None:
        """Until Ctrl+C or `stop`."""
        try:
            self._server.run([self._socket])
        finally:
            self._socket.close()
            self._run.close()

    def stop(self) -> None:
        self._server.should_exit = True

    def _listen(self, port: int) -> None:
        # A restart may take the same port at once. On Windows, that option would share the port.
        option = getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR)
        self._socket.setsockopt(socket.SOL_SOCKET, option, 1)
        self._socket.bind((_LOOPBACK, port))
        self._socket.listen()


@contextmanager
def opened_in_browser(address: str) -> Iterator[None]:
    """Through a file that only we can read: other users can see a browser's command line."""
    with tempfile.TemporaryDirectory(prefix="iriskit-") as folder:
        page = Path(folder, "review.html")
        refresh = f'<meta http-equiv="refresh" content="0; url={html.escape(address)}">'
        page.write_text(f"<!doctype html>{refresh}", "utf-8")
        # Some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=[page.as_uri()], daemon=True).start()
        yield
