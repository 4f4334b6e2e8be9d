"""The `iriskit` command. It parses options and prints; the work is done below it."""

from iriskit.cli.main import app

__all__ = ["app"]
