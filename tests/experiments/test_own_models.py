"""Simulations on a velocity model of the user's, with their own cell and source."""

from pathlib import Path

import numpy as np
import pytest

from analysis.results import load


def snapshot(run, keys):
    (row,) = run(f"data: {{{keys}}}\nsweep: {{codecs: fp8, repeats: 0, details: slices}}", "--threads", "1")
    return row, load(Path("results/study")).attachments_named("slice")[0].values


def layers(depths=64, columns=96):
    return np.repeat(np.where(np.arange(depths) < 20, 1500, 2500)[:, np.newaxis], columns, axis=1).astype("f4")


def test_every_way_to_store_a_model_gives_one_wavefield(run):
    np.save("down.npy", layers())
    np.save("kilometres.npy", layers().T.astype("f8") / 1000)
    layers().T.tofile("traces.f32")
    Path("model.rsf").write_text('n1=64 n2=96 data_format="native_float" in="traces.f32"\n')
    models = [
        "{file: down.npy, depth_axis: first}",
        "{file: kilometres.npy, depth_axis: last}",
        "{file: traces.f32, shape: 96x64, depth_axis: last}",
        "model.rsf",
    ]
    rows = [snapshot(run, f"snapshot: 300, model: {model}")[0] for model in models]
    assert [row["model"] for row in rows] == ["down", "kilometres", "traces", "model"]
    assert {(row["shape"], row["input_hash"]) for row in rows} == {("64x96", rows[0]["input_hash"])}


@pytest.mark.parametrize(("velocity", "cell", "frequency"), [(2000, 20, 8), (3000, 10, 30), (7000, 20, 20)])
def test_the_wave_travels_as_the_velocity_cell_and_frequency_say(run, velocity, cell, frequency):
    np.save("model.npy", np.full((200, 200), velocity, "f4"))
    keys = f"snapshot: 300, model: {{file: model.npy, depth_axis: first}}, cell: {cell}, frequency: {frequency}"
    row, field = snapshot(run, keys)
    # The wavelet peaks one and a half periods after its start. Under the source, the wave and its ghost lie
    # around the distance that it has travelled since.
    travelled = velocity * (300 * float(row["dt_ms"]) / 1000 - 1.5 / frequency)
    depth = cell * np.average(np.arange(200), weights=field[:, 104] ** 2)
    assert depth == pytest.approx(travelled, abs=0.25 * velocity / frequency)


def test_an_image_is_migrated_in_a_model_from_a_file(run):
    np.save("model.npy", layers())
    exact, coded = run(
        "kind: imaging\nsurvey: {model: {file: model.npy, depth_axis: first}, cell: 10, frequency: 16, steps: 700}\n"
        "sweep: {codec: ans, step: 0.0001}",
        "--threads",
        "1",
    )
    assert (exact["model"], exact["cell_m"], exact["frequency_hz"]) == ("model", "10", "16")
    assert float(exact["adjoint_mismatch"]) < 1e-3 and 0 < float(coded["relative_error"]) < 0.01
