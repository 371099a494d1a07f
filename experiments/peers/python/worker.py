"""Runs one peer for the experiment runner, which carries this text inside it. The arguments name the peer:

    file PATH                                 the user's file
    bundled HELPER PEER                       the texts of hdf5_filter.py and of a file that imports it
    commands ADAPTER FOLDER ENCODE DECODE     the text of commands.py, and what it takes

The worker says "ready", and then reads requests from its standard input:

    encode SETTING f32|f64 64x128x128         the samples follow
    decode                                    the samples follow the answer

An answer is the line "ok STREAM_BYTES SECONDS", or "absent", "unsupported" or "failed" with a reason.
"""

import contextlib
import functools
import os
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any, BinaryIO

# `python -c` looks for modules in the current folder first, where a file of the user's could hide a package.
sys.path[:] = [folder for folder in sys.path if folder]


def module_from(source: str | bytes, name: str, path: str) -> ModuleType:
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = path
    exec(compile(source, path, "exec"), module.__dict__)
    return module


@functools.cache
def load_peer() -> Any:
    match sys.argv[1:]:
        case ["file", name]:
            path = Path(name).resolve()
            # Its neighbours can be imported, but after the packages: a file zstd.py may import the package zstd.
            sys.path.append(str(path.parent))
            return module_from(path.read_bytes(), "undula_peer", str(path))
        case ["bundled", helper, peer]:
            module_from(helper, "hdf5_filter", "hdf5_filter.py")
            return module_from(peer, "undula_peer", "peer")
        case ["commands", adapter, *words]:
            return module_from(adapter, "undula_peer", "commands.py").Commands(*words)
    raise ValueError("the arguments name no peer")


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    result = function(*arguments)
    seconds = time.perf_counter() - start
    # Commands are timed without the writing and reading of their files.
    return result, load_peer().command_seconds if sys.argv[1] == "commands" else seconds


def refusal(error: Exception) -> str:
    """Returns the answer that stands for an exception."""
    if isinstance(error, ModuleNotFoundError):
        advice = "; it needs h5py and hdf5plugin" if sys.argv[1] == "bundled" else ""
        text = f"absent is not installed: {error}{advice}"
    elif isinstance(error, NotImplementedError):
        text = f"unsupported cannot code this: {error}"
    else:
        own_file = getattr(sys.modules.get("undula_peer"), "__file__", "") if sys.argv[1] == "file" else ""
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == own_file]
        place = f" at {Path(own_file).name}:{lines[-1]}" if lines else ""
        text = f"failed raised {type(error).__name__}{place}: {error}"
    return " ".join(text.split())[:1000]


class Session:
    """Holds the last stream, with the shape and the type that it must decode to."""

    def __init__(self, requests: BinaryIO) -> None:
        self.requests = requests
        self.stream = b""

    def encode(self, setting: str, kind: str, shape: str) -> tuple[float, bytes]:
        self.shape, self.dtype = tuple(map(int, shape.split("x"))), np.dtype("f4" if kind == "f32" else "f8")
        array = np.empty(self.shape, self.dtype)
        self.requests.readinto(array.reshape(-1).data)  # type: ignore[attr-defined]
        stream, seconds = timed(load_peer().encode, array, float(setting))
        if not isinstance(stream, bytes | bytearray | memoryview | np.ndarray):
            raise TypeError(f"encode must return bytes, not {type(stream).__name__}")
        self.stream = memoryview(stream).tobytes()  # type: ignore[arg-type]
        if not self.stream:
            raise ValueError("the stream is empty")
        return seconds, b""

    def decode(self) -> tuple[float, bytes]:
        decoded, seconds = timed(load_peer().decode, self.stream)
        array = np.asarray(decoded)
        if array.dtype.kind not in "fiu":
            raise TypeError(f"decode must return an array of real numbers, not {type(decoded).__name__}")
        sides = tuple(side for side in self.shape if side > 1)
        if array.squeeze().shape not in (sides, (np.prod(self.shape),)):
            raise ValueError(f"decode gave the shape {array.shape}, not {self.shape}")
        return seconds, array.astype(self.dtype, copy=False).tobytes()


def serve(requests: BinaryIO, answers: BinaryIO) -> None:
    session = Session(requests)
    answers.write(b"ready\n")
    answers.flush()
    for line in requests:
        command, *words = line.decode().split()
        try:
            seconds, samples = session.encode(*words) if command == "encode" else session.decode()
            answer = f"ok {len(session.stream)} {seconds}"
        except Exception as error:
            answer, samples = refusal(error), b""
        sys.stdout.flush()
        answers.write(answer.encode(errors="replace") + b"\n")
        answers.write(samples)
        answers.flush()


if __name__ == "__main__":
    try:
        import numpy as np
    except ImportError:
        sys.exit(1)
    with (
        contextlib.suppress(KeyboardInterrupt),
        os.fdopen(os.dup(0), "rb") as requests,
        os.fdopen(os.dup(1), "wb") as answers,
    ):
        # What the peer reads and prints must not mix with the requests and the answers.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        serve(requests, answers)
