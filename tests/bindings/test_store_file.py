import json
import os
import random
import resource
import signal
import struct
import subprocess
import sys
import time

import numpy as np
import pytest
import undula
from places import PROGRAM
from runs import fill, migrate, rms, run

SHAPE, HEADER = (33, 34, 35), 144
SNAPSHOTS = run(SHAPE, 8, speed=3)


@pytest.fixture
def path(tmp_path):
    fill(undula.Store(SHAPE, scale=0.03, path=tmp_path / "run.und"), SNAPSHOTS).close()
    return tmp_path / "run.und"


def record_offsets(data):
    offsets = [0]
    while offsets[-1] < len(data):
        offsets.append(offsets[-1] + HEADER + struct.unpack_from("<Q", data, offsets[-1] + 32)[0])
    return offsets


def test_appending_goes_on_as_if_the_store_had_stayed_open(path, tmp_path):
    fill(undula.Store(SHAPE, scale=0.03, path=tmp_path / "parts.und"), SNAPSHOTS[:5]).close()
    with undula.Store.open(tmp_path / "parts.und") as store:
        fill(store, SNAPSHOTS[5:])
    assert (tmp_path / "parts.und").read_bytes() == path.read_bytes()
    assert store.nbytes + HEADER == path.stat().st_size


def test_a_cut_file_opens_up_to_the_cut_and_takes_more(path):
    data = path.read_bytes()
    ends = record_offsets(data)[2:]
    for length in (HEADER, HEADER + 9, ends[2] - 1, ends[2], ends[2] + HEADER, ends[6] + HEADER + 40):
        path.write_bytes(data[:length])
        with undula.Store.open(path) as store:
            assert len(store) == sum(end <= length for end in ends)
            fill(store, SNAPSHOTS[len(store) :])
        assert path.read_bytes() == data


def test_damage_costs_only_the_snapshots_that_it_touches(path):
    data, whole = path.read_bytes(), list(undula.Store.open(path))
    starts = record_offsets(data)[1:]
    for begin, end, lost in [
        (0, 100, []),
        (starts[3] + 33, starts[3] + 34, [3]),
        (starts[4] - 5, starts[4] - 4, [3]),
        (starts[5] - 20, starts[6] + 20, [4, 5, 6]),
    ]:
        path.write_bytes(data[:begin] + bytes(byte ^ 0x10 for byte in data[begin:end]) + data[end:])
        store = undula.Store.open(path)
        assert len(store) == 8
        for index in reversed(range(8)):
            if index in lost:
                with pytest.raises(undula.StreamError, match=f"damaged.* snapshot {index}"):
                    store.read(index)
            else:
                np.testing.assert_array_equal(store[index], whole[index])


def test_one_writer_and_any_number_of_readers(path):
    writer, late = undula.Store.open(path), undula.Store.open(path)
    writer.append(SNAPSHOTS[1])
    writer.flush()
    for second in (lambda: undula.Store(SHAPE, scale=1, path=path), lambda: late.append(SNAPSHOTS[1])):
        with pytest.raises(OSError, match="another store is writing"):
            second()
    assert len(undula.Store.open(path)) == 9
    writer.close()
    with pytest.raises(OSError, match="open it again"):
        late.append(SNAPSHOTS[1])
    undula.Store(SHAPE, scale=1, path=path).close()
    assert len(undula.Store.open(path)) == 0
    assert rms(late[7] - SNAPSHOTS[7]) < 0.01


def test_the_program_reads_a_store_as_an_array_with_time_first(path, tmp_path):
    def program(*words):
        return subprocess.run([PROGRAM, *words], capture_output=True, text=True, check=False, cwd=tmp_path)

    whole = np.array(list(undula.Store.open(path)))
    known = json.loads(program("info", path, "--json").stdout)
    assert (known["shape"], known["scale"], known["stream_bytes"]) == ([8, *SHAPE], 0.03, path.stat().st_size)
    assert known["dtype"] == "f32"  # as for a stream, and as --dtype has it
    program("decompress", path, "whole.npy").check_returncode()
    np.testing.assert_array_equal(np.load(tmp_path / "whole.npy"), whole, strict=True)
    with pytest.raises(undula.StreamError, match="open it as a store"):
        undula.decompress(path.read_bytes())

    data = bytearray(path.read_bytes())
    data[record_offsets(data)[2]] ^= 1
    path.write_bytes(data)
    assert json.loads(program("info", path, "--json").stdout)["lost_snapshots"] == 1
    assert "lost snapshot 1" in program("decompress", path, "part.npy").stderr
    assert not (tmp_path / "part.npy").exists()
    program("decompress", path, "part.npy", "--window", "2:7,:,3:9,30:").check_returncode()
    np.testing.assert_array_equal(np.load(tmp_path / "part.npy"), whole[2:7, :, 3:9, 30:])


