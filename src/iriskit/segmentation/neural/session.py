"""An ONNX Runtime session that can be used on both sides of a fork."""

import ctypes
import os
import weakref
from collections.abc import Callable

from onnxruntime import InferenceSession


class ForkSafeSession:
    """Call it for the session of this process, which a forked child opens anew."""

    def __init__(self, open_session: Callable[[], InferenceSession]) -> None:
        self._open_session = open_session
        self._session: InferenceSession | None = open_session()
        _SESSIONS.add(self)

    def __call__(self) -> InferenceSession:
        if self._session is None:
            self._session = self._open_session()
        return self._session

    def abandon(self) -> None:
        """Let go of the session without ever freeing it, not even as Python exits.

        A fork copies no threads, and a session that is freed waits for its threads to end.
        """
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._session))
        self._session = None


_SESSIONS: weakref.WeakSet[ForkSafeSession] = weakref.WeakSet()


def _abandon_inherited_sessions() -> None:
    for session in _SESSIONS:
        session.abandon()


if hasattr(os, "register_at_fork"):  # Windows does not fork
    os.register_at_fork(after_in_child=_abandon_inherited_sessions)
