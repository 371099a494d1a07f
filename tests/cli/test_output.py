"""Output appears whole or not at all, and never replaces the input."""

import contextlib
import os
import resource
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest


def small_disk():
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))


def test_a_failed_write_keeps_the_older_file(undula, field):
    undula.stream("in.npy", "--step", 1e-3)
    undula.refuses(1, "cannot write", "compress", "in.npy", "stream.und", "--step", 1e-4, preexec_fn=small_disk)
    undula.refuses(1, "cannot write", "decompress", "stream.und", "in.npy", preexec_fn=small_disk)
    undula.refuses(1, "no/out.npy", "decompress", "stream.und", "no/out.npy")


def test_a_full_standard_output_is_an_error(undula, field):
    undula.stream("in.npy", "--step", 1)
    with Path("/dev/full").open("w") as full:
        assert subprocess.run([undula.path, "info", "stream.und"], stdout=full, check=False).returncode == 1


def test_the_input_is_never_the_output(undula, field):
    os.symlink("in.npy", "soft.und")
    os.link("in.npy", "hard.und")
    for output in ["in.npy", "./in.npy", "soft.und", "hard.und"]:
        undula.refuses(2, "same file", "compress", "in.npy", output, "--step", 1)
    undula.stream("in.npy", "--step", 1)
    undula.refuses(2, "same file", "decompress", "stream.und", "stream.und")


def test_swapped_arguments_destroy_nothing(undula, field):
    undula.stream("in.npy", "--step", 1)
    undula.refuses(2, "named like an array", "compress", "stream.und", "in.npy", "--step", 1)
    undula.refuses(2, "named like a stream", "decompress", "in.npy", "stream.und")


def test_a_glob_with_two_matches_destroys_nothing(undula, field):
    for name in ("shot1.f32", "shot2.f32"):
        field.tofile(name)
    options = "--shape", "20,35,45", "--step", 1
    undula.refuses(2, "is no stream", "compress", "shot1.f32", "shot2.f32", *options)
    Path("empty").touch()
    Path("old.und").write_text("A file that is named like a stream may be replaced.")
    for output in ("empty", "empty", "old.und"):  # The second time, `empty` holds a stream.
        undula("compress", "shot1.f32", output, *options)
    undula.refuses(2, "holds a stream", "decompress", "old.und", "empty")


@pytest.mark.parametrize(("name", "cause"), [("out.H5", "format"), ("out.npy.gz", "format"), ("-", "standard output")])
def test_a_name_that_promises_something_else_is_refused(undula, field, name, cause):
    undula.stream("in.npy", "--step", 1)
    undula.refuses(2, cause, "decompress", "stream.und", name)
    undula.refuses(2, cause, "compress", "in.npy", name, "--step", 1)


def test_links_modes_and_pipes_stay_what_they_are(undula, field):
    Path("real.und").touch(mode=0o600)
    os.symlink("real.und", "stream.und")
    assert undula.stream("in.npy", "--step", 1) == Path("real.und").read_bytes()
    assert Path("stream.und").is_symlink()
    assert Path("real.und").stat().st_mode & 0o777 == 0o600
    os.mkfifo("pipe")
    undula.refuses(1, "regular file", "decompress", "stream.und", "pipe")
    undula.refuses(1, "regular file", "info", "pipe")


def has_begun_output(process):
    with contextlib.suppress(OSError):
        return any(str(Path.cwd() / "out") in os.readlink(fd) for fd in Path(f"/proc/{process.pid}/fd").iterdir())
    return False


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupt_leaves_nothing(undula, stop):
    with Path("zeros.f32").open("wb") as sparse:
        sparse.truncate(4 * 2048**3)
    Path("out").mkdir()
    command = [undula.path, "compress", "zeros.f32", "out/a.und", "--shape", "2048,2048,2048", "--step", "1"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        while process.poll() is None and not has_begun_output(process):
            pass
        process.send_signal(stop)
    Path("zeros.f32").unlink()
    assert process.returncode == -stop
    assert os.listdir("out") == []


def test_a_file_past_the_slab_size_goes_through_scratch_and_back(undula, tmp_path):
    samples = np.zeros((130, 370, 360), ">f4", order="F")
    samples[::43, ::123, 3::89] = np.arange(1, 4 * 4 * 5 + 1).reshape(4, 4, 5)
    np.save("in.npy", samples)
    undula("compress", "in.npy", "a.und", "--max-error", 0, env={**os.environ, "TMPDIR": str(tmp_path)})
    undula("decompress", "a.und", "out.npy")
    assert np.array_equal(np.load("out.npy"), samples)
    assert sorted(os.listdir()) == ["a.und", "in.npy", "out.npy"]
    failed = undula.attempt("compress", "in.npy", "b.und", "--step", 1, env={**os.environ, "TMPDIR": "nowhere"})
    assert failed.returncode == 1
    assert "TMPDIR" in failed.stderr
