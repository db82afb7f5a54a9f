#!/usr/bin/env python3
"""Makes each kind of job ten times as large, and says how its time and memory grew.

Each job runs in a fresh process. Prints a Markdown table.
"""

import argparse
import multiprocessing
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

import language_models
import trivet
from compare import print_row
from first_run import memory
from models import MODELS

GROWTH = 10
THREADS = 2
WIDTH = 32
WARM_RUNS = 5
MIB = 2**20

Result = TypeVar("Result")
# The seconds of compiling, saving and loading, the first run and a warm one; then the peak in MiB.
Figures = list[float]


@dataclass(frozen=True)
class Job:
    model: Path
    shape: tuple[int, ...]  # of the only input
    threads: int = THREADS


class Network:
    """An ONNX graph in the making, from "x" [batch, width]."""

    def __init__(self, width: int = WIDTH) -> None:
        self.width = width
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[TensorProto] = []
        self.random = np.random.default_rng(0)

    def add(self, op: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(op, inputs, [f"n{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def constant(self, array: Any) -> str:
        self.weights.append(numpy_helper.from_array(np.asarray(array), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def weight(self, *shape: int) -> str:
        return self.constant(self.random.standard_normal(shape, np.float32) / self.width**0.5)

    def dense(self, x: str) -> str:
        product = self.add("MatMul", x, self.weight(self.width, self.width))
        return self.add("Tanh", self.add("Add", product, self.weight(self.width)))

    def save(self, result: str, folder: Path) -> Job:
        x = helper.make_tensor_value_info("x", TensorProto.FLOAT, ["batch", self.width])
        y = helper.make_tensor_value_info(result, TensorProto.FLOAT, None)
        graph = helper.make_graph(self.nodes, "network", [x], [y], self.weights)
        onnx.save(helper.make_model(graph), folder / "network.onnx")
        return Job(folder / "network.onnx", (8, self.width))


def deep(nodes: int, folder: Path) -> Job:
    network, x = Network(), "x"
    while len(network.nodes) < nodes:
        residual = network.add("Add", x, network.dense(x))
        x = network.add("LayerNormalization", residual, network.weight(WIDTH))
    return network.save(x, folder)


def wide(nodes: int, folder: Path) -> Job:
    network = Network()
    branches = [network.add("Softmax", network.dense("x")) for _ in range(nodes // 4)]
    return network.save(network.add("Concat", *branches, axis=1), folder)


def quantized(nodes: int, folder: Path) -> Job:
    network, x = Network(), "x"
    scheme = network.constant(np.float32(0.02)), network.constant(np.int8(0))
    while len(network.nodes) < nodes:
        levels = network.constant(network.random.integers(-9, 9, (WIDTH, WIDTH), np.int8))
        x = network.add("DequantizeLinear", network.add("QuantizeLinear", x, *scheme), *scheme)
        x = network.add("MatMul", x, network.add("DequantizeLinear", levels, *scheme))
    return network.save(x, folder)


def divided(nodes: int, folder: Path) -> Job:
    """`cpu` leaves float64 to `reference`."""
    network, x = Network(), "x"
    while len(network.nodes) < nodes:
        x = network.add("Cast", network.dense(x), to=TensorProto.DOUBLE)
        x = network.add("Cast", network.add("Softmax", x), to=TensorProto.FLOAT)
    return network.save(x, folder)


def heavy(millions: int, folder: Path) -> Job:
    network, x = Network(1000), "x"
    for _ in range(millions):
        x = network.dense(x)
    return network.save(x, folder)


def batch(sentences: int, _folder: Path) -> Job:
    return Job(MODELS["minilm"].get(), (sentences, 128))


def threads(count: int, _folder: Path) -> Job:
    return Job(MODELS["resnet50"].get(), (1, 3, 224, 224), count)


def prompt(tokens: int, _folder: Path) -> Job:
    return Job(language_models.get("smollm2", "F16"), (tokens,))


CASES: dict[str, tuple[str, int, Callable[[int, Path], Job]]] = {
    "deep": ("Nodes in a chain", 5000, deep),
    "wide": ("Nodes side by side", 5000, wide),
    "quantized": ("Nodes in QDQ form", 5000, quantized),
    "divided": ("Nodes on two backends in turn", 5000, divided),
    "weights": ("Millions of weights", 25, heavy),
    "batch": ("MiniLM's batch", 8, batch),
    "prompt": ("SmolLM2's prompt", 512, prompt),
    "threads": ("ResNet-50's threads", THREADS, threads),
}


def prepare(program: trivet.Program, job: Job) -> Callable[[], object]:
    if job.model.suffix == ".gguf":
        model = trivet.LanguageModel(program, job.shape[0], threads=job.threads)

        def read() -> object:
            model.rewind()
            return model.feed(range(job.shape[0]))

        return read
    executor = trivet.Executor(program, threads=job.threads)
    inputs = {info.name: np.ones(job.shape, info.dtype) for info in program.inputs}
    return lambda: executor.run(inputs)


def measure(job: Job, folder: Path) -> Figures:
    seconds: list[float] = []

    def timed(work: Callable[[], Result]) -> Result:
        began = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - began)
        return result

    def reload() -> trivet.Program:
        program.save(folder / "saved.trivet")
        return trivet.load(folder / "saved.trivet")

    before = memory("status", "VmRSS")
    program = timed(lambda: trivet.compile(job.model))
    program = timed(reload)
    run = prepare(program, job)
    for _ in range(1 + WARM_RUNS):
        timed(run)
    return [*seconds[:3], min(seconds[3:]), (memory("status", "VmHWM") - before) / MIB]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    print("Cells are the larger job's figure, and its multiple of the smaller's.\n")
    print_row("Job", "Compile, s", "Save and load, s", "First run, s", "Warm run, s", "Peak, MiB")
    print_row("---", *["--:"] * 5)
    for name in parser.parse_args().cases:
        title, size, make = CASES[name]
        figures: list[Figures] = []
        for each in (size, GROWTH * size):
            processes = multiprocessing.get_context("spawn")
            with tempfile.TemporaryDirectory() as folder, processes.Pool(1) as pool:
                figures.append(pool.apply(measure, (make(each, Path(folder)), Path(folder))))
        cells = (
            f"{large:.{0 if large >= 100 else 3}f} ({large / small:.1f}x)"
            for small, large in zip(*figures, strict=True)
        )
        print_row(f"{title}, {size:,} to {GROWTH * size:,}", *cells)


if __name__ == "__main__":
    main()
