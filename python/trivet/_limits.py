"""What a model or a file may ask of this process."""

from typing import Literal

from trivet import _native

Limit = Literal["rank", "nesting", "nodes", "folded_bytes", "pixels", "memory"]


def get_limit(limit: Limit) -> int:
    """Its value now. It starts as TRIVET_MAX_RANK or the like says, or else at its default."""
    return _native.get_limit(limit)


def set_limit(limit: Limit, value: int) -> None:
    """Raises or lowers it, for the whole process."""
    _native.set_limit(limit, value)
