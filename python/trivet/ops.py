"""A function for each common node of a `trivet.Graph`, whose `add` takes any other.

Each adds to the graph of its first operand. The others may be arrays, which become constants.
Images are channels-last: [batch, spatial axes..., channels].
"""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from trivet._errors import Error
from trivet._graph import Operand, Value
from trivet._program import Quantization

Padding = Literal["same_upper", "same_lower"] | Sequence[int]
Reduction = Literal["sum", "mean", "product", "minimum", "maximum"]
Attribute = int | float | str | Sequence[int] | Sequence[float] | Sequence[str]


def unary(function: str, x: Value, alpha: float = 0, beta: float = 0) -> Value:
    """Any function of include/trivet/functions.h, such as "exp" or "leaky_relu"."""
    activation = {"function": function, "alpha": alpha, "beta": beta}
    return x.graph.apply("Unary", x, activation=activation)


def clamp(x: Value, low: float, high: float) -> Value:
    return unary("clamp", x, low, high)


def relu(x: Value) -> Value:
    return clamp(x, 0, math.inf)


def sigmoid(x: Value) -> Value:
    return unary("sigmoid", x)


def gelu(x: Value) -> Value:
    return unary("gelu", x)


def binary(function: str, a: Value, b: Operand) -> Value:
    """Such as "maximum" or "less"."""
    return a._binary(function, a, b)


def select(condition: Value, if_true: Operand, if_false: Operand) -> Value:
    return condition.graph.apply("Select", condition, *_alike(if_true, if_false))


def cast(x: Value, to: DTypeLike) -> Value:
    return x.graph.apply("Cast", x, to=to)


def quantize(x: Value, to: DTypeLike, quantization: Quantization) -> Value:
    return x.graph.apply("Quantize", x, to=to, quantization=quantization)


def dequantize(x: Value, quantization: Quantization) -> Value:
    return x.graph.apply("Dequantize", x, quantization=quantization)


def shape_of(x: Value) -> Value:
    return x.graph.apply("ShapeOf", x)


def reshape(x: Value, sizes: Value | Sequence[int]) -> Value:
    """One size may be -1, for whatever is left."""
    return x.graph.apply("Reshape", x, _integers(sizes))


def expand(x: Value, sizes: Value | Sequence[int]) -> Value:
    return x.graph.apply("Expand", x, _integers(sizes))


def squeeze(x: Value, axes: Sequence[int]) -> Value:
    return x.graph.apply("Squeeze", x, _integers(axes))


def unsqueeze(x: Value, axes: Sequence[int]) -> Value:
    return x.graph.apply("Unsqueeze", x, _integers(axes))


def transpose(x: Value, axes: Sequence[int]) -> Value:
    return x.graph.apply("Transpose", x, axes=axes)


def concat(parts: Sequence[Operand], axis: int) -> Value:
    return _first_value(parts).graph.apply("Concat", *_alike(*parts), axis=axis)


def slice(x: Value, axis: int, start: int, end: int, step: int = 1) -> Value:
    return x.graph.apply("Slice", x, *(_integers([n]) for n in (start, end, axis, step)))


def gather(x: Operand, indices: Operand, axis: int = 0) -> Value:
    return _first_value([x, indices]).graph.apply("Gather", x, indices, axis=axis)


def reduce(reduction: Reduction, x: Value, axes: Sequence[int], *, keep_axes: bool = True) -> Value:
    return x.graph.apply("Reduce", x, _integers(axes), reduction=reduction, keep_axes=keep_axes)


def softmax(x: Value, axis: int = -1) -> Value:
    return x.graph.apply("Softmax", x, axis=axis)


def layer_norm(
    x: Value,
    scale: "Operand | None" = None,
    bias: "Operand | None" = None,
    *,
    axis: int = -1,
    epsilon: float = 1e-5,
) -> Value:
    return x.graph.apply("LayerNorm", *_alike(x, scale, bias), axis=axis, epsilon=epsilon)


def matmul(a: Value, b: Operand, bias: "Operand | None" = None) -> Value:
    return a.graph.apply("MatMul", *_alike(a, b, bias))


def attention(
    query: Value,
    key: Operand,
    value: Operand,
    mask: "Operand | None" = None,
    *,
    scale: float | None = None,
    causal: bool = False,
) -> Value:
    """On [batch, heads, positions, depth]. The mask is added to the scores."""
    return query.graph.apply(
        "Attention", *_alike(query, key, value, mask), scale=scale, causal=causal
    )


def conv(
    x: Value,
    weights: Operand,
    bias: "Operand | None" = None,
    *,
    strides: Sequence[int] = (),
    dilations: Sequence[int] = (),
    padding: Padding = (),
    groups: int = 1,
) -> Value:
    """The weights are [out, in / groups, kernel...]. Pads list the beginnings, then the ends."""
    window = _window(strides, dilations, padding)
    return x.graph.apply("Conv", *_alike(x, weights, bias), window=window, groups=groups)


def pool(
    reduction: Literal["maximum", "mean", "sum"],
    x: Value,
    kernel: Sequence[int],
    *,
    strides: Sequence[int] = (),
    padding: Padding = (),
) -> Value:
    window = _window(strides, (), padding)
    return x.graph.apply("Pool", x, reduction=reduction, kernel=kernel, window=window)


def custom(name: str, /, *operands: "Operand | None", **attributes: Attribute) -> list[Value]:
    """The results of an operator that `trivet.register_operator` was given."""
    records = []
    for attribute, given in attributes.items():
        values = np.ravel(given)
        member = {"U": "texts", "f": "floats"}.get(values.dtype.kind, "integers")
        records.append({"name": attribute, member: values.tolist()})
    return _first_value(operands).graph.add("Custom", *operands, name=name, attributes=records)


def _alike(*operands: "Operand | None") -> list["Operand | None"]:
    """Python's numbers take the type of the first Value, if there is one."""
    values = [operand for operand in operands if isinstance(operand, Value)]
    return [values[0]._like(operand) if values else operand for operand in operands]


def _integers(numbers: Value | Sequence[int]) -> Value | NDArray[np.int64]:
    return numbers if isinstance(numbers, Value) else np.array(numbers, np.int64)


def _window(strides: Sequence[int], dilations: Sequence[int], padding: Padding) -> object:
    pads = "padding" if isinstance(padding, str) else "pads"
    return {"strides": strides, "dilations": dilations, pads: padding}


def _first_value(operands: Sequence[object]) -> Value:
    for operand in operands:
        if isinstance(operand, Value):
            return operand
    raise Error("at least one operand must be a Value, to say which graph is meant")
