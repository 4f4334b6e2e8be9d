"""Tell when two spellings are the same name."""

import unicodedata
from collections.abc import Collection


def folded(name: str) -> str:
    """A name without regard to letter case or Unicode form: composed accents, full width."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", name).casefold())


def spelled_as(name: str, known: Collection[str]) -> str:
    """The one known name that differs from `name` in case or Unicode form alone, or else `name`."""
    matches = [other for other in known if folded(other) == folded(name)]
    return matches[0] if len(matches) == 1 else name
