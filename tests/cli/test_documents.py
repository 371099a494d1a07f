import os
import re
import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize("page", ["command-line.md", "cvxcompress.md"])
def test_the_examples_run(undula, field, page):
    Path("in.npy").rename("field.npy")
    text = (Path(__file__).parents[2] / "docs" / page).read_text()
    (example,) = re.findall(r"```sh\n(.*?)```", text, re.DOTALL)
    path = f"{Path(undula.path).parent}{os.pathsep}{os.environ['PATH']}"
    printed = subprocess.check_output(["sh", "-ec", example], env={**os.environ, "PATH": path}, text=True)
    assert "stream_bytes" in printed
