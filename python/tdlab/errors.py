"""tdlab's exceptions, and the words in which it reports those of a plugin."""

import os
from typing import Any

PACKAGE_FOLDER = os.path.dirname(__file__)


class Error(Exception):
    """Something failed. The message is the one that the command would print."""


class Refusal(Error, ValueError):
    """The scenario asks for what cannot be done. A plugin may raise it too, before it starts."""


class IncompleteResults(Error):
    """Some runs failed. `results` has the others."""

    results: Any


def describe(error: BaseException) -> str:
    """A line that says what went wrong, and then the user's part of the traceback."""
    import traceback

    if isinstance(error, Error):
        return str(error)
    report = traceback.TracebackException.from_exception(error)
    report.stack[:] = [frame for frame in report.stack if os.path.dirname(frame.filename) != PACKAGE_FOLDER]
    message = str(error).partition("\n")[0]
    heading = f"{type(error).__name__}: {message}" if message else type(error).__name__
    if not report.stack and not isinstance(error, SyntaxError):
        return heading
    return f"{heading}\n{''.join(report.format()).rstrip()}"
