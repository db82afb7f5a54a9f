"""Runs trained neural networks.

>>> program = trivet.compile("model.onnx")
>>> outputs = trivet.Executor(program).run({"x": x})
"""

from trivet import ops
from trivet._bindings import Bindings, Buffer
from trivet._chat import Chat
from trivet._custom import TensorType, register_operator
from trivet._devices import BackendStatus, DeviceStatistics, devices
from trivet._errors import Blocker, Error, UnsupportedModel
from trivet._executor import Executor, ExecutorStatistics, StreamStatistics
from trivet._generation import Generation, GenerationStatistics
from trivet._graph import Graph, Value
from trivet._image import ImageArea, ImageConverter
from trivet._language_model import LanguageModel, Perplexity
from trivet._limits import get_limit, set_limit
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
from trivet._quantize import QuantizedLayer, QuantizedModel, QuantizedOutput, quantize
from trivet._report import html_report
from trivet._resources import Arena, Threads
from trivet._tokenizer import Tokenizer
from trivet._verify import (
    CheckedCommand,
    CheckedOutput,
    NonFinite,
    Reproducer,
    Verification,
    verify,
)

__all__ = [
    "Arena",
    "BackendStatus",
    "Bindings",
    "Blocker",
    "Buffer",
    "Chat",
    "CheckedCommand",
    "CheckedOutput",
    "DeviceStatistics",
    "EntryPoint",
    "Error",
    "Executor",
    "ExecutorStatistics",
    "Generation",
    "GenerationStatistics",
    "Graph",
    "ImageArea",
    "ImageConverter",
    "LanguageModel",
    "NodePlacement",
    "NonFinite",
    "Perplexity",
    "Program",
    "Quantization",
    "QuantizedLayer",
    "QuantizedModel",
    "QuantizedOutput",
    "Reproducer",
    "StreamStatistics",
    "TensorInfo",
    "TensorType",
    "Threads",
    "Tokenizer",
    "UnsupportedModel",
    "Value",
    "Verification",
    "__version__",
    "compile",
    "devices",
    "get_limit",
    "html_report",
    "load",
    "ops",
    "quantize",
    "register_operator",
    "set_limit",
    "verify",
]
