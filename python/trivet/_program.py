"""Compiling or loading a model, and what the result says about itself."""

import functools
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trivet import _native
from trivet._devices import Command, arguments_of
from trivet._graph import Graph

Model = str | os.PathLike[str] | bytes | bytearray | memoryview | Graph


@dataclass(frozen=True)
class Quantization:
    """real = scale * (integer - zero point), with one pair or one for each index along `axis`."""

    scales: tuple[float, ...]
    zero_points: tuple[int, ...]
    axis: int


@dataclass(frozen=True)
class TensorInfo:
    """An input, an output or a state of a program.

    A size in `shape` is a number, the name or formula of a size that runs may vary, or None for
    such a size that has no name. The shape itself is None where even the rank may vary.
    """

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int | str | None, ...] | None
    quantization: Quantization | None
    optional: bool  # an input that has a default, or that nothing reads


@dataclass(frozen=True)
class EntryPoint:
    """One of the functions that a model offers, such as a TFLite signature."""

    name: str
    inputs: list[TensorInfo]
    outputs: list[TensorInfo]


@dataclass(frozen=True)
class NodePlacement:
    """Where one node of the optimised graph runs."""

    node: str
    op: str
    sources: tuple[str, ...]  # the model's nodes that it stands for
    backend: str
    reason: str  # why each backend listed before that one declined, or what "auto" measured
    partition: int
    # What crosses to its device for it in each run, and back: a number, a formula such as
    # "64*batch", in which "?" is a size with no name, or None if even the rank may vary.
    bytes_in: int | str | None
    bytes_out: int | str | None
    heavy: bool  # it multiplies matrices or convolves, so a slow backend shows
    pinned: bool
    measured: bool  # "auto" placed it


