"""The errors that iriskit raises on purpose."""


class IriskitError(Exception):
    """Base of every iriskit error."""


class InvalidImage(IriskitError):
    """The input is not a readable image."""


class EyeNotFound(IriskitError):
    """The image is readable but shows no open eye."""


class InvalidFile(IriskitError):
    """A model, a saved eye, a data set or an output folder cannot be used as it is."""


def require_version(name: object, version: int, newest: int) -> None:
    """Refuse a stored file whose format is newer than this release knows."""
    if version > newest:
        raise InvalidFile(f"{name} was made by a newer iriskit. Upgrade to use it.")
