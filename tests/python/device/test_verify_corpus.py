"""`verify` raises no alarm on the public models, whatever runs them."""

import pytest
from device_processes import needs_hexagon, random_inputs
from public_files import corpus
from test_device_corpus import MODELS, SHAPES

import trivet


def assert_healthy(name, **options):
    inputs = random_inputs(trivet.compile(corpus(name)), SHAPES.get(name))
    found = trivet.verify(corpus(name), inputs, **options)
    assert found.fault is None
    assert options.get("backends", ["cpu"])[0] in {each.backend for each in found.commands}


@pytest.mark.parametrize("model", MODELS or ["any"])
def test_on_the_cpu(model):
    assert_healthy(model)


@pytest.mark.parametrize(
    "options",
    [
        {"precision": "relaxed"},
        {"backends": ["device", "cpu"]},
        {"backends": ["opencl", "cpu"]},
    ],
    ids=["relaxed", "device", "opencl"],
)
@pytest.mark.parametrize("model", ["mlperf-tiny/pretrainedResnet.tflite", "dtln/model_1.onnx"])
def test_elsewhere(model, options):
    assert_healthy(model, **options)


@needs_hexagon
def test_on_hexagon():
    assert_healthy("mlperf-tiny/kws_ref_model.tflite", backends=["hexagon", "cpu"])


def test_a_language_model():
    assert trivet.verify(corpus("stories260K/stories260Ktok512.gguf")).fault is None
