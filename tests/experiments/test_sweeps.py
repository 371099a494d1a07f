"""What the rows say, against NumPy and the published tables."""

import csv
import subprocess
from pathlib import Path

import numpy as np
import pytest
from places import PROGRAM, data_path


def column(rows, name):
    return [float(row[name]) for row in rows]


def test_a_row_agrees_with_the_program_and_numpy(run, samples):
    config = "data: {file: field.npy, window: '1:,3:-2,5:'}\nsweep: {codecs: octree, mulfac: 8, details: bytes}"
    (row,) = run(config)
    window = samples[1:, 3:-2, 5:]
    np.save("window.npy", window)
    program = run.attempt(config).args[0]
    subprocess.run([program, "compress", "window.npy", "window.und", "--step", "0.125"], check=True)
    subprocess.run([program, "decompress", "window.und", "decoded.npy"], check=True)
    error = np.load("decoded.npy").astype("f8") - window
    size = Path("window.und").stat().st_size
    assert int(row["stream_bytes"]) == size
    assert sum(int(row[f"{part}_bytes"]) for part in ("index", "fixed", "significance", "value")) == size
    assert float(row["ratio"]) == pytest.approx(window.nbytes / size)
    assert float(row["relative_error"]) == pytest.approx(np.linalg.norm(error) / np.linalg.norm(window), rel=1e-5)
    assert float(row["max_error"]) == pytest.approx(np.abs(error).max())
    assert float(row["encode_gbs"]) == pytest.approx(window.nbytes / float(row["encode_ms"]) / 1e6, rel=1e-5)
    assert run.record()["input_hashes"] == {"field": row["input_hash"]}


def test_same_error_is_met_by_every_route(run, samples):
    routes = ", ".join(f"{{codec: octree, mulfac: 8, by: {by}}}" for by in ("step", "scale", "max_error", "snr"))
    octree, *others = run(
        "data: field.npy\nsweep:\n- {codecs: octree, mulfac: 8, repeats: 0}\n"
        f"- {{codecs: ans, transforms: dct, same_error: [{routes}], repeats: 0}}"
    )
    assert column(others, "relative_error") == pytest.approx([float(octree["relative_error"])] * 4, rel=0.03)
    assert float(others[0]["relative_error"]) == pytest.approx(float(octree["relative_error"]), rel=2e-3)


def test_a_codec_that_takes_no_snr_gets_the_step_that_reaches_it(run, samples):
    rows = run("data: field.npy\nsweep: {codecs: [octree, cvx], snr: [20, 45], repeats: 0}")
    assert [row["status"] for row in rows] == ["ok"] * 4
    assert column(rows, "snr_db") == pytest.approx([20.05, 45.05] * 2, abs=0.05)
    assert column(rows, "setting") == pytest.approx(column(rows, "step"), rel=1e-6)
    # Past what binary32 transforms reach, a step so fine that blocks are stored raw still does.
    (finest,) = run("data: field.npy\nsweep: {codecs: octree, snr: 160, repeats: 0}")
    assert float(finest["snr_db"]) >= 160


def test_a_ratio_is_reached_by_every_codec_that_can(run, samples):
    rows = run("data: field.npy\nsweep: {codecs: [ans, octree, cvx], ratio: 12, repeats: 0}")
    assert all(12 <= ratio < 12.4 for ratio in column(rows, "ratio"))
    (capped,) = run("data: field.npy\nsweep: {codecs: octree, ratio: 1e6, repeats: 0}")
    assert capped["status"] == "unsupported" and "the nearest is" in capped["note"]


def test_a_row_says_whether_its_stream_is_lapped_and_counts_all_its_bytes(run, samples):
    usual, lapped = run("data: field.npy\nsweep: {codecs: ans, step: 0.1, transforms: [auto, lapped], details: bytes}")
    assert [(row["variant"], row["lapped"]) for row in (usual, lapped)] == [("", "false"), ("lapped", "true")]
    subprocess.run([PROGRAM, "compress", "field.npy", "a.und", "--step", "0.1", "--transform", "lapped"], check=True)
    assert int(lapped["index_bytes"]) + int(lapped["coded_bytes"]) == Path("a.und").stat().st_size


