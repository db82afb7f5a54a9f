"""Turning a float model into one of 8-bit integers."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Unpack

from numpy.typing import ArrayLike

from trivet import _native
from trivet._errors import Error
from trivet._program import CompileOptions, Model, Program, compile_options, names_of, native_model
from trivet._verify import Progress


@dataclass(frozen=True)
class QuantizedLayer:
    """A convolution or a product with constant weights."""

    node: str
    op: str
    sources: tuple[str, ...]
    snr: float  # in decibels, with only its own data and weights rounded
    quantized: bool


@dataclass(frozen=True)
class QuantizedOutput:
    """An output of the quantised model."""

    name: str
    snr: float  # of the whole against the float model, on the calibration


@dataclass(frozen=True)
class QuantizedModel:
    """What `quantize` made. The program takes and gives what the float model does."""

    program: Program
    layers: list[QuantizedLayer] = field(repr=False)
    outputs: list[QuantizedOutput]
    notices: list[str]  # why the result may be poor, and what to try


def quantize(
    model: Model,
    calibration: Iterable[Mapping[str, ArrayLike]] | None = None,
    *,
    ranges: Literal["minmax", "percentile", "mse"] | None = None,
    percentile: float | None = None,
    correct_bias: bool = True,
    keep_float: Sequence[str] = (),
    keep_worst: int = 0,
    least_snr: float | None = None,
    entry_point: str | None = None,
    threads: int = 0,
    progress: Progress | None = None,
    **options: Unpack[CompileOptions],
) -> QuantizedModel:
    """Quantises a model by running it on `calibration`: inputs like those that it will get.

    A sequence is read several times, and need not be in memory. With None, one set of inputs is
    made up, which is good only for timing. These stay in floats: the nodes or operators that
    `keep_float` names, the `keep_worst` noisiest layers, and those below `least_snr` decibels.
    The `ranges` are by default "mse". A `percentile`, by default 99.99, implies those of its name.
    `options` are those of `compile`.
    """
    if isinstance(calibration, Mapping):
        raise TypeError("the calibration is a list of inputs, each a dict from names to arrays")
    is_indexed = hasattr(calibration, "__getitem__") and hasattr(calibration, "__len__")
    samples: Any = calibration if is_indexed else list(calibration or ())
    if calibration is not None and len(samples) == 0:
        raise Error("the calibration has no samples")
    options.setdefault("sample_threads", threads)
    program, layers, outputs, notices = _native.quantize(
        native_model(model),
        samples,
        ranges or ("mse" if percentile is None else "percentile"),
        99.99 if percentile is None else percentile,
        bool(correct_bias),
        names_of(keep_float),
        keep_worst,
        least_snr,
        entry_point,
        threads,
        compile_options(**options),
        progress,
    )
    return QuantizedModel(
        Program(program),
        [QuantizedLayer(*each) for each in layers],
        [QuantizedOutput(*each) for each in outputs],
        list(notices),
    )
