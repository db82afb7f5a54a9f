import gc
import os

import numpy as np
import pytest
from samples import difference, random

import trivet


@pytest.fixture
def executor():
    return trivet.Executor(trivet.compile(difference()))


@pytest.fixture
def bindings(executor):
    made = trivet.Bindings(executor.program)
    made.bind_input("b", np.ones((2, 3), np.float32))
    return made


class OnlyDlPack:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__


@pytest.mark.parametrize("lend", [lambda array: array, OnlyDlPack])
def test_arrays_are_used_where_they_lie(executor, bindings, lend):
    a, y = random(2, 3), random(2, 3)
    bindings.bind_input("a", lend(a))
    bindings.bind_output("y", lend(y))
    a[:] = 5
    gc.collect()
    assert np.shares_memory(executor.run(bindings)["y"], y)
    assert (y == 4).all()


def test_an_output_that_is_not_bound_outlives_the_next_run(executor, bindings):
    a = random(2, 3)
    bindings.bind_input("a", a)
    first, expected = executor.run(bindings)["y"], a - 1
    a[:] = 0
    executor.run(bindings)
    np.testing.assert_array_equal(first, expected)


def test_a_memfd_is_read_and_written(executor, bindings):
    descriptor = os.memfd_create("frames")
    os.write(descriptor, np.arange(12, dtype=np.float32).tobytes())
    bindings.bind_input("a", trivet.Buffer(descriptor, size=24), shape=(2, 3))
    bindings.bind_output("y", trivet.Buffer(descriptor, writable=True, offset=24))
    executor.run(bindings)
    assert np.frombuffer(os.pread(descriptor, 24, 24), np.float32).tolist() == [-1, 0, 1, 2, 3, 4]
    os.close(descriptor)


def test_an_output_feeds_the_next_run(executor, bindings):
    bindings.bind_input("a", np.zeros((2, 3), np.float32))
    bindings.feed_back("y", "a")
    results = [executor.run(bindings)["y"] for _ in range(4)]
    assert [y[0, 0] for y in results] == [-1, -2, -3, -4]


@pytest.mark.parametrize(
    ("memory", "saying"),
    [
        (random(3, 2).T, "C-contiguous"),
        (OnlyDlPack(random(3, 2).T), "dense and row-major"),
        (np.zeros((2, 3)), "float64"),
        (np.frombuffer(bytes(24), np.float32).reshape(2, 3), "read-only"),
        ([[1, 2, 3]], "not list"),
    ],
)
def test_whatever_would_need_a_copy_is_refused(bindings, memory, saying):
    with pytest.raises(trivet.Error, match=f"output 'y'.*{saying}"):
        bindings.bind_output("y", memory)
