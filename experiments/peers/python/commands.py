"""Makes a peer of two command lines, which exchange raw samples and streams with it through files.

Each line is split into words before any name is put into it, and no shell sees it.
"""

import contextlib
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def filled(word: str, values: dict[str, str]) -> str:
    def value_of(match: re.Match[str]) -> str:
        if match[1] not in values:
            raise ValueError(f"this command has no {match[0]}; it may use {', '.join(values)}")
        return values[match[1]]

    return re.sub(r"\{(\w+)\}", value_of, word)


def written_file(folder: Path, given: Path, expected: Path) -> Path:
    """Some programs name their own output, after their input. It is then the one new file."""
    new = [expected] if expected.exists() else sorted(set(folder.iterdir()) - {given})
    if len(new) != 1:
        raise RuntimeError(f"the command must write one file, but wrote: {', '.join(f.name for f in new) or 'none'}")
    return new[0]


class Commands:
    def __init__(self, folder: str, encode: str, decode: str) -> None:
        self.folder = folder
        self.encode_words, self.decode_words = shlex.split(encode), shlex.split(decode)
        self.command_seconds = 0.0
        # The runner ends a call that takes too long with SIGTERM. As an exception, that passes through the clean-up.
        for number in (signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: sys.exit(1))

    def run(self, words: list[str], **paths: Path) -> None:
        words = [filled(word, self.values | {name: str(path) for name, path in paths.items()}) for word in words]
        with tempfile.TemporaryFile() as log:
            start = time.perf_counter()
            try:
                process = subprocess.Popen(words, cwd=self.folder, stdout=log, stderr=log, start_new_session=True)
            except FileNotFoundError as error:
                raise ModuleNotFoundError(f"there is no program {words[0]}") from error
            try:
                status = process.wait()
                self.command_seconds = time.perf_counter() - start
            finally:
                # If the wait is interrupted, nothing that the command started may run on.
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
            if status != 0:
                log.seek(0)
                ending = f"crashed: {signal.strsignal(-status)}" if status < 0 else f"ended with the status {status}"
                raise RuntimeError(f"{words[0]} {ending}. {log.read()[-500:].decode(errors='replace')}")

    def encode(self, array: NDArray[Any], setting: float) -> bytes:
        ny, nx = (1, *array.shape)[-2:]
        self.dtype, self.size = array.dtype, array.size
        self.values = {
            "setting": repr(setting).removesuffix(".0"),
            "dtype": f"f{8 * array.itemsize}",
            "nx": str(nx),
            "ny": str(ny),
            "nz": str(array.size // (nx * ny)),
        }
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            samples, stream = folder / f"input.{self.values['dtype']}", folder / "stream"
            array.tofile(samples)
            self.run(self.encode_words, input=samples, stream=stream)
            stream = written_file(folder, samples, stream)
            self.stream_name = stream.name
            return stream.read_bytes()

    def decode(self, stream: bytes) -> NDArray[Any]:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            given, output = folder / self.stream_name, folder / f"output.{self.values['dtype']}"
            given.write_bytes(stream)
            self.run(self.decode_words, stream=given, output=output)
            samples = written_file(folder, given, output).read_bytes()
        if len(samples) != self.size * self.dtype.itemsize:
            raise ValueError(f"the decoder wrote {len(samples)} bytes, not {self.size * self.dtype.itemsize}")
        return np.frombuffer(samples, self.dtype)
