"""Building a model in code. `trivet.ops` has a function for each common node."""

from collections.abc import Sequence
from dataclasses import asdict, is_dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from trivet import _native
from trivet._errors import Error

Shape: TypeAlias = Sequence[int | str | None]
Operand: TypeAlias = "Value | ArrayLike"


_Given = TypeVar("_Given")


def _typed(operand: _Given, dtype: np.dtype[Any]) -> _Given | NDArray[Any]:
    """Python's numbers and lists take that type. Arrays keep their own."""
    if not isinstance(operand, int | float | list | tuple | np.generic):
        return operand
    converted = np.asarray(operand).astype(dtype)
    if dtype.kind in "biu" and not np.array_equal(converted, operand):
        raise Error(f"{dtype} cannot hold {operand!r}")
    return converted


class Value:
    """A tensor in a graph. Arithmetic on it adds nodes."""

    __array_ufunc__ = None  # so that `array + value` comes here too

    def __init__(self, graph: "Graph", native: _native.Value) -> None:
        self.graph = graph
        self._native = native

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._native.dtype()

    @property
    def shape(self) -> tuple[int | str | None, ...] | None:
        """As TensorInfo's."""
        return self._native.shape()

    def __repr__(self) -> str:
        return f"Value({self.dtype}, {self.shape})"

    def __add__(self, other: Operand) -> "Value":
        return self._binary("add", self, other)

    def __radd__(self, other: Operand) -> "Value":
        return self._binary("add", other, self)

    def __sub__(self, other: Operand) -> "Value":
        return self._binary("subtract", self, other)

    def __rsub__(self, other: Operand) -> "Value":
        return self._binary("subtract", other, self)

    def __mul__(self, other: Operand) -> "Value":
        return self._binary("multiply", self, other)

    def __rmul__(self, other: Operand) -> "Value":
        return self._binary("multiply", other, self)

    def __truediv__(self, other: Operand) -> "Value":
        return self._binary("divide", self, other)

    def __rtruediv__(self, other: Operand) -> "Value":
        return self._binary("divide", other, self)

    def __pow__(self, other: Operand) -> "Value":
        return self._binary("power", self, other)

    def __rpow__(self, other: Operand) -> "Value":
        return self._binary("power", other, self)

    def __matmul__(self, other: Operand) -> "Value":
        return self.graph.apply("MatMul", self, self._like(other))

    def __rmatmul__(self, other: Operand) -> "Value":
        return self.graph.apply("MatMul", self._like(other), self)

    def __neg__(self) -> "Value":
        return self.graph.apply("Unary", self, activation={"function": "negate"})

    def _binary(self, function: str, a: Operand, b: Operand) -> "Value":
        return self.graph.apply("Binary", self._like(a), self._like(b), function=function)

    def _like(self, other: _Given) -> _Given | NDArray[Any]:
        return _typed(other, self.dtype)


class Graph:
    """A model as values and the nodes that compute them, for `trivet.compile`.

    Each call checks types and shapes at once. Arrays are copied as they are added.
    """

    def __init__(self) -> None:
        self._native = _native.Graph()
        self._is_subgraph = False

    def input(
        self, name: str, dtype: DTypeLike, shape: Shape | None, *, default: ArrayLike | None = None
    ) -> Value:
        """A size is a number, a name for one that runs may vary, or None."""
        return Value(self, self._open().input(name, dtype, shape, _typed(default, np.dtype(dtype))))

    def constant(self, array: ArrayLike) -> Value:
        return Value(self, self._open().constant(array))

    def state(self, name: str, initial: ArrayLike) -> Value:
        """A tensor that each executor keeps between runs."""
        return Value(self, self._open().state(name, initial))

    def assign(self, state: Value, next: Operand) -> None:
        """Makes `next` what the following run finds in `state`."""
        self._open().assign(state._native, self._operand(state._like(next)))

    def output(self, name: str, value: Operand) -> None:
        self._open().output(name, self._operand(value))

    def add(
        self, operator: str, /, *operands: "Operand | None", **attributes: object
    ) -> list[Value]:
        """Appends a node of any core operator, and returns its results.

        Operators, attributes and enumerators have their names in include/trivet/operators/. A
        struct is a dict: `add("Conv", x, w, window={"strides": [2, 2], "padding": "same_upper"})`.
        An operand that is absent is None. A Graph that is given as an attribute is then complete.
        """
        natives = [None if operand is None else self._operand(operand) for operand in operands]
        subgraphs = [graph for graph in attributes.values() if isinstance(graph, Graph)]
        if self in subgraphs:
            raise Error("a graph cannot be its own subgraph")
        plain = {name: _plain(attribute) for name, attribute in attributes.items()}
        results = self._open().add(operator, plain, natives)
        for graph in subgraphs:
            graph._is_subgraph = True
        return [Value(self, result) for result in results]

    def apply(self, operator: str, /, *operands: "Operand | None", **attributes: object) -> Value:
        """The first result of `add`."""
        return self.add(operator, *operands, **attributes)[0]

    def __str__(self) -> str:
        return self._native.text()

    def _open(self) -> _native.Graph:
        if self._is_subgraph:
            raise Error("the graph is part of another, and can no longer change")
        return self._native

    def _operand(self, operand: Operand) -> _native.Value:
        return (operand if isinstance(operand, Value) else self.constant(operand))._native


def _plain(attribute: object) -> object:
    if isinstance(attribute, Graph):
        return attribute._native
    if is_dataclass(attribute) and not isinstance(attribute, type):
        return asdict(attribute)
    return attribute
