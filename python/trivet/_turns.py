"""The lock by which threads take turns at one of Trivet's objects."""

import os
import threading
import weakref

from trivet._errors import Error


class Turns:
    """Re-entrant. A forked child gets an error where it would wait for a thread that it lacks."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._was_held_at_fork = False
        _ALL.add(self)

    def __enter__(self) -> None:
        if self._was_held_at_fork:
            raise Error("this object was in use when the process was forked; make another")
        self._lock.acquire()

    def __exit__(self, *_: object) -> None:
        self._lock.release()


_ALL: weakref.WeakSet[Turns] = weakref.WeakSet()


def _mark_those_held() -> None:
    for turns in _ALL:
        if turns._lock.acquire(blocking=False):
            turns._lock.release()
        else:
            turns._was_held_at_fork = True


os.register_at_fork(after_in_child=_mark_those_held)
