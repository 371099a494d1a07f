"""The `undula` program that the package carries, with its configs and its analysis."""

import os
import signal
import sys
from pathlib import Path

PROGRAM = Path(__file__).parent / "bin" / "undula"


def environment() -> dict[str, str]:
    """Tells the program where its configs are, and which Python draws its figures."""
    ours = {"UNDULA_HOME": str(Path(__file__).parent / "share"), "UNDULA_PYTHON": sys.executable}
    return ours | dict(os.environ)


def main() -> None:
    # Python ignores these, and the program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execve(PROGRAM, [str(PROGRAM), *sys.argv[1:]], environment())
