"""`Refusal`: an error as a value, so that the other eyes and files can still be used."""

from typing import Literal, NamedTuple, Self

from iriskit.errors import (
    EyeNotFound,
    InvalidFile,
    InvalidImage,
    IriskitError,
    UnfitImage,
    message_of,
)

# The errors that concern one input, and not the whole call.
UNUSABLE_INPUT = (InvalidImage, InvalidFile, EyeNotFound, UnfitImage)
UNUSABLE_FILE = (*UNUSABLE_INPUT, OSError)


class Refusal(NamedTuple):
    """Why a file, or one of its eyes, cannot be used."""

    status: Literal["unreadable", "no_eye", "unfit"]
    message: str
    number: int | None = None  # of the eye; None where it concerns the whole file

    @classmethod
    def of(cls, error: IriskitError | OSError, path: object, number: int | None = None) -> Self:
        message = message_of(error, path)
        if isinstance(error, EyeNotFound):
            return cls("no_eye", message, number)
        if isinstance(error, UnfitImage):
            return cls("unfit", message, number)
        return cls("unreadable", message, number)
