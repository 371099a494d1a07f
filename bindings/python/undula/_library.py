"""Where the package keeps the C library and its headers, for solvers that generate or compile C."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def get_include() -> str:
    """The folder to give a compiler's -I, for <undula/undula.h>, <undula/store.h> and their C++ twins."""
    return str(_PACKAGE / "include")


def get_library() -> str:
    """The path of libundula.so, to link or to load. A program that links it needs its folder as a run path."""
    return str(_PACKAGE / "lib" / "libundula.so")
