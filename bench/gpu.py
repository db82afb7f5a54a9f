#!/usr/bin/env python3
"""Checks and times the `opencl` backend on this machine's GPU, and prints a Markdown table.

It needs the `trivet` package, and fetches nothing: it makes its networks with random weights. Where
PyTorch is installed, that runs the float ones too, eagerly, on its own GPU if it has one. Any MODEL
files are also checked and timed. The exit status is 1 if an answer differs from `cpu`'s.
"""

import argparse
import importlib.util
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import NDArray

import trivet

TOLERANCES = {"full": 1e-4, "relaxed": 2e-2}
Floats = NDArray[np.float32]
Arrays = dict[str, NDArray[Any]]
Ceiling = float | None  # of a ReLU, if there is one


class Layers(Protocol):
    """What the networks are written in. Images are channels-last."""

    def conv(self, x: Any, w: Floats, stride: int, ceiling: Ceiling, residual: Any) -> Any: ...
    def max_pool(self, x: Any) -> Any: ...
    def mean(self, x: Any) -> Any: ...
    def linear(self, x: Any, w: Floats, gelu: bool) -> Any: ...
    def norm(self, x: Any, residual: Any) -> Any: ...
    def attend(self, q: Any, k: Any, v: Any, heads: int) -> Any: ...


class Network:
    """Draws each layer's weights once, however often it is run."""

    def __init__(self, layers: Layers) -> None:
        self.layers = layers
        self.drawn: list[Floats] = []
        self.used = 0

    def weights(self, *shape: int, gain: float = 1) -> Floats:
        if self.used == len(self.drawn):
            spread = gain / np.sqrt(np.prod(shape[1:]))
            normal = np.random.default_rng(self.used).standard_normal(shape, np.float32)
            self.drawn.append(normal * np.float32(spread))
        self.used += 1
        return self.drawn[self.used - 1]

    def conv(
        self,
        x: Any,
        outputs: int | None,
        size: int = 1,
        stride: int = 1,
        ceiling: Ceiling = np.inf,
        residual: Any = None,
    ) -> Any:
        """Depthwise without `outputs`."""
        shape = (outputs, x.shape[-1]) if outputs else (x.shape[-1], 1)
        gain = 0.5 if residual is not None else 1.4 if ceiling else 1
        w = self.weights(*shape, size, size, gain=gain)
        return self.layers.conv(x, w, stride, ceiling, residual)

    def linear(self, x: Any, outputs: int, gelu: bool = False) -> Any:
        return self.layers.linear(x, self.weights(outputs, x.shape[-1]), gelu)

    def resnet50(self, x: Any) -> Any:
        x = self.layers.max_pool(self.conv(x, 64, 7, 2))
        for width, blocks in [(64, 3), (128, 4), (256, 6), (512, 3)]:
            for block in range(blocks):
                stride = 2 if block == 0 and width > 64 else 1
                skip = x if block else self.conv(x, 4 * width, 1, stride, None)
                x = self.conv(self.conv(x, width), width, 3, stride)
                x = self.conv(x, 4 * width, residual=skip)
        return self.linear(self.layers.mean(x), 1000)

    def mobilenet_v2(self, x: Any) -> Any:
        x = self.conv(self.conv(x, 32, 3, 2, 6), None, 3, 1, 6)
        x = self.conv(x, 16, ceiling=None)
        stages = [(24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1)]
        for width, blocks, stride in stages:
            for block in range(blocks):
                wide = self.conv(x, 6 * x.shape[-1], ceiling=6)
                wide = self.conv(wide, None, 3, 1 if block else stride, 6)
                x = self.conv(wide, width, ceiling=None, residual=x if block else None)
        return self.linear(self.layers.mean(self.conv(x, 1280, ceiling=6)), 1000)

    def minilm(self, x: Any) -> Any:
        for _ in range(6):
            q, k, v = (self.linear(x, 384) for _ in range(3))
            x = self.layers.norm(self.linear(self.layers.attend(q, k, v, 12), 384), x)
            x = self.layers.norm(self.linear(self.linear(x, 1536, gelu=True), 384), x)
        return x

    def run(self, name: str, x: Any) -> Any:
        self.used = 0
        return getattr(self, name)(x)


