"""The addresses of the review app, and the HTTP around `api`."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.types import ASGIApp

from iriskit.decisions.store import Stale
from iriskit.errors import IriskitError, message_of
from iriskit.review import api
from iriskit.review.fields import BadRequest, Fields, as_fields
from iriskit.review.guard import Guard
from iriskit.review.inputs import NotInRun
from iriskit.review.run import OpenRun

Handler: TypeAlias = Callable[[OpenRun, Fields], api.Json | tuple[bytes, str]]

_PAGE = Path(__file__).with_name("page")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HANDLERS: dict[str, tuple[str, Handler]] = {
    "run": ("GET", api.describe_run),
    "list": ("GET", api.list_pictures),
    "picture": ("GET", api.picture),
    "pixels": ("GET", api.pixels),
    "trace": ("GET", api.trace),
    "marks": ("GET", api.marks),
    "decide": ("POST", api.decide),
    "preview": ("POST", api.preview),
    "add-span": ("POST", api.add_span),
    "remove-span": ("POST", api.remove_span),
}
_STATUSES = {BadRequest: 400, NotInRun: 404, Stale: 409}
_UNUSABLE_FILE = 422


def make_app(run: OpenRun, secret: str) -> ASGIApp:
    """No route takes a path from a request."""
    routes = [_file_route(file) for file in _PAGE.iterdir() if file.suffix in _MEDIA_TYPES]
    routes += [_api_route(run, name, *rest) for name, rest in _HANDLERS.items()]
    return Guard(Starlette(routes=[Mount(f"/{secret}", routes=routes)]), secret)


def _file_route(file: Path) -> Route:
    content = file.read_bytes()

    async def answer(_request: Request) -> Response:
        return Response(content, media_type=_MEDIA_TYPES[file.suffix])

    return Route("/" if file.name == "index.html" else f"/{file.name}", answer)


def _api_route(run: OpenRun, name: str, method: str, handler: Handler) -> Route:
    async def answer(request: Request) -> Response:
        try:
            given = _parsed(await request.body()) if method == "POST" else request.query_params
            result = await run_in_threadpool(handler, run, given)
        except IriskitError as error:
            return _json({"error": str(error)}, _STATUSES.get(type(error), _UNUSABLE_FILE))
        except OSError as error:
            return _json({"error": message_of(error, error.filename)}, _UNUSABLE_FILE)
        if isinstance(result, dict):
            return _json(result)
        content, media_type = result
        return Response(content, media_type=media_type)

    return Route(f"/api/{name}", answer, methods=[method])


def _parsed(body: bytes) -> Fields:
    try:
        return as_fields(json.loads(body), "The request")
    except (ValueError, RecursionError) as error:
        raise BadRequest("The request is not JSON.") from error


def _json(content: api.Json, status: int = 200) -> Response:
    # Starlette's own writes UTF-8, in which a message cannot hold every file's name.
    return Response(json.dumps(content), status, media_type="application/json")
