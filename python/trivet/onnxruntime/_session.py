"""InferenceSession, and what it says of its model."""

import os
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

import trivet
from trivet import _native
from trivet.onnxruntime._errors import not_offered, translated
from trivet.onnxruntime._options import RunOptions, SessionOptions
from trivet.onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument, NoSuchFile

PROVIDER = "CPUExecutionProvider"

Providers = Sequence[str | tuple[str, Mapping[str, object]]]

_TYPE_NAMES = {"float32": "float", "float64": "double"}


@dataclass(frozen=True, eq=False)
class NodeArg:
    """An input or an output."""

    name: str
    type: str  # such as "tensor(float)"
    shape: list[int | str | None]


@dataclass(frozen=True)
class ModelMetadata:
    producer_name: str
    graph_name: str
    domain: str
    description: str
    graph_description: str
    version: int
    custom_metadata_map: dict[str, str]


class InferenceSession:
    """A model, compiled, with an executor. Runs from several threads take turns."""

    def __init__(
        self,
        path_or_bytes: str | os.PathLike[str] | bytes,
        sess_options: SessionOptions | None = None,
        providers: Providers | None = None,
        provider_options: Sequence[Mapping[str, object]] | None = None,
        **kwargs: object,
    ) -> None:
        self._options = sess_options or SessionOptions()
        for name in ("enable_profiling", "optimized_model_filepath"):
            if getattr(self._options, name):
                raise not_offered(f"SessionOptions.{name}")
        self.set_providers(providers)
        if isinstance(path_or_bytes, str | os.PathLike) and not Path(path_or_bytes).exists():
            raise NoSuchFile(f"there is no file at {os.fspath(path_or_bytes)!r}")
        try:
            program = trivet.compile(path_or_bytes)
            self._executor = trivet.Executor(
                program, threads=max(self._options.intra_op_num_threads, 0)
            )
        except trivet.Error as error:
            raise translated(error) from None
        self._header = _native.onnx_header(_contents(path_or_bytes))
        self._inputs = {info.name: info for info in program.inputs}

    def run(
        self,
        output_names: Sequence[str] | None,
        input_feed: Mapping[str, ArrayLike],
        run_options: RunOptions | None = None,
    ) -> list[NDArray[Any]]:
        """Returns the outputs that are named, in that order, or all of them."""
        inputs = {name: self._adapted(name, given) for name, given in input_feed.items()}
        request = _native.Request(None, output_names, None, run_options is not None)
        if run_options is not None:
            run_options._begin(request)
        try:
            outputs = self._executor._native.run(inputs, request, False)
        except trivet.Error as error:
            raise self._explained(error, inputs) from None
        finally:
            if run_options is not None:
                run_options._end(request)
        return [outputs[name] for name in output_names or outputs]

    def get_inputs(self) -> list[NodeArg]:
        return [self._node_arg(info) for info in self._inputs.values()]

    def get_overridable_initializers(self) -> list[NodeArg]:
        """None: an input that has an initialiser is compiled as a constant."""
        return []

    def get_outputs(self) -> list[NodeArg]:
        return [self._node_arg(info) for info in self._executor.program.outputs]

    def get_modelmeta(self) -> ModelMetadata:
        return ModelMetadata(*self._header, self._executor.program.metadata)

    def get_session_options(self) -> SessionOptions:
        return self._options

    def get_providers(self) -> list[str]:
        return [PROVIDER]

    def get_provider_options(self) -> dict[str, dict[str, str]]:
        return {PROVIDER: {}}

    def set_providers(
        self,
        providers: Providers | None = None,
        provider_options: Sequence[Mapping[str, object]] | None = None,
    ) -> None:
        """Warns of each that is not the CPU's, as ONNX Runtime does of one that it lacks."""
        for provider in providers or ():
            name = provider if isinstance(provider, str) else provider[0]
            if name != PROVIDER:
                message = f"trivet.onnxruntime does not offer {name}, and runs on the CPU"
                warnings.warn(message, stacklevel=2)

    def disable_fallback(self) -> None:
        """There is one provider, and so nothing to fall back to."""

    def enable_fallback(self) -> None:
        """There is one provider, and so nothing to fall back to."""

    def __getattr__(self, name: str) -> NoReturn:
        raise not_offered(f"InferenceSession.{name}")

    def _adapted(self, name: str, given: ArrayLike) -> ArrayLike:
        """ONNX Runtime gives a list the input's type, and takes one element as a scalar."""
        if (info := self._inputs.get(name)) is None:
            return given
        if isinstance(given, list):
            try:
                given = np.array(given, info.dtype)
            except (TypeError, ValueError, OverflowError) as error:
                raise InvalidArgument(f"input '{name}': {error}") from None
        if info.shape == () and isinstance(given, np.ndarray) and given.size == 1:
            return given.reshape(())
        return given

    def _node_arg(self, info: trivet.TensorInfo) -> NodeArg:
        """A size is a number, one of the inputs' names, or None in place of a formula."""
        names = {size for each in self._inputs.values() for size in each.shape or ()}
        sizes = [
            size if isinstance(size, int) or size in names else None for size in info.shape or ()
        ]
        shape = [self._options._sizes.get(size, size) for size in sizes]
        return NodeArg(
            info.name, f"tensor({_TYPE_NAMES.get(info.dtype.name, info.dtype.name)})", shape
        )

    def _explained(self, error: trivet.Error, inputs: Mapping[str, object]) -> Exception:
        """ONNX Runtime has a ValueError for inputs that are missing."""
        if any(not info.optional and name not in inputs for name, info in self._inputs.items()):
            return ValueError(str(error))
        return translated(error)


def _contents(model: str | os.PathLike[str] | bytes) -> NDArray[np.uint8]:
    if isinstance(model, str | os.PathLike):
        return np.memmap(model, np.uint8, "r")
    return np.frombuffer(model, np.uint8)
