"""Finding where a model goes wrong. An error is max|a - b| / max|b|, or else infinite."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from trivet import _native
from trivet._program import (
    CompileOptions,
    Model,
    Program,
    compile,
    expect_program,
    load,
    native_model,
)

Progress = Callable[[int, int], object]  # takes how many steps are done, and of how many


@dataclass(frozen=True)
class CheckedCommand:
    """The work of one node, or of several that their backend runs as one."""

    node: str
    op: str
    sources: tuple[str, ...]  # the model's nodes that it stands for
    backend: str
    own_error: float  # on the reference's operands
    accumulated_error: float  # on the program's
    tolerance: float  # of its own error
    failure: str  # what it raised, if it did

    @property
    def faulty(self) -> bool:
        return not self.own_error <= self.tolerance


@dataclass(frozen=True)
class CheckedOutput:
    """An output of the program as it really runs."""

    name: str
    error: float
    error_from_expected: float | None
    reference_from_expected: float | None


@dataclass(frozen=True)
class NonFinite:
    """The first command whose results hold a NaN, or an infinity."""

    command: CheckedCommand
    in_reference_too: bool  # then the model or its inputs are the cause


@dataclass(frozen=True)
class Reproducer:
    """A faulty command alone."""

    program: Program
    inputs: dict[str, NDArray[Any]]
    expected: dict[str, NDArray[Any]]

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes piece.trivet, inputs.npz and expected.npz."""
        Path(folder).mkdir(parents=True, exist_ok=True)
        self.program.save(Path(folder, "piece.trivet"))
        for name, arrays in (("inputs", self.inputs), ("expected", self.expected)):
            named: dict[str, Any] = arrays
            np.savez(Path(folder, name), **named)


@dataclass(frozen=True)
class Verification:
    """What `verify` found."""

    commands: list[CheckedCommand] = field(repr=False)
    outputs: list[CheckedOutput]
    fault: str | None  # one line on the first that was found
    first_faulty: CheckedCommand | None  # if the fault lies in a command
    first_nan: NonFinite | None
    first_infinity: NonFinite | None
    reproducer: Reproducer | None = field(repr=False)
    _found: _native.Verification = field(repr=False)


def _as_saved(file: Any, options: Mapping[str, Any]) -> Program:
    if others := options.keys() - {"device_command", "opencl_device"}:
        raise TypeError(
            f"to compile the file again with {', '.join(sorted(others))}, give backends"
        )
    return load(file, check_weights=True, **options)


def verify(
    model: Model | Program,
    inputs: Mapping[str, ArrayLike] | None = None,
    *,
    expected: Mapping[str, ArrayLike] | None = None,
    tolerance: float | None = None,
    entry_point: str | None = None,
    threads: int = 0,
    progress: Progress | None = None,
    **options: Unpack[CompileOptions],
) -> Verification:
    """Compares each command of a model, as it really runs, with the reference backend.

    A model is compiled with `options`, which are those of `compile`, and compared with its own
    graph. A Program or a .trivet file is compared with the graph that it stores. The file keeps its
    placement, unless `backends` has it compiled again.
    Inputs that are missing are made up. `expected` has outputs of another runtime. The `tolerance`
    for those and for floats is by default 1e-4, or 2e-2 where precision is relaxed.
    """
    if isinstance(model, Program):
        if options:
            raise TypeError(f"a Program is compiled already, and takes no {', '.join(options)}")
        program, source = model, None
    elif "backends" not in options and _native.is_compiled(native_model(model)):
        program, source = _as_saved(model, options), None
    else:
        options.setdefault("sample_threads", threads)
        program, source = compile(model, **options), native_model(model)
    native = _native.verify(
        expect_program(program),
        source,
        inputs or {},
        entry_point,
        threads,
        expected or {},
        tolerance,
        progress,
    )
    checked, outputs, fault, faulty, nan, infinity, piece = native.describe()
    commands = [CheckedCommand(*fields) for fields in checked]
    return Verification(
        commands,
        [CheckedOutput(*fields) for fields in outputs],
        fault or None,
        None if faulty is None else commands[faulty],
        NonFinite(commands[nan[0]], nan[1]) if nan else None,
        NonFinite(commands[infinity[0]], infinity[1]) if infinity else None,
        Reproducer(Program(piece[0]), piece[1], piece[2]) if piece else None,
        native,
    )
