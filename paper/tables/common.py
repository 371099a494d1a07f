"""Cells that several tables have."""

from analysis.results import Row, number

from ..cells import rounded

Table = list[list[str]]

NAMES = {
    "bitcomp": "Bitcomp",
    "bitcomp-sparse": "Bitcomp, sparse",
    "binary16": "binary16",
    "cvxcompress": "CvxCompress",
    "fewer-steps": "Fewer steps",
    "sperr": "SPERR",
    "sperr-psnr": "SPERR",
    "store": "The store",
    "sz3": "SZ3",
    "zfp": "zfp",
}


def name_of(codec: str) -> str:
    return NAMES.get(codec, f"`{codec}`")


def method_of(row: Row) -> str:
    return name_of(row["codec"]) + (", lapped" if "lapped" in row.get("variant", "").split() else "")


def cells_of(row: Row, *columns: str) -> list[str]:
    return [rounded(number(row, column)) for column in columns]
