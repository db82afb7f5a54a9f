"""Runs trained neural networks.

>>> program = trivet.compile("model.onnx")
>>> outputs = trivet.Executor(program).run({"x": x})
"""

from trivet import ops
from trivet._bindings import Bindings, Buffer
from trivet._custom import TensorType, register_operator
from trivet._devices import BackendStatus, DeviceStatistics, devices
from trivet._errors import Blocker, Error, UnsupportedModel
from trivet._executor import Executor, Statistics, StreamStatistics
from trivet._graph import Graph, Value
from trivet._image import ImageArea, ImageConverter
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
from trivet._resources import Arena, Threads

__all__ = [
    "Arena",
    "BackendStatus",
    "Bindings",
    "Blocker",
    "Buffer",
    "DeviceStatistics",
    "EntryPoint",
    "Error",
    "Executor",
    "Graph",
    "ImageArea",
    "ImageConverter",
    "NodePlacement",
    "Program",
    "Quantization",
    "Statistics",
    "StreamStatistics",
    "TensorInfo",
    "TensorType",
    "Threads",
    "UnsupportedModel",
    "Value",
    "__version__",
    "compile",
    "devices",
    "load",
    "ops",
    "register_operator",
]
