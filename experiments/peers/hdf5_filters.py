"""Runs zfp, SZ3 and SPERR for the experiment runner, which carries this text inside it.

It says "ready", then answers each request with "BYTES SECONDS", or with a line that says why not:

    encode CODEC VALUE f32|f64 64x128x128    followed by the samples
    decode                                   the answer is followed by the samples

The array is one chunk of a file in memory, so the size is that of the filter's own stream.
"""

import io
import os
import sys
import time
from typing import Any, BinaryIO

try:
    import h5py
    import hdf5plugin
    import numpy as np
except ImportError:
    sys.exit(1)


def filter_for(codec: str, value: float, samples: "np.ndarray[Any, Any]") -> Any:
    if codec == "zfp":
        return hdf5plugin.Zfp(accuracy=value)
    if codec == "sz3":
        return hdf5plugin.SZ3(absolute=value)
    if samples.ndim not in (2, 3) or min(samples.shape) < 9:
        raise ValueError("it takes planes and volumes with sides of 9 or more")
    # Without `swap` the filter takes the slowest axis for the fastest, which scrambles all but cubes.
    if codec == "sperr":
        return hdf5plugin.Sperr(absolute=value, swap=True)
    # The value is the RMS error to aim for.
    psnr = 20 * np.log10((float(samples.max()) - float(samples.min())) / value)
    return hdf5plugin.Sperr(peak_signal_to_noise_ratio=psnr, swap=True)


def encode(words: list[str], requests: BinaryIO) -> tuple[h5py.Dataset, float]:
    codec, value, kind, shape = words
    samples = np.empty([int(side) for side in shape.split("x")], "<f4" if kind == "f32" else "<f8")
    samples.ravel()[:] = np.frombuffer(requests.read(samples.nbytes), samples.dtype)
    samples = samples.squeeze()
    if not np.isfinite(samples).all():
        raise ValueError("it takes finite samples only")
    options = filter_for(codec, float(value), samples)
    # Without a chunk cache, every write and read goes through the filter.
    file = h5py.File(io.BytesIO(), "w", rdcc_nbytes=0)
    dataset = file.create_dataset("field", samples.shape, samples.dtype, chunks=samples.shape, **options)
    start = time.perf_counter()
    dataset[...] = samples
    seconds = time.perf_counter() - start
    if dataset.id.get_chunk_info(0).filter_mask:
        raise ValueError("the filter declined the array")
    return dataset, seconds


def serve(requests: BinaryIO, answers: BinaryIO) -> None:
    dataset: h5py.Dataset = None
    answers.write(b"ready\n")
    answers.flush()
    for line in requests:
        command, *words = line.decode().split()
        decoded = b""
        try:
            if command == "encode":
                dataset, seconds = encode(words, requests)
            else:
                start = time.perf_counter()
                samples = dataset[...]
                seconds = time.perf_counter() - start
                decoded = samples.tobytes()
            answer = f"{dataset.id.get_storage_size()} {seconds}"
        except (ValueError, OSError, RuntimeError) as error:
            answer = "cannot code this: " + " ".join(str(error).split())
        answers.write(answer.encode() + b"\n" + decoded)
        answers.flush()


if __name__ == "__main__":
    with os.fdopen(os.dup(1), "wb") as output:
        # The filters' own messages must not land among the answers.
        os.dup2(2, 1)
        serve(sys.stdin.buffer, output)
