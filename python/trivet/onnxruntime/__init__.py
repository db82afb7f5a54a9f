"""Trivet behind ONNX Runtime's Python interface.

>>> import trivet.onnxruntime; trivet.onnxruntime.install()

After that, `import onnxruntime` gives this module. What it does not offer raises by name.
"""

import sys
from typing import NoReturn

from trivet import Error
from trivet.onnxruntime import _session, capi
from trivet.onnxruntime._errors import not_offered
from trivet.onnxruntime._options import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
)
from trivet.onnxruntime._session import PROVIDER, InferenceSession, ModelMetadata, NodeArg

__all__ = [
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "InferenceSession",
    "ModelMetadata",
    "NodeArg",
    "RunOptions",
    "SessionOptions",
    "disable_telemetry_events",
    "get_all_providers",
    "get_available_providers",
    "get_device",
    "get_version_string",
    "install",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
]

# The release whose interface this follows, which libraries compare with what they need.
__version__ = "1.32.0"


def install() -> None:
    """Makes `import onnxruntime` give this module. Call it before anything imports the other."""
    this = sys.modules[__name__]
    if sys.modules.setdefault("onnxruntime", this) is not this:
        raise Error("ONNX Runtime is imported already: call install() before whatever uses it")
    # Each under both names, so that an exception is one class however it is imported.
    for module in (capi, capi.onnxruntime_pybind11_state):
        sys.modules[module.__name__.removeprefix("trivet.")] = module
    sys.modules["onnxruntime.capi.onnxruntime_inference_collection"] = _session


def get_available_providers() -> list[str]:
    return [PROVIDER]


def get_all_providers() -> list[str]:
    return [PROVIDER]


def get_device() -> str:
    return "CPU"


def get_version_string() -> str:
    return __version__


def set_default_logger_severity(severity: int) -> None:
    """Trivet logs nothing."""


def set_default_logger_verbosity(verbosity: int) -> None:
    """Trivet logs nothing."""


def disable_telemetry_events() -> None:
    """Trivet has no telemetry."""


def __getattr__(name: str) -> NoReturn:
    raise not_offered(f"onnxruntime.{name}")
