"""Files that earlier releases wrote open in this one. They are never made again."""

from pathlib import Path

import numpy as np
import pytest
from trivet_files import File

import trivet

FILES = sorted(Path(__file__).with_name("golden").glob("*.trivet"))
pytestmark = pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)


@pytest.mark.parametrize("cap", ["", "avx2", "plain"])
def test_gives_the_peers_answers(path, cap, monkeypatch):
    monkeypatch.setenv("TRIVET_ISA", cap)
    name, _, precision = path.stem.split(".")
    program = trivet.load(path, check_weights=True)
    executor = trivet.Executor(program)
    for cache in program.states if name == "language" else []:
        executor.resize_state(cache.name, [1, *cache.shape[1:]])
    with np.load(path.with_name(f"{name}.npz")) as arrays:
        outputs = executor.run({x.name: arrays[x.name] for x in program.inputs})
        assert len(outputs) == len(arrays) - len(program.inputs)
        for key, found in outputs.items():
            # llama.cpp rounds the activations of a language model at other places.
            share = 0.15 if name == "language" else 1e-4 if precision == "full" else 2e-2
            margin = share * np.abs(arrays[key]).max() if found.dtype.kind == "f" else 0
            np.testing.assert_allclose(found, arrays[key], rtol=0, atol=margin, strict=True)


def test_a_key_still_means_the_same_bytes(path):
    """Otherwise today's kernels would misread the old form. This covers every processor's."""
    _, target, precision = path.stem.split(".")
    old = File.read(path.read_bytes()).forms()
    there = {"backends": ["opencl", "cpu"], "target": "plain"}
    options = there if target == "opencl" else {"target": target}
    new = File.read(trivet.compile(path, precision=precision, **options).to_bytes()).forms()
    assert [key for key in old.keys() & new.keys() if old[key] != new[key]] == []
