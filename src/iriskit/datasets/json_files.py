"""Read a JSON file of labels, and explain what is malformed in it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import cv2

from iriskit.errors import InvalidFile, InvalidImage

MAX_JSON_BYTES = 250_000_000  # parsed, a file takes about ten times its size

JsonObject: TypeAlias = dict[str, Any]  # as a user's file has it, so nothing is known of its fields


def read_json(path: Path) -> Any:
    size = path.stat().st_size
    if size > MAX_JSON_BYTES:
        raise InvalidFile(
            f"{path} is {size / 1e6:,.0f} MB; the limit is {MAX_JSON_BYTES / 1e6:.0f} MB. "
            "Export the labels in several files."
        )
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InvalidFile(f"{path} is not valid JSON: {error}.") from error


@contextmanager
def explaining_bad_fields(failure: str) -> Iterator[None]:
    """Turn what a malformed document raises into `InvalidFile`, which starts with `failure`."""
    try:
        yield
    except InvalidImage as error:
        raise InvalidFile(f"{failure}: {error}") from error
    except KeyError as error:
        raise InvalidFile(f"{failure}: it has no field or id {error}.") from error
    except (AttributeError, IndexError, OverflowError, TypeError, cv2.error) as error:
        raise InvalidFile(f"{failure}: a field is empty, or of the wrong type.") from error
    except ValueError as error:
        raise InvalidFile(f"{failure}: {error}.") from error
