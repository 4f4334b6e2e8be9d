"""From an eye in an image to the bits of its template."""

import functools
from pathlib import Path

import numpy as np

from iriskit.eye import Eye
from iriskit.geometry.shapes import Mask
from iriskit.io.pixels import Grey
from iriskit.recognition import outlines
from iriskit.recognition.encoder import Encoder
from iriskit.recognition.filters import filter_bits
from iriskit.recognition.rubber_sheet import Sheet, unwrap, unwrap_corrected
from iriskit.segmentation.neural.network import open_session
from iriskit.segmentation.neural.session import ForkSafeSession

# A network's response counts beyond 1, as it was trained. In a picture without detail most lie just
# past that, and come from lids and light. By trial, asking this much keeps two such pictures apart.
_LEAST_RESPONSE = 1.0
_LEAST_RESPONSE_WITHOUT_DETAIL = 1.15


def iris_code(
    encoder: Encoder, grey: Grey, eye: Eye, usable: Mask, *, lacks_detail: bool = False
) -> bytes:
    """The bits for an eye's texture under the mask `usable`."""
    sheet = _sheet_for(encoder, grey, eye, usable)
    if encoder.filters is not None:
        return _packed(*filter_bits(sheet, encoder.filters))
    assert encoder.network
    session = _session(encoder.network)()
    ((responses,),) = session.run(None, {"sheet": np.array([sheet], np.float32)})
    least = _LEAST_RESPONSE_WITHOUT_DETAIL if lacks_detail else _LEAST_RESPONSE
    return _packed(responses > 0, np.abs(responses) > least)


def _sheet_for(encoder: Encoder, grey: Grey, eye: Eye, usable: Mask) -> Sheet:
    assert eye.pupil is not None  # `encode_eye` refuses an eye that lacks a part
    assert eye.limbus is not None
    if not encoder.corrects_sheet:
        return unwrap(grey, usable, eye.pupil, eye.limbus, encoder.depths, encoder.shape.columns)
    assert eye.masks.iris is not None
    pupil, limbus = outlines.completed(eye.pupil, eye.limbus, eye.masks.iris)
    return unwrap_corrected(grey, usable, pupil, limbus, encoder.depths, encoder.shape.columns)


@functools.cache
def _session(network: Path) -> ForkSafeSession:
    """On one thread: the network is too small to gain from more."""
    return ForkSafeSession(functools.partial(open_session, network.read_bytes(), 1))


def _packed(code: Mask, mask: Mask) -> bytes:
    """Bits of shape (planes, rows, columns), as a template stores them."""
    columns = np.stack([code & mask, mask], axis=1).swapaxes(-1, -2)
    # From the top on, so that the first half of the columns is the right half of the iris.
    columns = np.roll(columns, code.shape[-1] // 4, axis=-2)
    return np.packbits(columns, axis=-1, bitorder="little").tobytes()