def test_other_files_are_left_alone(tmp_path):
    other = tmp_path / "model.bin"
    other.write_bytes(undula.compress(SNAPSHOTS[5], step=0.01))
    before = other.read_bytes()
    with pytest.raises(ValueError, match="is no store"):
        undula.Store(SHAPE, scale=1, path=other)
    with pytest.raises(undula.StreamError, match="not an Undula store"):
        undula.Store.open(other)
    with pytest.raises(FileNotFoundError):
        undula.Store.open(tmp_path / "missing.und")
    with pytest.raises(OSError, match="No such file"):
        undula.Store(SHAPE, scale=1, path=tmp_path / "missing" / "run.und")
    assert other.read_bytes() == before
    assert os.listdir(tmp_path) == ["model.bin"]


def test_a_full_disk_loses_nothing_and_appending_goes_on_once_there_is_room(path, tmp_path):
    full = tmp_path / "full.und"
    store = fill(undula.Store(SHAPE, scale=0.03, path=full), SNAPSHOTS[:4])
    store.flush()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (full.stat().st_size + 300, limits[1]))
    try:
        store.append(SNAPSHOTS[4])
        for action in (store.flush, lambda: store.append(SNAPSHOTS[5]), store.close):
            with pytest.raises(OSError, match=r"cannot write .*full\.und"):
                action()
        assert (len(store), len(undula.Store.open(full))) == (5, 4)
        assert rms(store[4] - SNAPSHOTS[4]) < 0.01
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    fill(store, SNAPSHOTS[5:]).close()
    assert full.read_bytes() == path.read_bytes()


def test_a_budget_bounds_the_file_too(tmp_path):
    snapshots, path = run(SHAPE, 40, speed=0.7), tmp_path / "run.und"
    image = migrate(fill(undula.Store(SHAPE, budget=60_000, count=40), snapshots))
    with undula.Store(SHAPE, budget=60_000, count=40, path=path) as store:
        for snapshot in snapshots:
            store.append(snapshot)
            assert path.stat().st_size < 2.25 * 60_000
        unflushed = undula.Store.open(path)
        assert rms(unflushed[20] - snapshots[20]) < 0.1 * rms(snapshots[20])
    assert 48_000 < path.stat().st_size <= 60_000
    assert migrate(undula.Store.open(path)).tobytes() == image.tobytes()
    assert os.listdir(tmp_path) == ["run.und"]


# Each writer is forked from one Python, which is much quicker than starting another.
WRITERS = """
import os, sys, numpy as np, undula
for _ in sys.stdin:
    if os.fork() == 0:
        store = undula.Store.open(sys.argv[1], threads=1)
        os.write(1, b"%d\\n" % os.getpid())
        while True:
            store.append(np.sin(np.arange(4096, dtype="f4") + len(store)).reshape(store.shape))
            if len(store) % 5 == 0:
                store.flush()
                os.write(1, b"%d\\n" % len(store))
    os.wait()
    os.write(1, b"ended\\n")
"""


@pytest.mark.parametrize("shape", [(16, 16, 16), (64, 64)])
def test_a_writer_that_is_killed_loses_nothing_that_was_flushed(shape, tmp_path):
    path, moments, flushed = tmp_path / "run.und", random.Random(1), 0
    undula.Store(shape, max_error=0.01, path=path).close()
    with subprocess.Popen(
        [sys.executable, "-c", WRITERS, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as writers:
        for _ in range(50):
            writers.stdin.write(b"start\n")
            writer = int(writers.stdout.readline())
            if moments.random() < 0.5:
                flushed = int(writers.stdout.readline())
            time.sleep(moments.uniform(0, 0.01))
            os.kill(writer, signal.SIGKILL)
            flushed = max([flushed, *map(int, iter(writers.stdout.readline, b"ended\n"))])
            assert len(undula.Store.open(path)) >= flushed
    assert flushed > 0
    for index, snapshot in enumerate(undula.Store.open(path)):
        assert np.abs(snapshot.ravel() - np.sin(np.arange(4096, dtype="f4") + index)).max() <= 0.01


LONG_RUN = """
import sys, numpy as np, undula
def resident(): return int(open("/proc/self/statm").read().split()[1]) * 4096
noise = np.random.default_rng(1).standard_normal((64, 64)).astype("f4")
with undula.Store(noise.shape, max_error=0, path=sys.argv[1], threads=1) as store:
    for index in range(10_000):
        store.append(noise)
        if index % 1000 == 999:
            store.flush()
            print(resident())
"""


def test_a_long_run_to_a_file_has_flat_memory(tmp_path):
    resident = [
        int(line) for line in subprocess.check_output([sys.executable, "-c", LONG_RUN, tmp_path / "run.und"]).split()
    ]
    assert (tmp_path / "run.und").stat().st_size > 160e6
    # What waits for the disk is at most the 16 MB between two flushes.
    assert max(resident) - resident[0] < 20e6
    (tmp_path / "run.und").unlink()
