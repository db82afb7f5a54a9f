"""Trivet within other people's libraries. `scripts/test-long applications` installs them."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import libraries

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.mark.parametrize("library", libraries.LIBRARIES)
def test_a_library_answers_as_it_does_through_onnx_runtime(library):
    (ours, theirs), _ = libraries.compare(library, rounds=0)
    assert len(theirs[0]) >= 3
    assert ours[0] == theirs[0]
    assert ours[1] == pytest.approx(theirs[1], abs=libraries.SCORE_TOLERANCES[library])


def test_the_ray_example_classifies_a_folder(tmp_path):
    pictures, results = tmp_path / "pictures", tmp_path / "results"
    pictures.mkdir()
    for number in range(10):
        shutil.copy(EXAMPLES / "demo/t-shirt.png", pictures / f"{number}.png")
    Image.open(EXAMPLES / "demo/t-shirt.png").resize((90, 90)).save(pictures / "large.png")
    local = os.environ | {"RAY_ADDRESS": "local", "RAY_USAGE_STATS_ENABLED": "0"}
    script = EXAMPLES / "python/ray_batch.py"
    subprocess.run([sys.executable, script, pictures, results], env=local, check=True, timeout=300)
    lines = [line for file in results.iterdir() for line in file.read_text().splitlines()]
    classes = {Path(row["path"]).name: row["class"] for row in map(json.loads, lines)}
    assert classes == {path.name: 0 for path in pictures.iterdir()}