class Program:
    """A compiled model: immutable, shared between threads, and independent of its source.

    `compile` or `load` makes one, and an `Executor` runs it. It pickles as its .trivet file.
    """

    def __init__(self, native: _native.Program) -> None:
        self._native = native

    @property
    def entry_points(self) -> list[EntryPoint]:
        """There is at least one, and the first is the default."""
        return [
            EntryPoint(name, _tensor_infos(inputs), _tensor_infos(outputs))
            for name, inputs, outputs in self._native.entry_points()
        ]

    @property
    def inputs(self) -> list[TensorInfo]:
        """Those of the default entry point."""
        return self.entry_points[0].inputs

    @property
    def outputs(self) -> list[TensorInfo]:
        return self.entry_points[0].outputs

    @property
    def states(self) -> list[TensorInfo]:
        """What each executor keeps between runs. The entry points share them."""
        return _tensor_infos(self._native.states())

    @property
    def placement(self) -> list[NodePlacement]:
        """The nodes that backends run, those of subgraphs included."""
        return [NodePlacement(*fields) for fields in self._native.placement()]

    @property
    def metadata(self) -> dict[str, str]:
        """What the model file carried."""
        return self._native.metadata()

    @property
    def weight_bytes(self) -> int:
        """The memory of the weights that runs read, packed."""
        return self._native.weight_bytes()

    @property
    def instruction_set(self) -> str:
        """What the CPU's kernels were chosen for, such as "avx512"."""
        return self._native.instruction_set()

    @property
    def notices(self) -> list[str]:
        """What `load` had to do over again, such as packing weights for this processor."""
        return list(self._native.notices())

    @property
    def tuned_devices(self) -> list[str]:
        """The devices, each with its driver, whose tuning it keeps."""
        return list(self._native.tuned_devices())

    @property
    def measurement(self) -> str:
        """What a whole run took on each placement that "auto" tried, if that was asked for."""
        return self._native.measurement()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a .trivet file in one step, or else leaves the old one as it was."""
        self._native.save(path)

    def to_bytes(self) -> bytes:
        """What `save` writes."""
        return self._native.to_bytes()

    def __reduce__(self) -> tuple[Callable[[bytes], "Program"], tuple[bytes]]:
        devices: dict[str, Any] = {
            "device_command": self._native.device_command(),
            "opencl_device": self._native.opencl_device(),
        }
        given = {name: value for name, value in devices.items() if value}
        loader = functools.partial(load, **given) if given else load
        return loader, (self.to_bytes(),)


class CompileOptions(TypedDict, total=False):
    """The keywords of `compile`, which explains them."""

    backends: Sequence[str]
    strict: bool
    precision: Literal["full", "relaxed"]
    optimize: bool
    target: str | None
    pins: Mapping[str, str] | None
    device_command: Command
    opencl_device: str | int
    tune: bool
    sample_inputs: Mapping[str, ArrayLike] | None
    sample_threads: int
    full_precision: Sequence[str]


def compile(model: Model, **options: Unpack[CompileOptions]) -> Program:
    """Compiles a Graph, or a model given by its path or its bytes.

    Each node goes to the first of `backends` that takes it, by default "cpu". One that none takes
    runs on "reference", or is an error if `strict`. A "relaxed" `precision` allows 16-bit products,
    but in the nodes or operators that `full_precision` names.
    Without `optimize`, the graph runs node for node as it was imported. A `target` is an
    instruction set, such as "neondot", for which to save the program.

    `pins` gives the backend for a node's name, or for an operator's. A `device_command`, such as
    ["ssh", "board", "trivet-device"], reaches the first listed device; no shell sees it.

    `opencl_device` is an index or part of a name, as `devices` lists them. `tune` times that
    device's choices, and keeps the best and its built programs. With "auto" first among the
    backends, each node goes where measurement finds that the run ends soonest. Both run the model,
    on `sample_threads` and `sample_inputs`, of which those that are missing are made up.
    """
    native = compile_options(**options)
    if isinstance(model, Graph):
        return Program(_native.compile_graph(model._native, native))
    if isinstance(model, str | os.PathLike):
        return Program(_native.compile_file(model, native))
    return Program(_native.compile_bytes(_contents(model), native))


def load(
    file: str | os.PathLike[str] | bytes | bytearray | memoryview,
    *,
    copy: bool = False,
    check_weights: bool = False,
    device_command: Command = (),
    opencl_device: str | int = "",
) -> Program:
    """Opens a .trivet file, given its path or its bytes, which are copied.

    A path is mapped, so it must not be written over while the program lives, unless `copy` is set.
    The structure is always compared with its checksum, and the weights if `check_weights` is set.
    No file keeps a `device_command` or an `opencl_device`, which are as for `compile`.
    """
    command = arguments_of(device_command)
    if isinstance(file, str | os.PathLike):
        return Program(
            _native.load_file(file, bool(copy), bool(check_weights), command, str(opencl_device))
        )
    return Program(
        _native.load_bytes(_contents(file), bool(check_weights), command, str(opencl_device))
    )


load.__module__ = "trivet"  # the name by which pickles call it


def compile_options(
    *,
    backends: Sequence[str] = ("cpu",),
    strict: bool = False,
    precision: str = "full",
    optimize: bool = True,
    target: str | None = None,
    pins: Mapping[str, str] | None = None,
    device_command: Command = (),
    opencl_device: str | int = "",
    tune: bool = False,
    sample_inputs: Mapping[str, ArrayLike] | None = None,
    sample_threads: int = 0,
    full_precision: Sequence[str] = (),
) -> _native.CompileOptions:
    return _native.CompileOptions(
        names_of(backends),
        strict,
        precision,
        optimize,
        target or "",
        dict(pins or {}),
        arguments_of(device_command),
        str(opencl_device),
        bool(tune),
        sample_inputs or {},
        sample_threads,
        names_of(full_precision),
    )


def names_of(names: Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def native_model(model: Model) -> object:
    if isinstance(model, Graph):
        return model._native
    return model if isinstance(model, str | os.PathLike) else _contents(model)


def expect_program(program: Program) -> _native.Program:
    if not isinstance(program, Program):
        raise TypeError(f"expected the result of trivet.compile, not {type(program).__name__}")
    return program._native


def _contents(model: bytes | bytearray | memoryview) -> NDArray[np.uint8]:
    try:
        return np.frombuffer(model, np.uint8)
    except TypeError:
        raise TypeError(
            "expected a model's path or its bytes, such as SerializeToString() gives, "
            f"not {type(model).__name__}"
        ) from None


def _tensor_infos(records: Sequence[tuple[Any, ...]]) -> list[TensorInfo]:
    return [_tensor_info(*fields) for fields in records]


def _tensor_info(
    name: str,
    dtype: np.dtype[Any],
    shape: tuple[int | str | None, ...] | None,
    quantization: tuple[tuple[float, ...], tuple[int, ...], int] | None,
    optional: bool,
) -> TensorInfo:
    scheme = Quantization(*quantization) if quantization else None
    return TensorInfo(name, dtype, shape, scheme, optional)
