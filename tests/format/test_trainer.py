import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(("trainer", "folder"), [("train_tables", "ans"), ("train_lapped_tables", "lapped")])
def test_the_trainer_gives_the_committed_tables(trainer, folder):
    printed = subprocess.run([sys.executable, ROOT / f"tools/{trainer}.py"], capture_output=True, text=True, check=True)
    assert printed.stdout == (ROOT / "core" / folder / "frequencies.hpp").read_text()
