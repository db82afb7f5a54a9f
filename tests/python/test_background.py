"""Futures, deadlines and streams."""

import asyncio
import itertools
import os
import signal
import threading
from concurrent.futures import CancelledError

import numpy as np
import pytest
from samples import difference, random

import trivet

FOREVER = {"turns": np.int64(2**62)}


@pytest.fixture
def counting():
    """y = turns, the slow way."""
    body = trivet.Graph()
    body.input("step", np.int64, [])
    body.output("more", body.input("more", bool, []))
    body.output("sum", body.input("sum", np.float32, []) + 1)
    graph = trivet.Graph()
    turns = graph.input("turns", np.int64, [])
    graph.output("y", graph.apply("Loop", turns, None, np.float32(0), body=body, carried=1))
    return trivet.Executor(trivet.compile(graph))


def test_a_future_can_be_awaited(counting):
    async def main():
        futures = [counting.run_async({"turns": np.int64(n)}) for n in range(5)]
        return await asyncio.gather(*map(asyncio.wrap_future, futures))

    assert [outputs["y"] for outputs in asyncio.run(main())] == [0, 1, 2, 3, 4]


def test_cancelling_stops_a_run_that_has_begun(counting):
    future = counting.run_async(FOREVER)
    with pytest.raises(TimeoutError):
        future.result(0.02)
    assert future.cancel()
    with pytest.raises(CancelledError):
        future.result()
    assert counting.run({"turns": np.int64(3)})["y"] == 3


def test_a_timeout_ends_a_run(counting):
    assert counting.run_async(FOREVER, timeout=0.01).exception().code == "timeout"
    with pytest.raises(trivet.Error, match="cannot be -1"):
        counting.run(FOREVER, timeout=-1)
    assert counting.run({"turns": np.int64(3)}, timeout=float("inf"))["y"] == 3


def frames(count=None):
    """One array, filled again and again as a camera's is."""
    a, b = random(1, 3), np.zeros((1, 3), np.float32)
    for number in itertools.islice(itertools.count(), count):
        a[:] = number
        yield {"a": a, "b": b}


@pytest.fixture
def executor():
    return trivet.Executor(trivet.compile(difference()))


def test_a_stream_delivers_every_frame(executor):
    seen = {}
    assert executor.stream(frames(50), seen.__setitem__) == trivet.StreamStatistics(50, 0)
    assert [outputs["y"][0, 0] for outputs in seen.values()] == list(seen) == list(range(50))


def test_a_stream_ends_with_its_sink_or_an_exception(executor):
    assert executor.stream(frames(), lambda frame, _: frame < 3).delivered == 4
    with pytest.raises(ZeroDivisionError):
        executor.stream(frames(), lambda *_: 1 / 0)
    with pytest.raises(KeyError):
        executor.stream(({}[key] for key in "a"), print)


@pytest.fixture
def _interruptible():
    """A shell starts its background jobs with SIGINT ignored."""
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


@pytest.mark.usefixtures("_interruptible")
@pytest.mark.parametrize("receiver", [threading.main_thread, threading.current_thread])
def test_an_endless_stream_can_be_interrupted(executor, receiver):
    def sink(frame, _):
        if frame == 100:
            signal.pthread_kill(receiver().ident, signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        executor.stream(frames(), sink)
    assert executor.stream(frames(2), lambda *_: None).delivered == 2


def test_a_sink_may_use_the_executor(executor):
    def sink(_, outputs):
        assert not executor.run_async({"a": outputs["y"], "b": outputs["y"]}).result()["y"].any()

    assert executor.stream(frames(3), sink).delivered == 3


def test_futures_work_after_a_fork(executor):
    inputs = next(frames())
    executor.run_async(inputs).result()
    if (child := os.fork()) == 0:
        os._exit(executor.run_async(inputs).result()["y"].size)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 3
