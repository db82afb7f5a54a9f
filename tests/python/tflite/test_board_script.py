"""bench/board.py, as a user runs it."""

import os
import shutil
import subprocess
import sys

import pytest
from samples import COMMAND, save
from tflite_files import fed, one_node, weight, write
from tflite_runs import normal


@pytest.mark.usefixtures("_in_scratch_folder")
def test_gives_a_row_for_each_model_that_runs_and_names_the_others(pytestconfig):
    shutil.copy(pytestconfig.rootpath / "bench/board.py", ".")
    layer = one_node("FULLY_CONNECTED", [fed(normal(64, 256)), weight(normal(256, 256))])
    models = save(b"text", "bad.tflite"), save(write(layer), "a layer.tflite")
    result = subprocess.run(
        [sys.executable, "board.py", *models, "--threads", "1", "--rounds", "1"],
        env=os.environ | {"PATH": str(COMMAND.parent)},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    assert "bad.tflite" in result.stderr
    name, threads, *_, difference = result.stdout.splitlines()[-1].strip("| ").split(" | ")
    assert (name, threads) == ("a layer.tflite", "1")
    assert float(difference) < 1e-4
