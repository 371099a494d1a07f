import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_trainer_gives_the_committed_tables():
    printed = subprocess.run(
        [sys.executable, ROOT / "tools/train_tables.py"], capture_output=True, text=True, check=True
    )
    assert printed.stdout == (ROOT / "core/ans/frequencies.hpp").read_text()
