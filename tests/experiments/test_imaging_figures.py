"""The figures of the imaging study and of the cost of snapshots."""

from pathlib import Path

import pytest

STUDY = """
kind: imaging
survey: {model: layered, shape: 64x96, steps: 600}
sweep: [{codec: ans, step: [0.0001, 0.01]}, {codec: fewer-steps, every: 40}]
figures: [gradient_error, gradient_images]
"""


def test_the_filtered_image_has_a_figure_and_may_carry_the_tolerance(run):
    keys = ["figures=laplacian_images", "tolerance_of=laplacian_error", "tolerance=0.05", "refinements=0"]
    rows = run(STUDY, "--threads", "1", *(f"--set={key}" for key in keys), report=True)
    coded = [row for row in rows if row["codec"] == "ans"]
    assert all(float(row["laplacian_error"]) > float(row["relative_error"]) for row in coded)
    assert [row["best"] == "yes" for row in coded] == [float(row["laplacian_error"]) <= 0.05 for row in coded]
    assert Path("results/study/figures/study-laplacian_images-1.png").exists()


def test_the_lapped_transform_spares_the_filtered_image_at_an_equal_ratio(run):
    ladders = ", ".join(f"{{codec: ans, transform: {name}, ratio: 20}}" for name in ("dct", "lapped"))
    _, dct, lapped = run(STUDY, "--threads", "1", "--set", f"sweep=[{ladders}]")
    assert float(lapped["ratio"]) == pytest.approx(float(dct["ratio"]), rel=0.03) and float(dct["ratio"]) >= 20
    assert float(lapped["laplacian_error"]) < float(dct["laplacian_error"])


def test_differences_are_shown_at_the_stated_gain_for_codecs_within_the_tolerance(run):
    run(STUDY, "--threads", "1", report=True)
    from analysis.figures import gradient_images
    from analysis.results import Spec, load

    assert len(list(Path("results/study/figures").glob("*.png"))) == 2
    (figure,) = gradient_images.draw(load(Path("results/study")), Spec("gradient_images"))
    exact, _, decoded, difference = (axes.images[0] for axes in figure.axes)
    assert "difference \u00d7 50" in difference.axes.get_title()
    assert difference.get_clim() == exact.get_clim()
    gained = 50 * (decoded.get_array() - exact.get_array()).data
    assert gained.any()
    assert difference.get_array().data == pytest.approx(gained, rel=1e-6, abs=1e-9 * abs(gained).max())


@pytest.mark.usefixtures("run")
def test_a_bar_is_the_added_time_in_percent():
    from analysis.figures import snapshot_cost
    from analysis.results import Results, Spec

    alone = {"status": "ok", "codec": "none", "shape": "8x8", "device": "a GPU", "step_ms": "2", "overhead": "0"}
    saving = alone | {"codec": "ans", "every": "4", "ratio": "100"}
    rows = [alone, saving | {"streams": "1", "overhead": "0.25"}, saving | {"streams": "2", "overhead": "0.125"}]
    (figure,) = snapshot_cost.draw(Results({}, rows, []), Spec("snapshot_cost"))
    (axes,) = figure.axes
    assert [bar.get_width() for bar in axes.patches] == [25, 12.5]
    assert [label.get_text() for label in axes.get_yticklabels()] == ["ans, one stream", "ans, two streams"]
