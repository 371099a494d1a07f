"""The folders of the tree depend on each other one way, at the top and among the folders inside any one."""

import re
from collections import defaultdict
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest
from places import ROOT

SUFFIXES = (".h", ".c", ".hpp", ".cpp", ".hip")


def includes_of(root):
    """Yields each file of the product with each of the project's files that it includes."""
    tops = [top for top in root.iterdir() if top.is_dir() and not re.match(r"\.|build|tests$|results$", top.name)]
    for source in (path for top in tops for path in top.rglob("*") if path.suffix in SUFFIXES):
        for name in re.findall(r'^#include "([^"]+)"', source.read_text(), re.MULTILINE):
            for included in (root / name, root / "include" / name):
                if included.exists():
                    yield source.relative_to(root), included.relative_to(root)


def folder_graph(root):
    """Maps each folder to the sibling folders that it includes from.

    A folder's own files have no sibling, and may both use its subfolders and serve them. In experiments/ they count as
    one more sibling, so that nothing there includes upward.
    """
    graph = defaultdict(set)
    for source, included in includes_of(root):
        folders = [
            path.parent / "top" if path.parent.name == "experiments" else path.parent for path in (source, included)
        ]
        for depth, (ours, theirs) in enumerate(zip(folders[0].parts, folders[1].parts, strict=False)):
            if ours != theirs:
                graph[Path(*folders[0].parts[: depth + 1])].add(Path(*folders[1].parts[: depth + 1]))
                break
    return graph


def test_no_folders_include_each_other_in_a_circle():
    graph = folder_graph(ROOT)
    assert Path("core") in graph[Path("api")]
    assert Path("experiments/sweep") in graph[Path("experiments/runner")]
    TopologicalSorter(graph).prepare()


def test_the_product_includes_nothing_from_the_tests():
    assert [source for source, included in includes_of(ROOT) if included.parts[0] == "tests"] == []


def test_a_circle_is_found(tmp_path):
    for folder, other in [("a", "b"), ("b", "c"), ("c", "a")]:
        (tmp_path / "top" / folder).mkdir(parents=True)
        (tmp_path / "top" / folder / "file.hpp").write_text(f'#include "top/{other}/file.hpp"\n')
    with pytest.raises(CycleError):
        TopologicalSorter(folder_graph(tmp_path)).prepare()
