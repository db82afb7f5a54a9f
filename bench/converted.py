"""ncnn and MNN, which run a picture classifier once their own tools have converted it."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path

import numpy as np

from inputs import Tensors

PICTURE = (1, 3, 224, 224)


def output_name(model: Path) -> str:
    import onnx

    (output,) = onnx.load(model).graph.output
    return str(output.name)


@contextmanager
def printing_to_standard_error() -> Iterator[None]:
    """For native code that would write into the middle of a table."""
    output = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(output, 1)
        os.close(output)


def convert(command: list[str], folder: str) -> None:
    result = subprocess.run(command, cwd=folder, check=False, capture_output=True, text=True)
    if result.returncode != 0:
        raise RuntimeError(f"the converter failed: {result.stderr.strip()}")


def load_ncnn(model: Path, threads: int) -> Callable[[Tensors], Tensors]:
    import ncnn

    net = ncnn.Net()
    net.opt.num_threads = threads
    for rounding in ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_storage"):
        setattr(net.opt, f"use_{rounding}", False)
    with tempfile.TemporaryDirectory() as folder:
        shutil.copyfile(model, Path(folder, "model.onnx"))
        pnnx = str(metadata.distribution("pnnx").locate_file("pnnx/pnnx"))
        arguments = ["model.onnx", f"inputshape={list(PICTURE)}".replace(" ", ""), "fp16=0"]
        convert([pnnx, *arguments], folder)
        net.load_param(f"{folder}/model.ncnn.param")
        net.load_model(f"{folder}/model.ncnn.bin")
    name = output_name(model)

    def run(tensors: Tensors) -> Tensors:
        (pixels,) = tensors.values()
        with net.create_extractor() as extractor:
            extractor.input("in0", ncnn.Mat(pixels[0]))
            return {name: np.array(extractor.extract("out0")[1]).reshape(1, -1)}

    return run


@printing_to_standard_error()
def load_mnn(model: Path, threads: int) -> Callable[[Tensors], Tensors]:
    import MNN

    with tempfile.TemporaryDirectory() as folder:
        # The converter itself: the command around it reports its use over the network.
        program = "import sys, _tools; _tools.mnnconvert(sys.argv)"
        arguments = ["-f", "ONNX", "--modelFile", str(model.resolve()), "--MNNModel", "model.mnn"]
        convert([sys.executable, "-c", program, *arguments], folder)
        interpreter = MNN.Interpreter(f"{folder}/model.mnn")
    session = interpreter.createSession({"numThread": threads, "precision": "high"})
    source = interpreter.getSessionInput(session)
    interpreter.resizeTensor(source, PICTURE)
    interpreter.resizeSession(session)
    result = interpreter.getSessionOutput(session)
    name = output_name(model)

    def run(tensors: Tensors) -> Tensors:
        (pixels,) = tensors.values()
        source.copyFrom(
            MNN.Tensor(PICTURE, MNN.Halide_Type_Float, pixels, MNN.Tensor_DimensionType_Caffe)
        )
        interpreter.runSession(session)
        return {name: np.array(result.getNumpyData()).reshape(1, -1)}

    return run
