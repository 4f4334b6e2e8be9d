"""Fold names, so that two spellings of the same name compare equal."""

import unicodedata


def folded(name: str) -> str:
    """A name without regard to letter case or Unicode form: composed accents, full width."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKD", name).casefold())


def folded_file_name(name: str) -> str:
    """A file's name without regard to letter case or composed accents, as macOS compares it.

    Full-width letters stay, since they name another file.
    """
    return unicodedata.normalize("NFC", name).casefold()
