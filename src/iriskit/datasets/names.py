"""Match a name that a user typed to one that the data has."""

from collections.abc import Collection

from iriskit.io.names import folded


def spelled_as(name: str, known: Collection[str]) -> str:
    """The one known name that differs from `name` in case or Unicode form alone, or else `name`."""
    matches = [other for other in known if folded(other) == folded(name)]
    return matches[0] if len(matches) == 1 else name