def test_what_is_missing_or_cannot_be_done_is_reported_and_fails_nothing(run, samples, monkeypatch):
    monkeypatch.setenv("UNDULA_PYTHON", "./no-python")
    rows = run(
        "peers: {cvxcompress: missing.so}\ndata: [field.npy, {dataset: none.npy}]\n"
        "sweep: {codecs: [cvxcompress, zfp, quadtree, fp8], scale: 0.1, repeats: 0}"
    )
    assert [row["status"] for row in rows] == ["absent", "absent", "unsupported", "ok"] + ["absent"] * 4
    assert "missing.so" in rows[0]["note"] and "hdf5plugin" in rows[1]["note"] and "UNDULA_DATA" in rows[4]["note"]


def test_the_peers_need_the_bytes_that_their_own_programs_do(run):
    pytest.importorskip("hdf5plugin")
    table = data_path("fields/peers.csv")
    known = next(row for row in csv.DictReader(table.read_text().splitlines()) if row["field"] == "vorticity")
    rows = run(
        "data: {dataset: fields/vorticity.npy}\n"
        f"sweep: {{codecs: [zfp, sz3, sperr], max_error: {known['bound']}, repeats: 0}}"
    )
    assert column(rows, "stream_bytes") == pytest.approx(
        [int(known[f"{row['codec']}_bound"]) for row in rows], rel=0.01
    )
    assert max(column(rows, "max_error")) <= float(known["bound"]) * 1.001


def test_a_calibrated_snapshot_is_the_step_nearest_its_ratio_and_is_cached(run):
    config = "data: {snapshot: %s, shape: 64x64x64, model: layered}\nsweep: {codecs: zline, mulfac: 8, repeats: 0}"
    (early,) = run(config % "early")
    step = int(early["time_step"])
    neighbours = run(config % [step - 1, step, step + 1])
    assert np.argmin(np.abs(np.array(column(neighbours, "published_ratio")) - 36.8)) == 1
    assert neighbours[1]["input_hash"] == early["input_hash"] and float(early["rms"]) == pytest.approx(1)
    cached = {path: path.stat().st_mtime_ns for path in Path("results/.cache").iterdir()}
    assert run(config % "early") == [early]
    assert len(cached) == 8 and all(path.stat().st_mtime_ns == time for path, time in cached.items())
    for path in Path("results/.cache").glob("*.npy"):
        np.save(path, np.ones((64, 64, 64), "f4"))
    assert run(config % "early") == [early]


def test_an_unfinished_run_resumes_unless_its_input_changed(run, samples):
    config = "data: [field.npy, {file: field.npy, name: loud, amplitude: 9}]\nsweep: {codecs: ans, step: 0.1}"
    Path("results/study/results.csv").mkdir(parents=True)
    assert run.attempt(config).returncode == 1
    journal = Path("results/study/unfinished.jsonl").read_text()
    Path("results/study/results.csv").rmdir()
    Path("results/study/unfinished.jsonl").write_text(journal[:-20])
    assert "1 taken from an unfinished run" in run.attempt(config).stdout
    assert f'"encode_ms":"{run.rows()[0]["encode_ms"]}"' in journal and len(run.rows()) == 2
    assert not Path("results/study/unfinished.jsonl").exists()
    Path("results/study/unfinished.jsonl").write_text(journal)
    np.save("field.npy", samples[1:])
    assert "unfinished" not in run.attempt(config).stdout


def test_a_resumed_run_notices_a_new_binary_of_a_split_rsf_file(run, samples):
    samples.tofile("field.bin")
    Path("field.rsf").write_text('n1=44 n2=30 n3=18 data_format="native_float" in="field.bin"\n')
    config = "data: field.rsf\nsweep: {codecs: ans, step: 0.1, repeats: 0}"
    Path("results/study/results.csv").mkdir(parents=True)
    assert run.attempt(config).returncode == 1
    Path("results/study/results.csv").rmdir()
    journal = Path("results/study/unfinished.jsonl").read_text()
    assert "1 taken from an unfinished run" in run.attempt(config).stdout
    Path("results/study/unfinished.jsonl").write_text(journal)
    (2 * samples).tofile("field.bin")
    assert float(run(config)[0]["rms"]) == pytest.approx(2 * np.sqrt(np.mean(samples**2)))


