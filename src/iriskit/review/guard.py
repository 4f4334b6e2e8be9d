"""`Guard`: every request passes it, and every answer gets its headers.

The secret is the first part of each path. A cookie would also be sent to every other port of this
machine.
"""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_REQUEST_BYTES = 16_000_000  # many times a mask of the largest picture

# Any port, since a tunnel may end at another. Any other name may be somebody's trick with DNS.
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE)
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",
    # With no-referrer, a browser may give the page's own requests the origin "null".
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


class Guard:
    def __init__(self, app: ASGIApp, secret: str) -> None:
        self._app = app
        self._secret = secret

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> PlainTextResponse | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if not _LOOPBACK_HOST.fullmatch(host):
            return PlainTextResponse("Only 127.0.0.1 and localhost are served.", 403)
        given, _, rest = scope["path"].removeprefix("/").partition("/")
        if not secrets.compare_digest(given.encode(errors="replace"), self._secret.encode()):
            return PlainTextResponse("Open the whole address that `iriskit review` printed.", 403)
        # A link from elsewhere may open the page, but nothing else.
        opens_page = not rest and headers.get("sec-fetch-dest") == "document"
        is_own_site = headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        is_own_origin = headers.get("origin") in (None, f"http://{host}")
        if not is_own_origin or not (is_own_site or opens_page):
            return PlainTextResponse("Requests from other pages are refused.", 403)
        return _refusal_of_body(headers) if scope["method"] == "POST" else None


def _refusal_of_body(headers: Headers) -> PlainTextResponse | None:
    if headers.get("content-type", "").partition(";")[0] != "application/json":
        return PlainTextResponse("Send application/json.", 415)
    length = headers.get("content-length", "")
    if "transfer-encoding" in headers or not length.isdecimal():
        return PlainTextResponse("Send a Content-Length.", 411)
    if int(length) > MAX_REQUEST_BYTES:
        return PlainTextResponse(f"The limit is {MAX_REQUEST_BYTES:,} bytes.", 413)
    return None
