"""The `tdlab` command."""

import os
import signal
import sys

from tdlab import _native


def main(program: str | None = None) -> int:
    """`program` is the command's own file, which cluster jobs and `plugin check` start."""
    # The host handles Ctrl-C, as it does in the plain binary.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command(os.path.abspath(program or sys.argv[0]), ["tdlab", *sys.argv[1:]])


def installed_command() -> str:
    from importlib.metadata import files

    return next(str(file.locate()) for file in files("tdlab") or [] if file.name in ("tdlab", "tdlab.exe"))


if __name__ == "__main__":
    sys.exit(main(installed_command()))
