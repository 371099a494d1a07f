"""An experiment's sweep in parts, each a run of the program on a worker."""

import importlib
import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ._program import PROGRAM, environment

_PARTS_PER_WORKER = 2


def _run_part(config: str, settings: list[str]) -> dict[str, bytes]:
    """The result files by name. They travel back as values, so workers need share no folder with the client."""
    with tempfile.TemporaryDirectory(prefix="undula-") as folder:
        command = [str(PROGRAM), "run", config, "--out", folder]
        command += [word for setting in settings for word in ("--set", setting)]
        done = subprocess.run(command, env=environment(), capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"undula run ended with status {done.returncode}: {done.stderr.strip()}")
        files = [path for path in Path(folder).glob("*/*") if path.is_file()]
        return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def _unpack(files: Mapping[str, bytes], folder: Path) -> Path:
    """Gives the experiment's folder."""
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    (experiment,) = folder.iterdir()
    return experiment


def _analysis(module: str) -> Any:
    return importlib.import_module(f"{__package__}.share.analysis.{module}")


def run_sweep(
    client: Any,
    config: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    parts: int | None = None,
    settings: Mapping[str, object] | None = None,
) -> Path:
    """Do what `undula run CONFIG --out OUT` does on a `distributed.Client`, and return the results' folder.

    `config` is the name of a packaged config, or a path that every worker can read. `settings` are the
    program's `--set`. A part whose worker dies runs again on another.
    """
    source = str(Path(config).resolve()) if Path(config).is_file() else os.fspath(config)
    count = _PARTS_PER_WORKER * max(len(client.nthreads()), 1) if parts is None else parts
    if count < 1:
        raise ValueError(f"parts must be at least 1, not {count}")
    common = [f"{key}={value}" for key, value in (settings or {}).items()]
    futures = [
        client.submit(_run_part, source, [*common, f"part={number + 1}/{count}"], pure=False) for number in range(count)
    ]
    with tempfile.TemporaryDirectory(prefix="undula-") as scratch:
        folders = [_unpack(files, Path(scratch, str(number))) for number, files in enumerate(client.gather(futures))]
        experiment = Path(out) / folders[0].name
        _analysis("merge").merge(folders, experiment)
    _analysis("report").write_report([experiment], experiment / "report.html")
    return experiment
