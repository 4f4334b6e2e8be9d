"""Fill in the templates, which escape all text, and gather the page's scripts."""

import base64
import functools
import hashlib
import math
from importlib import resources
from typing import TYPE_CHECKING, NamedTuple

from iriskit.visualization.report.file_index import counted

if TYPE_CHECKING:
    from jinja2 import Environment

_LONGEST_TEXT = 300  # characters of a file's name or a message
_KEPT_START = 60  # of those; the rest are from its end, where a path has the file's own name
# Inline modules cannot import each other, so they speak through events. They run in this order:
# `filters` comes last, since the others must hear its first event.
_SCRIPTS = ("search", "cards", "viewer", "folders", "trace_values", "filters")


class Script(NamedTuple):
    code: str
    sha256: str  # in Base64; the page may run no script with another


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def scripts() -> list[Script]:
    folder = resources.files("iriskit.visualization.report") / "scripts"
    found = []
    for name in _SCRIPTS:
        code = (folder / f"{name}.js").read_text("utf-8")
        digest = hashlib.sha256(code.encode()).digest()
        found.append(Script(code, base64.b64encode(digest).decode()))
    return found


def _shortened(text: str) -> str:
    if len(text) <= _LONGEST_TEXT:
        return text
    kept_end = _LONGEST_TEXT - _KEPT_START - 1
    return f"{text[:_KEPT_START]}…{text[-kept_end:]}"


@functools.cache
def _environment() -> "Environment":
    import jinja2  # only a run that writes a report needs it

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("iriskit.visualization.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {
        "count": "{:,}".format,
        "counted": counted,
        "degrees": math.degrees,
        "short": _shortened,
    }
    return environment
