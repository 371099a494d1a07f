"""Tables of throughput, in GB/s of raw data."""

from analysis.results import Row, group_by, number
from analysis.text import cube_or_shape

from ..cells import cell, percent, results, rounded
from .common import Table, cells_of, method_of, name_of

SPEEDS = ("encode_gbs", "decode_gbs")


def field_name(measured: Row) -> str:
    return f"{measured['data']}, {cube_or_shape(measured['shape'])}"


def flag_of(quality: str) -> str:
    return "--" + quality.replace("_", "-")


def quality_of(measured: Row) -> str:
    if measured["quality"] == "same_error":
        return f"`{flag_of(measured.get('by') or 'step')}`"
    return f"`{flag_of(measured['quality'])} {measured['value']}`"


def setting_of(measured: Row) -> str:
    if measured["codec"].startswith("bitcomp"):
        return ""
    words = [quality_of(measured), measured.get("transform", "").removeprefix("auto")]
    words.append(f"halo of {measured['halo']}" if number(measured, "halo") > 0 else "")
    words.append(f"{measured['finer']} times finer" if measured.get("finer") else "")
    words.append({"8": "64 KB of LDS", "32": "large LDS"}.get(measured.get("slab_planes", ""), ""))
    return ", ".join(filter(None, words))


def calls(rows: list[Row]) -> Table:
    table = [["Field", "Codec", "Setting", "Relative error", "Ratio", "Encode", "Decode"]]
    for measured in rows:
        labels = [field_name(measured), name_of(measured["codec"]), setting_of(measured)]
        table.append([*labels, percent(number(measured, "relative_error")), *cells_of(measured, "ratio", *SPEEDS)])
    return table


def gpu() -> Table:
    return calls(results("speed").select({}).rows)


def solver_calls() -> Table:
    return calls(results("speed_calls").select({"sweep": ["halo", "ragged", "targets", "noise"]}).rows)


def options() -> Table:
    return calls(results("speed_options").select({"sweep": ["rms pass", "transforms", "lds"]}).rows)


def large() -> Table:
    table = [["Field", "Codec", "Step", "Ratio", "Encode", "Decode", "Scratch over input"]]
    for measured in results("speed_large").select({}).rows:
        share = number(measured, "scratch_bytes") / number(measured, "raw_bytes")
        labels = [field_name(measured), method_of(measured), f"{number(measured, 'step'):.3g}"]
        table.append([*labels, *cells_of(measured, "ratio", *SPEEDS), f"{share:.3f}"])
    return table


def limit() -> Table:
    read = cell("speed_options", "encode_gbs_energy", "rms pass", "late", "octree", "by scale")
    write = cell("speed_options", "decode_gbs_coder", "fill", "ans")
    table = [["Snapshot", "Codec", "Encode, of one read", "Decode, of one write"]]
    for measured in results("speed").select({"sweep": "snapshots", "codec": ["octree", "ans", "bitcomp-sparse"]}).rows:
        shares = [number(measured, column) / most for column, most in zip(SPEEDS, (read, write), strict=True)]
        table.append([measured["data"], method_of(measured), *(f"{share:.0%}" for share in shares)])
    return table


def copies() -> Table:
    stages = [("early", "encode_us_pack"), ("raw", "encode_us_pack"), ("raw", "decode_us_fill")]
    table = [["Threads in a workgroup", "Look-up", "Pack, early snapshot", "Pack, raw blocks", "Copy out raw blocks"]]
    for variant, (first, *_) in group_by(results("speed_copy").select({}).rows, "variant").items():
        times = [rounded(cell("speed_copy", column, data, variant)) for data, column in stages]
        table.append([first["copy_threads"], "per wave" if first["copy_lookup"] == "1" else "per thread", *times])
    return table


def cpu() -> Table:
    table = [["Threads", "Codec", "Encode", "Over CvxCompress", "Decode", "Over CvxCompress"]]
    for threads, rows in group_by(results("speed_threads").select({}).rows, "threads").items():
        (peer,) = group_by(rows, "codec")["cvxcompress"]
        for measured in rows:
            table.append([threads, method_of(measured)])
            for column in SPEEDS:
                table[-1] += [*cells_of(measured, column), f"{number(measured, column) / number(peer, column):.1f}"]
    return table


def peer_speeds() -> Table:
    table = [["Codec", "Relative error", "Ratio", "Encode", "Decode"]]
    for measured in results("speed_peers").select({}).rows:
        error = percent(number(measured, "relative_error"))
        table.append([method_of(measured), error, *cells_of(measured, "ratio", *SPEEDS)])
    return table