class TrivetLayers:
    """With `quantized`, every tensor passes through 8 bits, which the compiler then computes in."""

    def __init__(self, graph: trivet.Graph, quantized: bool) -> None:
        self.apply = graph.apply
        self.quantized = quantized

    def rounded(self, x: Any, scale: float = 1 / 20) -> Any:
        if not self.quantized:
            return x
        scheme = {"scales": [scale], "zero_points": [0]}
        levels = self.apply("Quantize", x, to=np.int8, quantization=scheme)
        return self.apply("Dequantize", levels, quantization=scheme)

    def constant(self, w: Floats) -> Any:
        if not self.quantized:
            return w
        scale = float(np.abs(w).max() / 127)
        levels = np.round(w / scale).astype(np.int8)
        return self.apply(
            "Dequantize", levels, quantization={"scales": [scale], "zero_points": [0]}
        )

    def conv(self, x: Any, w: Floats, stride: int, ceiling: Ceiling, residual: Any) -> Any:
        window = {"strides": [stride] * 2, "pads": [w.shape[-1] // 2] * 4}
        y = self.apply("Conv", x, self.constant(w), window=window, groups=x.shape[-1] // w.shape[1])
        if residual is not None:
            y = self.rounded(y) + residual
        if ceiling:
            y = self.apply("Unary", y, activation={"function": "clamp", "beta": ceiling})
        return self.rounded(y)

    def max_pool(self, x: Any) -> Any:
        window = {"strides": [2, 2], "pads": [1] * 4}
        return self.rounded(self.apply("Pool", x, kernel=[3, 3], window=window))

    def mean(self, x: Any) -> Any:
        return self.rounded(self.apply("Reduce", x, [1, 2], reduction="mean", keep_axes=False))

    def linear(self, x: Any, w: Floats, gelu: bool) -> Any:
        y = self.apply("MatMul", x, self.constant(w), transpose_b=True)
        return self.rounded(self.apply("Unary", y, activation={"function": "gelu"}) if gelu else y)

    def norm(self, x: Any, residual: Any) -> Any:
        return self.apply("LayerNorm", x + residual)

    def attend(self, q: Any, k: Any, v: Any, heads: int) -> Any:
        split = (self.apply("Reshape", x, [*x.shape[:2], heads, -1]) for x in (q, k, v))
        layouts = dict.fromkeys(["query", "key", "value", "output"], "positions_first")
        return self.apply("Reshape", self.apply("Attention", *split, **layouts), list(q.shape))


class TorchLayers:
    """In float32 throughout, as `full` precision is."""

    def __init__(self) -> None:
        self.torch = importlib.import_module("torch")
        self.functions = self.torch.nn.functional
        self.torch.backends.cudnn.benchmark = True
        self.torch.backends.cudnn.allow_tf32 = self.torch.backends.cuda.matmul.allow_tf32 = False
        kinds = [kind for kind in ("cuda", "xpu") if hasattr(self.torch, kind)]
        self.device = next((k for k in kinds if getattr(self.torch, k).is_available()), "cpu")
        self.uploaded: dict[int, Any] = {}

    def upload(self, array: Floats) -> Any:
        return self.torch.from_numpy(array).to(self.device)

    def constant(self, w: Floats) -> Any:
        if id(w) not in self.uploaded:
            layout = self.torch.channels_last if w.ndim == 4 else self.torch.contiguous_format
            self.uploaded[id(w)] = self.upload(w).contiguous(memory_format=layout)
        return self.uploaded[id(w)]

    def conv(self, x: Any, w: Floats, stride: int, ceiling: Ceiling, residual: Any) -> Any:
        pad, groups = w.shape[-1] // 2, x.shape[-1] // w.shape[1]
        y = self.functions.conv2d(x.movedim(3, 1), self.constant(w), None, stride, pad, 1, groups)
        y = y.movedim(1, 3) if residual is None else y.movedim(1, 3).add_(residual)
        return y.clamp_(0, ceiling) if ceiling else y

    def max_pool(self, x: Any) -> Any:
        return self.functions.max_pool2d(x.movedim(3, 1), 3, 2, 1).movedim(1, 3)

    def mean(self, x: Any) -> Any:
        return x.mean((1, 2))

    def linear(self, x: Any, w: Floats, gelu: bool) -> Any:
        y = self.functions.linear(x, self.constant(w))
        return self.functions.gelu(y) if gelu else y

    def norm(self, x: Any, residual: Any) -> Any:
        return self.functions.layer_norm(x + residual, x.shape[-1:])

    def attend(self, q: Any, k: Any, v: Any, heads: int) -> Any:
        split = (x.unflatten(2, (heads, -1)).transpose(1, 2) for x in (q, k, v))
        return self.functions.scaled_dot_product_attention(*split).transpose(1, 2).flatten(2)


@dataclass(frozen=True)
class Case:
    name: str
    model: trivet.Graph | Path
    inputs: Arrays
    is_exact: bool = False
    on_torch: Callable[[], NDArray[Any]] | None = None


def made_up(name: str, shape: tuple[int, ...], *, quantized: bool = False) -> Case:
    random = np.random.default_rng(0)
    # Without a tint, global pooling would make every input look alike.
    x = random.standard_normal(shape, np.float32) + random.standard_normal(shape[-1], np.float32)
    graph = trivet.Graph()
    layers = TrivetLayers(graph, quantized)
    graph.output("y", Network(layers).run(name, layers.rounded(graph.input("x", x.dtype, shape))))
    if quantized or importlib.util.find_spec("torch") is None:
        return Case(name + " int8" * quantized, graph, {"x": x}, is_exact=quantized)
    torch = TorchLayers()
    peer = Network(torch)
    return Case(
        name, graph, {"x": x}, on_torch=lambda: peer.run(name, torch.upload(x)).cpu().numpy()
    )


def from_file(path: Path) -> Case:
    """Floats from 0 to 1, bytes over their range, and other integers as ones."""
    random = np.random.default_rng(0)
    inputs = {}
    for info in trivet.compile(path).inputs:
        sizes = enumerate(info.shape or ())
        shape = [size if isinstance(size, int) else 128 if axis else 1 for axis, size in sizes]
        values = random.random(shape) if info.dtype.kind == "f" else np.ones(shape)
        is_bytes = info.dtype.kind in "iu" and info.dtype.itemsize == 1
        inputs[info.name] = (random.integers(0, 256, shape) if is_bytes else values).astype(
            info.dtype
        )
    return Case(path.name, path, inputs)


def cases(batch: int, files: list[Path]) -> Iterator[Case]:
    yield made_up("resnet50", (batch, 224, 224, 3))
    yield made_up("mobilenet_v2", (batch, 224, 224, 3))
    yield made_up("mobilenet_v2", (batch, 224, 224, 3), quantized=True)
    yield made_up("minilm", (batch, 128, 384))
    yield from map(from_file, files)


def best_milliseconds(work: Callable[[], object], seconds: float) -> str:
    times: list[float] = []
    while len(times) < 2 or sum(times) < seconds:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return f"{1000 * min(times):.2f}"


def difference(found: NDArray[Any], expected: NDArray[Any]) -> float:
    """max|a - b| / max|b|"""
    a, b = found.astype(float), expected.astype(float)
    return float(np.abs(a - b).max(initial=0) / (np.abs(b).max(initial=0) or 1))


def compare(case: Case, arguments: argparse.Namespace) -> tuple[list[str], bool]:
    """A row of the table, and whether every answer was right."""
    precision: Literal["full", "relaxed"] = arguments.precision
    on_cpu = partial(trivet.Executor(trivet.compile(case.model)).run, case.inputs)
    expected = on_cpu()
    errors, times = [], []
    for tune in [False] if arguments.untuned else [False, True]:
        program = trivet.compile(
            case.model,
            backends=["opencl", "cpu"],
            precision=precision,
            opencl_device=arguments.device,
            tune=tune,
            sample_inputs=case.inputs,
        )
        on_gpu = partial(trivet.Executor(program).run, case.inputs)
        errors += [difference(found, expected[name]) for name, found in on_gpu().items()]
        times.append(best_milliseconds(on_gpu, arguments.seconds))
    is_right = all(error <= (0 if case.is_exact else TOLERANCES[precision]) for error in errors)
    peer = ["", ""]
    if case.on_torch:
        error = difference(case.on_torch(), expected["y"])
        peer = [best_milliseconds(case.on_torch, arguments.seconds), f"{error:.0e}"]
    there = sum(node.backend == "opencl" for node in program.placement)
    cells = [case.name, f"{there} of {len(program.placement)}"]
    cells += [f"{np.max(errors):.0e}" + ("" if is_right else " WRONG"), *[*times, ""][:2]]
    return [*cells, best_milliseconds(on_cpu, arguments.seconds), *peer], is_right


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path, metavar="MODEL")
    parser.add_argument("--device", default="", metavar="NAME|INDEX")
    parser.add_argument("--precision", choices=list(TOLERANCES), default="full")
    parser.add_argument("--batch", type=int, default=1, metavar="N")
    parser.add_argument("--seconds", type=float, default=1, help="for each timing")
    parser.add_argument("--untuned", action="store_true", help="leave tuning out")
    arguments = parser.parse_args()
    [status] = [each for each in trivet.devices() if each.name == "opencl"]
    if not status.usable:
        sys.exit(f"opencl is not usable: {status.detail}")

    print(f"Trivet {trivet.__version__}. OpenCL devices: {status.detail}.")
    if arguments.device:
        print(f"This is for device '{arguments.device}'.")
    if importlib.util.find_spec("torch"):
        torch = TorchLayers()
        print(f"PyTorch {torch.torch.__version__}, on {torch.device}.")
    print("Best times in ms, from host memory to host memory. Differences are from `cpu`.\n")
    print(
        "| Model | Nodes there | Difference | `opencl` | Tuned | `cpu` | PyTorch | Its difference |"
    )
    print("|---" + "|--:" * 7 + "|")
    wrong = []
    try:
        for case in cases(arguments.batch, arguments.models):
            cells, is_right = compare(case, arguments)
            print("|", " | ".join(cells), "|", flush=True)
            wrong += [] if is_right else [case.name]
    except trivet.Error as error:
        sys.exit(str(error))
    if wrong:
        sys.exit(f"opencl is wrong on: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
