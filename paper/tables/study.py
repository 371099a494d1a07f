"""The claims, the imaging study, and what was run where."""

from analysis.results import group_by, number
from analysis.text import cube_or_shape

from ..cells import FOLDER, percent, results
from ..claims import verdicts
from .common import Table, cells_of, method_of


def claims() -> Table:
    table = [["#", "Claim", "Published", "On", "Ours", "Verdict"]]
    for claim in verdicts():
        table.append([claim.number, claim.text, claim.published, claim.published_on, claim.ours, claim.verdict])
    return table


def imaging() -> Table:
    table = [["Survey", "Stored as", "Total ratio", "Relative error", "Angle (degrees)", "Amplitude bias"]]
    for name in ("imaging_2d", "imaging_3d"):
        for best in sorted(results(name).select({"best": "yes"}).rows, key=lambda row: -number(row, "ratio")):
            ratio, angle = cells_of(best, "ratio")[0], f"{number(best, 'angle_degrees'):.2f}"
            error, bias = percent(number(best, "relative_error")), f"{number(best, 'amplitude_bias'):z.2%}"
            table.append([cube_or_shape(best["shape"]), method_of(best), ratio, error, angle, bias])
    return table


def seams() -> Table:
    table = [["Total ratio: DCT, lapped", "Filtered error: DCT", "Lapped", "Lapped over DCT"]]
    for pair in zip(
        *(results("imaging_seams").select({"variant": name}).rows for name in ("dct", "lapped")), strict=True
    ):
        dct, lapped = (number(row, "laplacian_error") for row in pair)
        ratios = ", ".join(cells_of(row, "ratio")[0] for row in pair)
        table.append([ratios, percent(dct), percent(lapped), f"{lapped / dct:.2f}"])
    return table


def surveys() -> Table:
    table = [["Config", "Stored as", "Total ratio", "Relative error", "After the Laplacian"]]
    for name in ("imaging_2d", "imaging_12hz", "imaging_overthrust"):
        rows = results(name).select({"best": "yes", "codec": ["ans", "quadtree", "cvx"]}).rows
        for best in sorted(rows, key=lambda row: -number(row, "ratio")):
            errors = (percent(number(best, column)) for column in ("relative_error", "laplacian_error"))
            table.append([f"`{name}`", method_of(best), *cells_of(best, "ratio"), *errors])
    return table


def validation() -> Table:
    table = [["Backend", "Device", "Cases", "With the oracle's bits"]]
    validated = results("validate")
    tried = [row for row in validated.rows if row["status"] in ("ok", "failed")]
    for backend, rows in group_by(tried, "backend").items():
        device = validated.record["gpu" if backend == "gpu" else "processor"]
        table.append([f"`{backend}`", device, str(len(rows)), str(sum(row["status"] == "ok" for row in rows))])
    return table


def runs() -> Table:
    folders: dict[tuple[str, ...], list[str]] = {}
    for folder in sorted((FOLDER / "results").iterdir()):
        record = results(folder.name).record
        machine = "; ".join(filter(None, [record["processor"], record.get("gpu")]))
        folders.setdefault((machine, record["compiler"], record["commit"]), []).append(f"`{folder.name}`")
    return [
        ["Results", "Machine", "Compilers", "Commit"],
        *([", ".join(names), *key] for key, names in folders.items()),
    ]
