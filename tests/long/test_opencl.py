"""Whole models on `opencl` match `cpu`."""

import numpy as np
import pytest
from public_files import corpus, corpus_names

import gpu
import trivet
from agreement import TOLERANCE, errors
from models import MODELS

# The others' inputs must have certain sizes or values, which bench/models.py knows.
PUBLIC = [name for name in corpus_names(".onnx", ".tflite") if not name.startswith("silero-vad/")]


@pytest.mark.parametrize(
    "name", ["resnet50", "mobilenet_v2", "mobilenet_v2_qdq", "yolox_nano", "minilm"]
)
def test_is_one_partition_and_matches(name):
    path = MODELS[name].get()
    program = trivet.compile(path, backends=["opencl", "cpu"])
    assert {(node.backend, node.partition) for node in program.placement} == {("opencl", 0)}
    there, here = trivet.Executor(program), trivet.Executor(trivet.compile(path))
    samples = [MODELS[name].sample(seed) for seed in (0, 1)]
    expected = [here.run(sample) for sample in samples]
    assert min(errors(*expected).values()) >= 100 * TOLERANCE, "a match would show nothing"
    for sample, wanted in zip(samples, expected, strict=True):
        worst = max(errors(there.run(sample), wanted).values())
        assert worst <= (0 if name.endswith("qdq") else TOLERANCE)


@pytest.mark.parametrize("model", PUBLIC)
def test_public_model_matches(model):
    inputs = gpu.from_file(corpus(model)).inputs
    program = trivet.compile(corpus(model), backends=["opencl", "cpu"])
    assert "opencl" in {node.backend for node in program.placement}
    found = trivet.Executor(program).run(inputs)
    for name, expected in trivet.Executor(trivet.compile(corpus(model))).run(inputs).items():
        is_float = np.issubdtype(expected.dtype, np.floating)
        # A float16 output cannot come nearer than one of its own steps.
        tolerance = max(TOLERANCE, np.finfo(expected.dtype).eps) if is_float else 0
        assert gpu.difference(found[name], expected) <= tolerance, name
