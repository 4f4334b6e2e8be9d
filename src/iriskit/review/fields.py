"""Take values from a request. Each function refuses what is not of its kind."""

import math
from collections.abc import Collection, Mapping
from typing import Any, TypeAlias, TypeVar

import numpy as np

from iriskit.errors import IriskitError
from iriskit.geometry.shapes import Floats

Fields: TypeAlias = Mapping[str, Any]
Word = TypeVar("Word", bound=str | None)

_LARGEST = 1e9  # far beyond any picture; it keeps products finite
_MOST_ITEMS = 10_000  # points of a stroke, or edits of a request


class BadRequest(IriskitError):
    """A request that cannot be carried out as it is."""


def as_fields(value: object, name: str) -> Fields:
    if not isinstance(value, Mapping):
        raise BadRequest(f"{name} must be an object.")
    return value


def text(fields: Fields, name: str) -> str:
    value = fields.get(name)
    if not isinstance(value, str):
        raise BadRequest(f"{name} must be text.")
    return value


def choice(fields: Fields, name: str, words: Collection[Word]) -> Word:
    for word in words:
        if fields.get(name) == word:
            return word
    raise BadRequest(f"{name} must be one of: {', '.join(str(word or 'null') for word in words)}.")


def number(fields: Fields, name: str, least: float = -_LARGEST, most: float = _LARGEST) -> float:
    try:
        value = float(fields[name])  # an address has it as text
    except (KeyError, TypeError, ValueError, OverflowError):
        value = math.nan
    if not least <= value <= most:
        raise BadRequest(f"{name} must be a number from {least:g} to {most:g}.")
    return value


def whole_number(fields: Fields, name: str, least: int = 0, most: float = _LARGEST) -> int:
    value = number(fields, name, least, most)
    if not value.is_integer():
        raise BadRequest(f"{name} must be a whole number.")
    return int(value)


def items(fields: Fields, name: str) -> list[Any]:
    value = fields.get(name)
    if not isinstance(value, list) or len(value) > _MOST_ITEMS:
        raise BadRequest(f"{name} must be a list of at most {_MOST_ITEMS:,} items.")
    return value


def point(fields: Fields, name: str) -> Floats:
    value = fields.get(name)
    if not isinstance(value, list) or len(value) != 2:
        raise BadRequest(f"A point in {name} must be [x, y].")
    return np.array([number({name: coordinate}, name) for coordinate in value])


def points(fields: Fields, name: str) -> Floats:
    listed = items(fields, name)
    if not listed:
        raise BadRequest(f"{name} must hold a point.")
    return np.array([point({name: one}, name) for one in listed])
