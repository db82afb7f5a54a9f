"""Trivet's errors as ONNX Runtime's, and the error for what is not offered."""

from trivet import Error
from trivet.onnxruntime.capi import onnxruntime_pybind11_state as state


class NotOffered(AttributeError, NotImplementedError):  # noqa: N818
    """A part of ONNX Runtime that Trivet lacks. To `hasattr`, it is absent."""


def not_offered(name: str) -> NotOffered:
    return NotOffered(f"trivet.onnxruntime does not offer {name}")


def translated(error: Error) -> Error:
    kinds = {
        "bad_argument": state.InvalidArgument,
        "malformed": state.InvalidProtobuf,
        "unsupported": state.NotImplemented,
    }
    return kinds.get(error.code, state.Fail)(str(error), error.code)
