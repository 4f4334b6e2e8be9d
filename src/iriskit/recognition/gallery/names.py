"""A person's name, and the bytes under which a gallery keeps it."""

import reprlib
import unicodedata

from iriskit.errors import IriskitError

MAX_NAME = 10_000  # characters; each may take 12 in an export's line, which has a limit too


def key_of(name: str) -> bytes:
    """A name as it is stored. An accent is the same whether it was typed as one sign or two."""
    if not isinstance(name, str) or not name.strip():
        raise IriskitError(f"A name is some text, not {name!r}.")
    return unicodedata.normalize("NFC", name).encode(errors="surrogatepass")


def name_of(key: bytes) -> str:
    return str(key, errors="surrogatepass")


def checked_name(name: str) -> str:
    """A name that may be enrolled. A longer one that is stored already can still be used."""
    if len(name_of(key_of(name))) > MAX_NAME:
        raise IriskitError(
            f"The name {reprlib.repr(name)} is longer than the limit of {MAX_NAME:,} characters. "
            "Choose a shorter one."
        )
    return name
