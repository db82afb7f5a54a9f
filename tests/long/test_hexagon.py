"""The corpus's 8-bit convolutional models on the emulated DSP."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from public_files import corpus

import trivet

COMMAND = Path(trivet.__file__).parent / "bin" / "trivet"
# Every multiplication of these is in an HVX micro-kernel.
HVX_KERNELS = ("IntegerConvolution", "IntegerDepthwise")
MODELS = [
    "mlperf-tiny/kws_ref_model.tflite",
    "mlperf-tiny/pretrainedResnet_quant.tflite",
    "mlperf-tiny/vww_96_int8.tflite",
    "tflite-micro/person_detect.tflite",
    "coral/mobilenet_v2_1.0_224_quant.tflite",
    "coral/tf2_mobilenet_v2_1.0_224_ptq.tflite",
    "coral/deeplabv3_mnv2_dm05_pascal_quant.tflite",
    "arm-ml-zoo/ssd_mobilenet_v3_int8.tflite",
    "onnx-models/shufflenet-v2-12-int8.onnx",
]


@pytest.fixture(params=MODELS)
def model(request):
    return corpus(request.param)


def test_gives_the_cpus_bytes(model):
    program = trivet.compile(model, backends=["hexagon", "cpu"])
    [info] = program.inputs
    noise = np.random.default_rng(0).integers(0, 256, [size or 1 for size in info.shape])
    inputs = {info.name: (noise / 64 - 2 if info.dtype.kind == "f" else noise).astype(info.dtype)}
    expected = trivet.Executor(trivet.compile(model)).run(inputs)
    for name, found in trivet.Executor(program, threads=3).run(inputs).items():
        assert np.array_equal(found, expected[name])


def test_multiplies_in_hvx_kernels(model):
    arguments = ["profile", model, "--backends", "hexagon,cpu", "--runs", "1", "--json"]
    commands = json.loads(subprocess.check_output([COMMAND, *arguments]))["commands"]
    in_hvx = [c for c in commands if c["backend"] == "hexagon" and c["kernel"] in HVX_KERNELS]
    assert "reference" not in {c["backend"] for c in commands}
    assert sum(c["operations"] for c in in_hvx) > 0.9 * sum(c["operations"] for c in commands)
