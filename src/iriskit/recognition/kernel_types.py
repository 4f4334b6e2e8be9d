"""How the compiled kernels see a template: an array of (planes, 2, words), four columns a word."""

from typing import Any

from numba.extending import intrinsic
from numpy.typing import NDArray

Array = NDArray[Any]
# One item for each word of a plane. A tuple's length is part of its type, so Numba unrolls the
# loops for each shape of code.
EachWord = tuple[bool, ...]
CODE = 0
MASK = 1


@intrinsic
def _popcount(context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, values: builder.ctpop(values[0])


count_ones: Any = _popcount  # Numba supplies its first argument
