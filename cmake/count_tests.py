"""Adds up the JUnit reports of CTest, GoogleTest and pytest in some folders, and says why tests were skipped."""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree


def cases(folder: Path) -> Iterator[ElementTree.Element]:
    """CTest's entry for a program counts only if the program left no report, or failed after writing it."""
    for report in sorted(folder.glob("*.xml")):
        for case in ElementTree.parse(report).iter("testcase"):
            own_report = folder / f"{case.get('name')}.xml"
            if report.name != "ctest.xml" or not own_report.exists():
                yield case
            elif failed(case) and not any(map(failed, ElementTree.parse(own_report).iter("testcase"))):
                yield case


def failed(case: ElementTree.Element) -> bool:
    return case.find("failure") is not None or case.find("error") is not None


def main() -> int:
    passed = 0
    failures: list[str] = []
    reasons: Counter[str] = Counter()
    for case in (case for folder in sys.argv[1:] for case in cases(Path(folder))):
        skipped = case.find("skipped")
        if failed(case):
            failures.append(f"{case.get('classname')}.{case.get('name')}")
        elif skipped is not None:
            reasons[re.sub(r"^\S+:\d+\s+", "", skipped.get("message", "")).strip()] += 1
        else:
            passed += 1
    for reason, count in reasons.most_common():
        print(f"skipped {count}: {reason}")
    for name in failures:
        print(f"FAILED {name}")
    print(f"{passed} passed, {len(failures)} failed, {reasons.total()} skipped")
    return 1 if failures or passed == 0 else 0


if __name__ == "__main__":
    sys.exit(main())
