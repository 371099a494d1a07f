import os
import subprocess
import sys
from pathlib import Path

from places import ROOT

HERE = Path(__file__).parent


def test_gpu_arrays_on_the_cpu_layer():
    """Leaves out the test of the order of streams, which that layer cannot get wrong."""
    folders = os.pathsep.join([str(HERE / "emulated"), str(ROOT / "tests/support"), os.environ["PYTHONPATH"]])
    environment = os.environ | {"PYTHONPATH": folders, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-p",
        "cupy",
        HERE / "test_gpu_arrays.py",
        "-k",
        "cupy and not comes_first",
    ]
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "skipped" not in result.stdout
