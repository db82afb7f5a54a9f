"""Runs trained neural networks.

>>> program = trivet.compile("model.onnx")
>>> outputs = trivet.Executor(program).run({"x": x})
"""

from trivet._errors import Blocker, Error, UnsupportedModel
from trivet._executor import Executor, Statistics
from trivet._native import __version__
from trivet._program import (
    EntryPoint,
    NodePlacement,
    Program,
    Quantization,
    TensorInfo,
    compile,
    load,
)

__all__ = [
    "Blocker",
    "EntryPoint",
    "Error",
    "Executor",
    "NodePlacement",
    "Program",
    "Quantization",
    "Statistics",
    "TensorInfo",
    "UnsupportedModel",
    "__version__",
    "compile",
    "load",
]
