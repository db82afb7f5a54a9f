"""What it means for a model's outputs to agree with a peer's."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import runtimes
from inputs import Tensors
from models import Model

# A float model's outputs match when their error is at most this.
TOLERANCE = 1e-4


def distance(a: NDArray[np.generic], b: NDArray[np.generic]) -> float:
    """max|a - b|, or how many indices differ. Infinite for a wrong shape or type, or a NaN."""
    if (a.shape, a.dtype) != (b.shape, b.dtype):
        return np.inf
    if a.dtype == np.int64:
        return float(np.count_nonzero(a != b))
    largest = np.abs(a.astype(np.float64) - b.astype(np.float64)).max(initial=0)
    return np.inf if np.isnan(largest) else float(largest)


def errors(found: Tensors, expected: Tensors) -> dict[str, float]:
    """max|a - b| / max|b| for each expected output, or the share of indices that differ."""

    def error(a: NDArray[np.generic], b: NDArray[np.generic]) -> float:
        whole = b.size if b.dtype == np.int64 else np.abs(b.astype(np.float64)).max(initial=0)
        return distance(a, b) / max(float(whole), np.finfo(float).tiny)

    return {name: error(found[name], expected[name]) for name in expected}


def is_quantized(model: Model) -> bool:
    if model.path.suffix != ".tflite":
        return model.group == "quantized"
    import litert

    return litert.is_quantized(model.path)


def dequantized_scales(model: Path) -> dict[str, float]:
    """The scale of each value that an ONNX model dequantises with a constant one."""
    if model.suffix != ".onnx":
        return {}
    import onnx

    graph = onnx.load(model).graph
    constants = {tensor.name: tensor for tensor in graph.initializer}
    return {
        node.output[0]: float(onnx.numpy_helper.to_array(constants[node.input[1]]).max())
        for node in graph.node
        if node.op_type == "DequantizeLinear" and node.input[1] in constants
    }


class Allowance:
    """How far a quantised model's outputs may be from those of the reference kernels of its
    format's own runtime: twice as far as that runtime's optimised kernels are, and one step.

    An output that was never an integer is given 255 steps over its range.
    """

    def __init__(self, model: Model) -> None:
        load: Callable[..., runtimes.Runner] = runtimes.load_litert
        samples = [model.sample(0)]
        if model.path.suffix == ".onnx":
            load = partial(runtimes.load_onnxruntime, exact=True)
            # With scales found at run, float noise either changes no integer or sets off a cascade.
            samples += map(model.sample, range(1, 16))
        optimized, plain = load(model.path, 1), load(model.path, 1, reference=True)
        pairs = [(optimized(sample), plain(sample)) for sample in samples]
        scales = dequantized_scales(model.path)
        self.reference = pairs[0][1]
        self.limits = {}
        for name, exact in self.reference.items():
            is_float = exact.dtype.kind == "f"
            step = scales.get(name, float(np.ptp(exact.astype(float))) / 255) if is_float else 1
            spread = max(distance(a[name], b[name]) for a, b in pairs)
            self.limits[name] = 2 * spread + step * (1 + TOLERANCE)

    def share_taken(self, found: Tensors) -> float:
        """By the worst output for the first sample. They agree if this is at most 1."""
        return max(
            distance(found[name], self.reference[name]) / limit
            for name, limit in self.limits.items()
        )


@cache
def allowance(model: Model) -> Allowance:
    return Allowance(model)
