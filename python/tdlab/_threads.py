"""The host's threads that may be running Python, so that Ctrl-C can reach a plugin that never returns."""

import threading

_entered: set[int] = set()


def enter() -> None:
    _entered.add(threading.get_ident())


def leave() -> None:
    _entered.discard(threading.get_ident())


def interrupt() -> None:
    """Raises KeyboardInterrupt in those that are in Python code now."""
    import ctypes
    import sys

    for thread in _entered & sys._current_frames().keys():
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(KeyboardInterrupt))
