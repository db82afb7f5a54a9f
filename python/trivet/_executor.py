"""Running a program."""

import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import ArrayLike, NDArray

from trivet import _native
from trivet._bindings import Bindings
from trivet._devices import DeviceStatistics
from trivet._errors import Error
from trivet._program import Program, expect_program
from trivet._resources import Arena, Threads

Inputs = Mapping[str, ArrayLike]
Outputs = dict[str, NDArray[Any]]

# After an interruption. One that takes longer is waiting for its source, and is left to it.
_SECONDS_TO_END_A_STREAM = 1
# A signal that arrives just before a wait, or on another thread, does not end the wait.
_SECONDS_BETWEEN_SIGNAL_CHECKS = 0.1


@dataclass(frozen=True)
class ExecutorStatistics:
    """What an executor holds, and what it has spent on binding."""

    arena_bytes: int  # the memory for intermediate tensors
    peak_live_bytes: int  # the largest set of them alive at once: no arena can be smaller
    binds: int  # plans made so far
    bind_seconds: float  # and the time that took
    cached_plans: int
    moved_to_cpu: bool  # after the loss of a device
    devices: DeviceStatistics


@dataclass(frozen=True)
class StreamStatistics:
    """What became of a stream's frames."""

    delivered: int
    dropped: int  # for newer ones


class Executor:
    """One caller's state over a program: threads, memory and cached plans.

    Calls from several threads are served one at a time. To run at the same time, give each thread
    an executor of its own.

    `threads` of 0 means the physical cores that the process may use. `cached_plans` is how many
    sets of input shapes keep their plans. A run that needs more than `memory_budget` bytes fails
    before it allocates them. Executors may share `Threads`, and an `Arena`.

    It starts the program's devices. After a run that loses one, the next restarts it or, with an
    `on_device_loss` of "cpu", moves its work to the CPU for good.
    """

    def __init__(
        self,
        program: Program,
        *,
        threads: int | Threads = 0,
        cached_plans: int = 16,
        memory_budget: int | None = None,
        arena: Arena | None = None,
        on_device_loss: Literal["restart", "cpu"] = "restart",
    ) -> None:
        native = expect_program(program)
        self._program = program
        self._threads = threads if isinstance(threads, Threads) else Threads(threads)
        shared = arena._native if arena else None
        self._native = _native.Executor(
            native, self._threads._native, shared, cached_plans, memory_budget or 0, on_device_loss
        )
        self._workers: dict[int, ThreadPoolExecutor] = {}  # by process: a fork inherits no thread

    def run(
        self,
        inputs: Inputs | Bindings,
        *,
        entry_point: str | None = None,
        floats: bool = False,
        outputs: Iterable[str] | None = None,
        timeout: float | None = None,
    ) -> Outputs:
        """Returns the outputs by name, in the model's order. Other threads run meanwhile.

        Each input must have the model's data type, and is never written. The outputs belong to the
        caller: they outlive later runs and the executor. `entry_point` is by default the first.

        With `floats`, a quantised input may also be given as floats, which are quantised for it,
        and quantised outputs come back as float32.

        `outputs` names those that are wanted: what only the others need is not computed. After
        `timeout` seconds, the run ends with an Error whose code is "timeout".
        """
        return self._run(inputs, _native.Request(entry_point, outputs, timeout, False), floats)

    def run_async(
        self,
        inputs: Inputs | Bindings,
        *,
        entry_point: str | None = None,
        floats: bool = False,
        outputs: Iterable[str] | None = None,
        timeout: float | None = None,
    ) -> Future[Outputs]:
        """Like `run`, but returns at once. Runs take place in the order of the calls.

        The future's `cancel` also stops a run that has begun. Leave the inputs alone until it is
        done. `asyncio.wrap_future` makes it awaitable.
        """
        request = _native.Request(entry_point, outputs, timeout, True)
        given = dict(inputs) if isinstance(inputs, Mapping) else inputs
        # It stays pending during the run, since a future that is running cannot be cancelled.
        future: Future[Outputs] = Future()
        future.add_done_callback(lambda _: request.stop())

        def work() -> None:
            try:
                result = self._run(given, request, floats)
            except Exception as error:
                if future.set_running_or_notify_cancel():
                    future.set_exception(error)
            else:
                if future.set_running_or_notify_cancel():
                    future.set_result(result)

        self._workers.setdefault(os.getpid(), ThreadPoolExecutor(1, "trivet")).submit(work)
        return future

    def stream(
        self,
        frames: Iterable[Inputs],
        sink: Callable[[int, Outputs], bool | None],
        *,
        latest_only: bool = False,
        entry_point: str | None = None,
        outputs: Iterable[str] | None = None,
        timeout: float | None = None,
    ) -> StreamStatistics:
        """Runs each of `frames`, while the next is fetched and the last is delivered.

        `sink` gets a frame's number and its outputs, and ends the stream by returning False. With
        `latest_only`, a frame that is waiting gives way to a newer one. The frames are fetched on
        one thread and delivered on another, and an exception from either is raised here.
        `timeout` is for the whole stream, which cannot end while it waits for a frame.
        """

        def deliver(frame: int, results: Outputs) -> bool:
            goes_on = sink(frame, results)
            return goes_on is None or bool(goes_on)

        request = _native.Request(entry_point, outputs, timeout, True)
        source = iter(frames)
        ended: Future[tuple[int, int]] = Future()

        def work() -> None:
            try:
                ended.set_result(self._native.stream(source, deliver, bool(latest_only), request))
            except BaseException as error:
                ended.set_exception(error)

        # Not on this thread, so that it can take a KeyboardInterrupt.
        worker = threading.Thread(target=work, daemon=True)
        try:
            worker.start()
            while not ended.done():
                wait([ended], _SECONDS_BETWEEN_SIGNAL_CHECKS)
            return StreamStatistics(*ended.result())
        finally:
            request.stop()
            if worker.is_alive():
                worker.join(_SECONDS_TO_END_A_STREAM)

    def state(self, name: str) -> NDArray[Any]:
        """A copy of a state tensor."""
        return self._native.state(name)

    def set_state(self, name: str, value: ArrayLike) -> None:
        self._native.set_state(name, value)

    def resize_state(self, name: str, shape: Sequence[int]) -> None:
        """Makes a state zeros, of a shape that its free sizes allow."""
        self._native.resize_state(name, list(shape))

    def reset(self, name: str | None = None) -> None:
        """Returns a state tensor to its initial value, or by default all of them."""
        if name is None:
            self._native.reset()
        else:
            self._native.reset_state(name)

    def release_memory(self) -> None:
        """For an executor that will be idle: gives back its arena, and keeps plans and state."""
        self._native.release_memory()

    @property
    def program(self) -> Program:
        return self._program

    @property
    def threads(self) -> int:
        return self._threads.count

    @property
    def statistics(self) -> ExecutorStatistics:
        return statistics_of(self._native)

    def _run(self, inputs: Inputs | Bindings, request: _native.Request, floats: bool) -> Outputs:
        if not isinstance(inputs, Bindings):
            return self._native.run(inputs, request, bool(floats))
        if floats:
            raise Error("bound memory is never converted, so `floats` does not go with Bindings")
        with inputs._lock:
            return self._native.run_bound(inputs._native, request)


def statistics_of(executor: _native.Executor) -> ExecutorStatistics:
    arena, peak, binds, seconds, plans, moved, devices = executor.statistics()
    return ExecutorStatistics(arena, peak, binds, seconds, plans, moved, DeviceStatistics(*devices))
