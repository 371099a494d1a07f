"""Tables of compressed sizes."""

from statistics import geometric_mean

from analysis.rates import relative_size
from analysis.results import group_by, number
from analysis.text import cube_or_shape

from ..cells import cell, results, rounded, row
from .common import Table, cells_of, name_of

FIELDS = {
    "Seismic": ["wave_early", "wave_late", "penobscot"],
    "Other": ["forge_das", "vorticity", "cesm_precipitation", "cesm_temperature"],
}
VARIANTS = {
    "dct": "`ans` at a step, DCT",
    "best": "`ans` at a step, `best`",
    "lapped": "`ans` at a step, lapped",
    "by snr dct": "`ans` under an SNR, DCT",
    "by snr best": "`ans` under an SNR, `best`",
    "by snr lapped": "`ans` under an SNR, lapped",
}


def gains() -> Table:
    table = [["At `octree`'s error", "Early: ratio", "Over `octree`", "Late: ratio", "Over `octree`"]]
    for name, labels in [("`octree`", ["octree"]), *((name, ["ans", key]) for key, name in VARIANTS.items())]:
        table.append([name])
        for data in ("early", "late"):
            ratio = cell("calibration", "ratio", data, *labels)
            table[-1] += [rounded(ratio), f"{ratio / cell('calibration', 'ratio', data, 'octree'):.2f}"]
    return table


def peer_over_ans(name: str, sweep: str, data: str, peer: str) -> float:
    """SPERR has two modes, and the smaller stream counts."""

    def fewest_bytes(*codecs: str) -> float:
        rows = results(name).select({"sweep": sweep, "data": data, "codec": codecs}).rows
        return min(number(measured, "stream_bytes") for measured in rows)

    return fewest_bytes(peer, f"{peer}-psnr") / fewest_bytes("ans")


def peers_in(sweep: str, heading: str, peers: list[str]) -> Table:
    table = [["Field", heading, "Ratio of `ans`", *map(name_of, peers)]]
    for group, fields in FIELDS.items():
        sizes = [[peer_over_ans("peers", sweep, data, peer) for peer in peers] for data in fields]
        for data, line in zip(fields, sizes, strict=True):
            ours = row("peers", sweep, data, "ans")
            table.append([f"`{data}`", ours["value"], *cells_of(ours, "ratio"), *(f"{size:.2f}" for size in line)])
        means = (f"**{geometric_mean(column):.2f}**" for column in zip(*sizes, strict=True))
        table.append([f"**{group}: geometric mean**", "", "", *means])
    return table


def peers_at_snr() -> Table:
    return peers_in("40 dB", "SNR (dB)", ["cvxcompress", "zfp", "sz3", "sperr"])


def peers_at_bound() -> Table:
    return peers_in("bound", "Bound", ["zfp", "sz3", "sperr"])


def planes() -> Table:
    peers = ["cvx", "zfp", "sz3", "sperr"]
    table = [["Grid", "Time step", "Ratio of `ans`", *map(name_of, peers)]]
    for ours in results("planes").select({"sweep": "40 dB", "codec": "ans"}).rows:
        sizes = (f"{peer_over_ans('planes', '40 dB', ours['data'], peer):.2f}" for peer in peers)
        table.append([cube_or_shape(ours["shape"]), ours["time_step"], *cells_of(ours, "ratio"), *sizes])
    return table


def frequencies() -> Table:
    table = [["Snapshot", "`octree`", "`ans`, DCT", "`ans`, lapped"]]
    for data in group_by(results("frequency").select({}).rows, "data"):
        ratios = (cell("frequency", "ratio", data, "40", label) for label in ("octree", "dct", "lapped"))
        table.append([data, *map(rounded, ratios)])
    return table


def rate_differences() -> Table:
    """Each field takes the transform whose curve is the better one as a whole."""
    codecs = ["cvxcompress", "zfp", "sz3", "sperr-psnr"]
    table = [["Field", "Transform", "`octree` or `quadtree`", *map(name_of, codecs)]]
    for data, rows in group_by(results("peers").select({"sweep": "curves"}).rows, "data").items():
        curves = group_by(rows, "codec")
        compared = [curves.get("octree") or curves["quadtree"], *(curves[codec] for codec in codecs)]
        ours = group_by(curves["ans"], "variant")
        transform = "lapped" if relative_size(ours["lapped"], ours["best"]) < 1 else "best"
        sizes = (f"{relative_size(curve, ours[transform]):.2f}" for curve in compared)
        table.append([f"`{data}`", f"`{transform}`", *sizes])
    return table


def scales() -> Table:
    table = [["`--scale`", "`octree`: SNR (dB)", "Ratio", "`ans`: SNR (dB)", "Ratio", "`ans`: largest error, in steps"]]
    for mulfac in group_by(results("wavefields").select({"sweep": "curves", "codec": "ans"}).rows, "value"):
        octree, ans = (row("wavefields", "curves", "late", codec, mulfac) for codec in ("octree", "ans"))
        measures = [*cells_of(octree, "snr_db", "ratio"), *cells_of(ans, "snr_db", "ratio")]
        table.append([f"{1 / float(mulfac):.3g}", *measures, rounded(number(ans, "max_error") / number(ans, "step"))])
    return table
