"""A parity test compares two things only if the oracle shares no integer trick with the fast backends."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def included_from(path, seen):
    for name in re.findall(r'#include "([^"]+)"', path.read_text()):
        if name not in seen:
            seen.add(name)
            included_from(ROOT / name, seen)
    return seen


def test_the_oracle_includes_only_itself_and_the_plain_part_of_core():
    included = set()
    for source in (ROOT / "reference_cpu").rglob("*pp"):
        included_from(source, included)
    assert "core/ans/format.hpp" in included
    assert not [name for name in included if not re.match(r"reference_cpu/|core/(?!packed/)", name)]
