"""The errors that iriskit raises on purpose."""


class IriskitError(Exception):
    """Base of every iriskit error."""


class InvalidImage(IriskitError):
    """The input is not a readable image."""


class EyeNotFound(IriskitError):
    """The image is readable but shows no open eye. `is_shut` says whether it shows a shut one."""

    def __init__(self, message: str = "", *, is_shut: bool = False) -> None:
        super().__init__(message)
        self.is_shut = is_shut


class UnfitImage(IriskitError):
    """The image shows no pupil, no limbus or next to no iris, or several eyes and no choice."""


class UnknownName(IriskitError, LookupError):
    """Nobody of this name is in the gallery."""


class AlreadyEnrolled(UserWarning):
    """An eye that is being enrolled matches someone of another name."""


class InvalidFile(IriskitError):
    """A stored file, a data set or an output folder cannot be used as it is."""


class Unavailable(IriskitError):
    """A GPU or a cluster that was asked for cannot be used."""


def require_version(name: object, version: int, newest: int) -> None:
    """Refuse a stored file whose format is newer than this release knows."""
    if version > newest:
        raise InvalidFile(f"{name} was made by a newer iriskit. Upgrade to use it.")


def needs_extra(extra: str) -> str:
    """The end of a sentence that says what to install."""
    return f'needs the extra "{extra}". In the checkout, run: pip install ".[{extra}]"'


def message_of(error: IriskitError | OSError, path: object) -> str:
    """What to tell the user about a file that could not be used."""
    return f"{path}: {error.strerror}." if isinstance(error, OSError) else str(error)
