"""The caller's memory as a run's inputs and outputs, with no copy."""

from collections.abc import Sequence
from typing import Protocol

from trivet import _native
from trivet._errors import Error
from trivet._program import Program, expect_program
from trivet._turns import Turns


class SupportsDLPack(Protocol):
    """A NumPy array, a PyTorch tensor, or the like."""

    def __dlpack__(self) -> object: ...


class Buffer:
    """A memfd, a dma-buf or a file, mapped: with a `size` of 0, all from `offset` on.

    The descriptor may be closed afterwards. Each run makes a dma-buf's sync calls.
    """

    def __init__(
        self, descriptor: int, *, writable: bool = False, offset: int = 0, size: int = 0
    ) -> None:
        if offset < 0 or size < 0:
            raise Error(f"a buffer cannot have the offset {offset} and the size {size}")
        self._native = _native.Buffer(descriptor, bool(writable), offset, size)

    @property
    def size(self) -> int:
        return self._native.size()


class Bindings:
    """The inputs and outputs of one entry point, set up once and then given to `Executor.run`.

    Arrays must be C-contiguous and of the model's types: whatever would need a copy is an error.
    """

    def __init__(self, program: Program, *, entry_point: str | None = None) -> None:
        self._native = _native.Bindings(expect_program(program), entry_point or "")
        self._lock = Turns()

    def bind_input(
        self, name: str, memory: SupportsDLPack | Buffer, *, shape: Sequence[int] | None = None
    ) -> None:
        """Each run reads the elements as they are then. A Buffer needs any shape that is free."""
        with self._lock:
            self._native.bind_input(name, _unwrap(memory), shape)

    def bind_output(self, name: str, memory: SupportsDLPack | Buffer) -> None:
        """Each run writes the output at the memory's start, and returns a view of it."""
        with self._lock:
            self._native.bind_output(name, _unwrap(memory))

    def feed_back(self, output: str, input: str) -> None:
        """Has each run take, as that input, what the run before gave as that output.

        Binding the input gives the next run its value instead, as the first needs.
        """
        with self._lock:
            self._native.feed_back(output, input)


def _unwrap(memory: SupportsDLPack | Buffer) -> object:
    return memory._native if isinstance(memory, Buffer) else memory