def test_a_folder_takes_one_run_at_a_time(run, samples):
    """The first run's peer starts the second run, so the two are sure to overlap."""
    Path("elsewhere").mkdir()
    Path("elsewhere/study.yaml").write_text("data: ../field.npy\nsweep: {codecs: fp8}\nreport: false")
    Path("nested.py").write_text(
        "import subprocess, numpy\n"
        "def encode(array, setting):\n"
        "    with open('second.txt', 'w') as log:\n"
        f"        print(subprocess.call([{str(PROGRAM)!r}, 'run', 'elsewhere/study.yaml'], stderr=log), file=log)\n"
        "    return array.tobytes()\n"
        "def decode(stream): return numpy.frombuffer(stream, 'f4')\n"
    )
    config = "peers: {nested: {python: nested.py}}\ndata: field.npy\nsweep: {codecs: nested, step: 1, repeats: 0}"
    assert [(row["codec"], row["status"]) for row in run(config)] == [("nested", "ok")]
    message, status = Path("second.txt").read_text().splitlines()
    assert "another run is writing to results/study" in message and status == "1"


def test_a_halo_changes_where_the_samples_lie_and_not_the_result(run, samples):
    packed, *others, cast = run("data: field.npy\nsweep: {codecs: [ans, fp8], step: 0.1, halo: [0, 5, 20], repeats: 0}")
    assert [row["variant"] for row in [*others, cast]] == ["halo 5", "halo 20", ""]
    assert {(row["stream_bytes"], row["decoded_hash"]) for row in others} == {
        (packed["stream_bytes"], packed["decoded_hash"])
    }


def test_parts_with_different_inputs_are_not_merged(run, samples):
    from analysis.merge import merge
    from analysis.results import ResultsError

    config = "data: field.npy\nsweep: {codecs: ans, step: [0.1, 1], repeats: 0}"
    for part in (1, 2):
        np.save("field.npy", part * samples)
        assert run.attempt(config, "--out", f"part{part}", "--set", f"part={part}/2").returncode == 0
    with pytest.raises(ResultsError, match="'field' has other samples in part2"):
        merge([Path("part1/study"), Path("part2/study")], Path("merged"))
    assert not Path("merged").exists()


def test_parts_merge_into_the_whole(run, samples):
    from analysis.merge import merge
    from analysis.results import ResultsError

    config = "data: field.npy\nsweep: {codecs: [octree, fp8], step: [0.1, 1], repeats: 0}\nfigures: slices"
    whole, attachments = run(config), run.record()["exhibits"]
    for part in (1, 2):
        assert run.attempt(config, "--out", f"part{part}", "--set", f"part={part}/2").returncode == 0
    merge([Path("part2/study"), Path("part1/study")], Path("results/merged"))
    assert run.rows("merged") == whole and run.record("merged")["exhibits"] == attachments
    with pytest.raises(ResultsError, match="each part once"):
        merge([Path("part1/study")], Path("results/merged"))


def test_validation_passes_and_says_when_there_is_no_gpu(run):
    rows = run(None, "--set", "only.data=[thin, zeros]", name="validate")
    checked = [row for row in rows if row["status"] == "ok"]
    assert {row["stream"] for row in checked} == {row["decode"] for row in checked} == {"same"}
    assert run.record("validate")["gpu"] or "NOT VALIDATED" in rows[-1]["note"]


def test_a_selection_of_no_row_is_an_error_that_keeps_earlier_results(run, samples):
    rows = run("data: field.npy\nsweep: {codecs: ans, snr: 40, repeats: 0}\n")
    result = run.attempt(None, "--set", "only.data=feild")
    assert result.returncode == 2
    assert "no row has these values" in result.stderr
    assert run.rows() == rows
