"""Operators of the application's own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from trivet import _native
from trivet._graph import Shape

Attributes = dict[str, tuple[Any, ...]]

_registered: list[object] = []


@dataclass(frozen=True)
class TensorType:
    """An operand or a result, as a shape rule sees it. The shape is as TensorInfo's."""

    dtype: DTypeLike
    shape: Shape | None


def register_operator(
    name: str,
    infer: Callable[..., TensorType | Sequence[TensorType]],
    run: Callable[..., ArrayLike | tuple[ArrayLike, ...]],
) -> None:
    """Supplies an operator, for as long as the process lasts. An ONNX node's name is DOMAIN.TYPE.

    `infer` gives the results' types and `run` their arrays, several as a tuple. Both take the
    operands, with None for one that is absent, and then the attributes as keywords, each a tuple.

    `infer` is called as a model compiles, where sizes may be names or None, and again on numbers
    for each new set of shapes. Equal inputs must give equal results.
    """

    def rule(attributes: Attributes, types: Sequence[Any]) -> list[tuple[Any, Any]]:
        results = infer(*(TensorType(*kind) if kind else None for kind in types), **attributes)
        listed = [results] if isinstance(results, TensorType) else results
        return [(each.dtype, each.shape) for each in listed]

    def kernel(attributes: Attributes, arrays: Sequence[Any]) -> Sequence[object]:
        results = run(*arrays, **attributes)
        return results if isinstance(results, tuple) else [results]

    _native.register_operator(name, rule, kernel)
    _registered.extend((rule, kernel))
