"""Every command of docs/tutorial.md, on an installed copy of build/release."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import trivet

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build/release"


@pytest.mark.skipif(not (BUILD / "trivet-device-hexagon").exists(), reason="it needs that build")
def test_the_tutorial(tmp_path):
    prefix = tmp_path / "prefix"
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True)
    [packages] = prefix.rglob("pkgconfig")
    settings = {
        "REPOSITORY": str(ROOT),
        "PATH": f"{prefix / 'bin'}:{Path(sys.executable).parent}:{os.environ['PATH']}",
        "PKG_CONFIG_PATH": str(packages),
        "LD_LIBRARY_PATH": str(packages.parent),
    }
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    floats, declined, ratios, _, verdict, _, answer = (
        subprocess.check_output(
            ["sh", "-ec", block], cwd=tmp_path, env=os.environ | settings, text=True
        )
        for block in blocks
    )
    assert "T-shirt" in floats.splitlines()[0]
    assert "float-heavy" in declined
    assert " dB" in ratios
    assert re.search(r"IntegerConv +hexagon +0 ", verdict)
    assert answer.startswith("class 0,")
    placement = trivet.load(tmp_path / "dsp.trivet").placement
    assert {node.backend for node in placement if node.heavy} == {"hexagon"}
