"""Download the public data sets of datasets.json, and keep only what matches its SHA-256."""

from __future__ import annotations

import argparse
import hashlib
import json
import os
import sys
import tempfile
import urllib.request
from collections.abc import Sequence
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import Any

TIMEOUT_SECONDS = 30


class FetchError(Exception):
    """A data set could not be had; the message names the cause."""


@dataclass(frozen=True)
class Dataset:
    """One entry of the list."""

    file: str
    description: str
    url: str
    credit: str
    licence: str
    bytes: int
    sha256: str
    # A download that is not used as it is has a conversion, and the SHA-256 of the file that comes of it.
    conversion: dict[str, Any] | None = None
    converted_sha256: str = ""

    @property
    def file_sha256(self) -> str:
        """Return the SHA-256 of the file that is kept."""
        return self.converted_sha256 if self.conversion else self.sha256


def read_list(path: Path) -> dict[str, Dataset]:
    """Return the data sets of a list, by name."""
    try:
        entries = json.loads(path.read_text(encoding="utf-8"))
        datasets = {name: Dataset(**entry) for name, entry in entries.items()}
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise FetchError(f"cannot read the list {path}: {error}") from error
    for name, dataset in datasets.items():
        if Path(dataset.file).is_absolute() or ".." in Path(dataset.file).parts:
            raise FetchError(f"{name}: {dataset.file} is outside the data folder")
    return datasets


def default_folder() -> Path:
    """Return the folder that the solver searches after UNDULA_DATA."""
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "undula" / "data"


def download(dataset: Dataset) -> bytes:
    """Return the verified content of a data set."""
    try:
        with urllib.request.urlopen(dataset.url, timeout=TIMEOUT_SECONDS) as response:
            content: bytes = response.read(dataset.bytes + 1)
    except (OSError, ValueError, HTTPException) as error:
        raise FetchError(f"cannot download {dataset.url}: {error}") from error
    if len(content) != dataset.bytes:
        found = "more" if len(content) > dataset.bytes else len(content)
        raise FetchError(f"{dataset.url} should have {dataset.bytes} bytes, but has {found}")
    digest = hashlib.sha256(content).hexdigest()
    if digest != dataset.sha256:
        raise FetchError(f"{dataset.url} has the SHA-256 {digest}, not {dataset.sha256}")
    return content


def converted(content: bytes, dataset: Dataset) -> bytes:
    """Return the verified content of the file that is kept."""
    if not dataset.conversion:
        return content
    try:
        from conversions import npy_of

        content = npy_of(content, dataset.conversion)
    except (ImportError, ValueError, KeyError) as error:
        raise FetchError(f"cannot make {dataset.file}, which takes NumPy and h5py: {error}") from error
    if hashlib.sha256(content).hexdigest() != dataset.file_sha256:
        raise FetchError(f"the conversion to {dataset.file} does not match its SHA-256")
    return content


def fetch(dataset: Dataset, folder: Path) -> Path:
    """Make sure that the folder holds the data set. Its file appears whole or not at all."""
    target = folder / dataset.file
    if target.exists():
        if hashlib.sha256(target.read_bytes()).hexdigest() != dataset.file_sha256:
            raise FetchError(f"{target} does not match its SHA-256; move it away and fetch again")
        return target
    content = converted(download(dataset), dataset)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as staging:
        partial = Path(staging) / target.name
        partial.write_bytes(content)
        partial.replace(target)
    return target


def provide(dataset: Dataset, folder: Path | None) -> Path:
    """Return the path of the data set. Unless a folder is named, one under UNDULA_DATA needs no download."""
    own = Path(os.environ.get("UNDULA_DATA", ""), dataset.file)
    if folder is None and os.environ.get("UNDULA_DATA") and own.exists():
        return own
    return fetch(dataset, folder or default_folder())


def argument_parser() -> argparse.ArgumentParser:
    """Return the parser of the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="without any, list the data sets")
    parser.add_argument("--to", type=Path, help=f"default: {default_folder()}".replace("%", "%%"))
    parser.add_argument("--list", type=Path, default=Path(__file__).with_name("datasets.json"), help="another list")
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    parser = argument_parser()
    options = parser.parse_args(arguments)
    try:
        datasets = read_list(options.list)
    except FetchError as error:
        print(f"fetch: {error}", file=sys.stderr)
        return 1
    for name in options.names:
        if name not in datasets:
            parser.error(f"unknown data set '{name}'; the list has {', '.join(datasets)}")
    status = 0
    for name in options.names or datasets:
        dataset = datasets[name]
        try:
            subject = provide(dataset, options.to) if options.names else dataset.description
            print(f"{name}: {subject}\n  {dataset.credit}. Licence: {dataset.licence}.")
        except (FetchError, OSError) as error:
            print(f"fetch: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
