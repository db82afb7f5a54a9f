"""What several executors may share, so that an application pays for it once."""

from trivet import _native


class Threads:
    """Workers, which serve one executor at a time. 0 means the physical cores."""

    def __init__(self, count: int = 0) -> None:
        self._native = _native.Threads(count)

    @property
    def count(self) -> int:
        return self._native.count()


class Arena:
    """The memory for intermediate tensors, only as large as the largest of its executors needs.

    They take turns.
    """

    def __init__(self) -> None:
        self._native = _native.Arena()

    @property
    def bytes(self) -> int:
        """What it holds now."""
        return self._native.bytes()

    def release(self) -> None:
        """Gives the memory back to the system. The next run takes it again."""
        self._native.release()
