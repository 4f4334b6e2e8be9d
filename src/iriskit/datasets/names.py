"""Tell when two spellings are the same name."""

import unicodedata
from collections.abc import Collection


def folded(name: str) -> str:
    """A name without regard to letter case, or to whether its accents are composed."""
    return unicodedata.normalize("NFC", unicodedata.normalize("NFD", name).casefold())


def spelled_as(name: str, known: Collection[str]) -> str:
    """The one known name that differs from `name` in case or Unicode form alone, or else `name`."""
    matches = [other for other in known if folded(other) == folded(name)]
    return matches[0] if len(matches) == 1 else name
