"""undula.Plan on the host, complex samples, other libraries' arrays, and the process around a call."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import undula
from undula._quality import Settings


def test_a_plan_gives_what_the_functions_give(field):
    plan = undula.Plan(field.shape, field.dtype, scale=0.05)
    room = np.zeros(plan.max_stream_bytes, np.uint8)
    for array in (field, field[::-1]):
        stream = undula.compress(array, scale=0.05)
        assert plan.compress(array) == stream
        assert plan.compress(array, out=room) is room
        assert room[: plan.wait()].tobytes() == stream
        np.testing.assert_array_equal(plan.decompress(room), undula.decompress(stream), strict=True)
        np.testing.assert_array_equal(plan.decompress(stream, np.s_[3, 4:9]), undula.decompress(stream)[3, 4:9])
    for kind, words, mistake in [
        (ValueError, "69x40x45 float32, but the plan is for 70x40x45", lambda: plan.compress(field[1:])),
        (ValueError, "the stream needs", lambda: plan.compress(field, out=bytearray(100))),
        (TypeError, "uint8", lambda: plan.compress(field, out=field.copy())),
        (ValueError, "the stream holds", lambda: plan.decompress(undula.compress(field[1:], step=1))),
    ]:
        with pytest.raises(kind, match=words):
            mistake()


@pytest.mark.parametrize("dtype", ["complex64", "complex128", ">c8"])
def test_complex_samples(field, dtype):
    array = (field + 1j * field[:, ::-1]).astype(dtype).swapaxes(0, 2)
    stream = undula.compress(array, max_error=1e-3)
    back, known = undula.decompress(stream), undula.info(stream)
    assert (known.shape, known.dtype) == (back.shape, back.dtype) == (array.shape, array.dtype.newbyteorder("="))
    assert known.max_error == pytest.approx(1e-3)
    assert 5e-4 < np.abs(back - array).max() <= 1e-3
    np.testing.assert_array_equal(undula.decompress(stream, np.s_[3, :, 5:9]), back[3, :, 5:9])
    np.testing.assert_array_equal(undula.decompress(stream, out=np.empty_like(array)), back)
    parts_first = undula.compress(np.stack([array.real, array.imag]), snr=40)
    assert len(undula.compress(array, snr=40)) <= 1.01 * len(parts_first)
    with pytest.raises(ValueError, match="complex"):
        undula.compress(array, step=1, codec="cvx")


def test_a_ratio(field):
    assert 0.97 * field.nbytes / 30 <= len(undula.compress(field, ratio=30)) <= field.nbytes / 30
    with pytest.raises(ValueError, match="even an empty stream"):
        undula.compress(field, ratio=1e6)


def test_none_takes_the_default_and_any_integer_will_do(field):
    stream = undula.compress(field, step=0.1, threads=None, codec=None, backend=None, transform=None, block_rank=None)
    assert stream == undula.compress(field, step=0.1, threads=np.int64(1))
    assert undula.decompress(stream, threads=None, backend=None).shape == field.shape
    assert (
        json.dumps(Settings(step=np.float32(2), block_rank=np.int64(2)).to_json()) == '{"step": 2.0, "block_rank": 2}'
    )
    with pytest.raises(TypeError, match="threads must be a whole number"):
        undula.compress(field, step=1, threads=1.5)
    with pytest.raises(TypeError, match="codec must be a name"):
        undula.compress(field, step=1, codec=7)


class OnlyDlpack:
    def __init__(self, array):
        self.array = array

    def __dlpack__(self, **keywords):
        return self.array.__dlpack__(**keywords)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class OldDlpack(OnlyDlpack):
    def __dlpack__(self, stream=None):
        return self.array.__dlpack__(stream=stream)


class Copying(OnlyDlpack):
    def __array__(self, dtype=None, copy=None):
        return self.array.copy()


@pytest.mark.parametrize("wrapper", [OnlyDlpack, OldDlpack, Copying])
def test_other_libraries_are_read_and_written_through_dlpack(field, wrapper):
    stream = undula.compress(wrapper(field), max_error=0)
    out = wrapper(np.zeros_like(field))
    assert undula.decompress(stream, out=out) is out
    np.testing.assert_array_equal(out.array, field)


def test_a_read_only_array_of_another_library_is_read_and_never_written(field):
    field.flags.writeable = False
    stream = undula.compress(OnlyDlpack(field), step=0.5)
    with pytest.raises(ValueError, match="read-only"):
        undula.decompress(stream, out=OnlyDlpack(field))


# A thread would take minutes over this array, which has 64 KB of its own.
ENDLESS = """
import threading, time, numpy as np, undula
noise = np.random.default_rng(1).standard_normal((128, 128)).astype("f4")
def work(planes): undula.compress(np.broadcast_to(noise, (planes, 128, 128)), snr=40, threads=1)
"""


def test_ctrl_c_ends_a_long_call():
    """The delay is counted in the child's processor time, so that a busy machine does not add to it."""
    # A shell's background job starts with the signal ignored, and Python then installs no handler.
    handler = "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
    code = ENDLESS + handler + "print(flush=True)\ntry: work(10**6)\nfinally: print(time.process_time())"
    with subprocess.Popen(
        [sys.executable, "-c", code], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as child:
        child.stdout.readline()
        time.sleep(0.3)
        ticks = Path(f"/proc/{child.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        child.send_signal(signal.SIGINT)
        try:
            ended, complaint = child.communicate(timeout=60)
        finally:
            child.kill()
    assert "KeyboardInterrupt" in complaint
    assert float(ended) - sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK") < 1


def test_python_exits_cleanly_while_daemon_threads_compress():
    code = (
        ENDLESS
        + """
def again():
    while True: undula.compress(noise, step=0.1)
for target in (again, again, lambda: work(10**6)): threading.Thread(target=target, daemon=True).start()
time.sleep(0.3)
"""
    )
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stderr) == (0, "")
