"""Verdicts, averages and figures from rows written by hand."""

import math

import pytest

from analysis.claims import judge
from analysis.figures import TYPES
from analysis.figures.ratio_speed import threads_apart
from analysis.rates import relative_size, total_ratio
from analysis.results import Results, ResultsError, Spec, load
from analysis.style import LOOKS


def row(**cells):
    usual = {"status": "ok", "data": "late", "backend": "gpu", "device": "NVIDIA H100", "shape": "8x8x8"}
    return usual | {column: str(cell) for column, cell in cells.items()}


def results_of(*rows):
    return Results({"name": "test", "config": {}}, list(rows), [])


TWO = results_of(
    row(codec="octree", ratio=60, hash="a"), row(codec="zline", ratio=25, hash="a"), row(codec="ans", hash="b")
)
CLAIM = {"number": "1", "text": "", "column": "ratio", "where": {"codec": "Octree"}, "tolerance": "0.1"}


@pytest.mark.parametrize(
    ("keys", "verdict"),
    [
        ({"published": "55"}, "reproduced"),
        ({"published": "50"}, "differs by +20.0%"),
        ({"published": ["80", "90"]}, "differs by -25.0%"),
        ({"published": ["2", "3"], "over": {"codec": "zline"}}, "reproduced"),
        ({"published": "60", "shape": "512x512x512"}, "not comparable (reduced size: 8x8x8)"),
        ({"published": "60", "basis": "calibration"}, "calibrated"),
        ({"published": "50", "basis": "calibration"}, "calibrated, but differs by +20.0%"),
        ({"published": "60", "basis": "calibrated_data"}, "reproduced on calibrated data"),
        ({"published": "60", "basis": "unpublished"}, "not comparable"),
        ({"published": "9", "basis": "unpublished"}, "not comparable"),
        ({"published": "60", "needs_amd": "true", "hardware": "MI300X"}, "needs AMD hardware"),
        ({"published": "60", "where": {"codec": "cvx"}}, "not measured"),
        ({"published": "60", "where": {"data": "late"}}, "not judged: 3 rows match"),
        ({"column": "hash", "equals": {"codec": "zline"}}, "reproduced"),
        ({"column": "hash", "equals": {"codec": ["zline", "ans"]}}, "differs"),
        ({"column": "hash", "equals": {"codec": ["zline", "cvx"]}}, "not measured"),
    ],
)
def test_verdicts(keys, verdict):
    assert judge(TWO, CLAIM | keys).verdict == verdict


def test_a_claim_that_is_not_comparable_still_shows_our_value():
    assert judge(TWO, CLAIM | {"published": "9", "basis": "unpublished"}).ours == "60"


def test_an_amd_claim_is_judged_on_its_own_hardware():
    results = results_of(row(codec="octree", raw_bytes=4e6, encode_us_transform=2, device="AMD Instinct MI300X"))
    claim = CLAIM | {"published": "2500", "column": "encode_gbs_transform", "needs_amd": "true", "hardware": "MI300X"}
    assert judge(results, claim).verdict == "differs by -20.0%"


def test_rates_are_averaged_where_curves_overlap():
    def curve(factor, snrs):
        return [row(snr_db=snr, stream_bytes=factor * math.exp(min(snr, 99) / 10)) for snr in snrs]

    assert relative_size(curve(3, [45, 25, 80, math.inf]), curve(2, [10, 30, 60])) == pytest.approx(1.5)
    assert math.isnan(relative_size(curve(3, [70, 80]), curve(2, [10, 60])))
    assert total_ratio([row(raw_bytes=100, stream_bytes=1), row(raw_bytes=100, stream_bytes=9)]) == 20


@pytest.mark.parametrize("name", TYPES)
def test_a_figure_without_rows_draws_nothing(name):
    assert list(TYPES[name][0].draw(results_of(), Spec(name))) == []


@pytest.mark.parametrize("width", [0, 3.3])
@pytest.mark.parametrize(
    "name",
    [
        "ablation",
        "bytes",
        "rate_difference",
        "rate_distortion",
        "ratio_over_time",
        "ratio_speed",
        "scaling",
        "stages",
        "throughput",
    ],
)
def test_a_figure_of_rows_labels_its_axes(name, width):
    columns = "snr_db ratio raw_bytes stream_bytes index_bytes time_step threads encode_gbs decode_gbs encode_us_code"
    rows = [row(codec=codec, **dict.fromkeys(columns.split(), size)) for codec in ("ans", "zfp") for size in (1, 2)]
    (figure,) = TYPES[name][0].draw(results_of(*rows), Spec(name, width=width))
    assert not width or figure.get_figwidth() == width
    assert all(axes.get_xlabel() for axes in figure.axes) and figure.axes[0].has_data()


def test_no_two_codecs_look_alike_in_grey():
    assert len({(marker, line) for _, marker, line in LOOKS.values()}) == len(LOOKS)


def test_the_lapped_transform_has_its_own_look_and_can_be_the_baseline():
    rows = [
        row(codec="ans", variant=variant, snr_db=snr, ratio=ratio, stream_bytes=1000 / ratio)
        for variant, ratio in [("", 10), ("lapped", 20)]
        for snr in (30, 40)
    ]
    (figure,) = TYPES["rate_distortion"][0].draw(results_of(*rows), Spec("rate_distortion"))
    assert [line.get_color() for line in figure.axes[0].lines] == [LOOKS["ans"][0], LOOKS["ans lapped"][0]]
    (figure,) = TYPES["rate_difference"][0].draw(results_of(*rows), Spec("rate_difference", baseline="ans lapped"))
    assert [bar.get_width() for bar in figure.axes[0].patches] == pytest.approx([1, 2])


def test_a_folder_without_results_is_named(tmp_path):
    with pytest.raises(ResultsError, match=tmp_path.name):
        load(tmp_path)


def test_speeds_name_their_threads_once_or_for_each_codec():
    ours, peer = row(codec="ans", variant="by scale 1 thread", threads=1), row(codec="zfp", threads=1)
    shared, title = threads_apart([ours, peer])
    assert ([one["variant"] for one in shared], title) == (["by scale", ""], ", 1 thread")
    unequal, title = threads_apart([row(codec="ans", threads=16), peer])
    assert ([one["variant"] for one in unequal], title) == (["16 threads", "1 thread"], "")
