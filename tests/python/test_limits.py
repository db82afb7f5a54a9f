"""Each limit refuses what is past it, says how to raise it, and can be raised."""

import contextlib
import os
import resource
import subprocess

import numpy as np
import pytest
from onnx import TensorProto, helper
from PIL import Image
from samples import COMMAND, assert_refused, command, identity, model, node, perceptron, save, value

import trivet

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")
ONE = {"x": np.ones(1, np.float32)}
ENDS = [value("x", [1])], [value("y", None)]


@contextlib.contextmanager
def limit(name, setting):
    before = trivet.get_limit(name)
    trivet.set_limit(name, setting)
    try:
        yield
    finally:
        trivet.set_limit(name, before)


def run(source, inputs=ONE, **options):
    return trivet.Executor(trivet.compile(source, **options)).run(inputs)["y"]


def refusal(work, *arguments):
    with pytest.raises(trivet.Error) as raised:
        work(*arguments)
    assert raised.value.code == "limit"
    return str(raised.value)


def chain(count):
    names = ["x", *(f"h{i}" for i in range(count - 1)), "y"]
    return model([node("Neg", [names[i]], names[i + 1]) for i in range(count)], *ENDS)


def nested_functions(depth, calls=1):
    """Each calls the next so many times, and the last negates."""
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("own", 1)]
    names = ["x", *(f"h{i}" for i in range(calls - 1)), "y"]
    bodies = [
        [node(f"f{level + 1}", [names[i]], names[i + 1], domain="own") for i in range(calls)]
        for level in range(depth - 1)
    ]
    functions = [
        helper.make_function("own", f"f{level}", ["x"], ["y"], body, opsets)
        for level, body in enumerate([*bodies, [node("Neg", ["x"], "y")]])
    ]
    graph = helper.make_graph([node("f0", ["x"], "y", domain="own")], "test", *ENDS)
    return helper.make_model(graph, opset_imports=opsets, functions=functions).SerializeToString()


def spread(count):
    """y = the sum of so many copies of x"""
    nodes = [node("Expand", ["x", "shape"], "wide"), node("ReduceSum", ["wide"], "y")]
    return model(nodes, *ENDS, {"shape": np.array([count])})


def test_the_defaults_are_the_documented_ones():
    names = ["rank", "nesting", "nodes", "folded_bytes", "pixels"]
    assert [*map(trivet.get_limit, names)] == [32, 64, 10**6, 2**30, 250 * 10**6]
    assert trivet.get_limit("memory") >= 2**30


def test_rank():
    inputs = {"x": np.ones([1] * 40, np.float32)}
    negation = model([node("Neg", ["x"], "y")], [value("x", [1] * 40)], [value("y", None)])
    assert "40 axes; the limit is 32, and TRIVET_MAX_RANK" in refusal(run, negation, inputs)
    with limit("rank", 40):
        assert run(negation, inputs).item() == -1


def test_nesting():
    assert "TRIVET_MAX_NESTING" in refusal(run, nested_functions(100))
    with limit("nesting", 100):
        assert run(nested_functions(100)) == -1


def test_nodes_count_once_functions_are_expanded():
    with limit("nodes", 1000):
        assert run(chain(900)) == 1
        assert "TRIVET_MAX_NODES" in refusal(run, chain(1001))
        assert "TRIVET_MAX_NODES" in refusal(run, nested_functions(50, calls=2))


def test_a_saved_program_is_held_to_the_limits_of_whoever_loads_it():
    saved = trivet.compile(perceptron(layers=20)).to_bytes()
    with limit("nodes", 10):
        assert "TRIVET_MAX_NODES" in refusal(trivet.load, saved)


def test_what_would_fold_past_its_limit_waits_for_the_run():
    nodes = [node("Concat", ["w", "w"], "twice", axis=0), node("Mul", ["x", "twice"], "y")]
    doubled = model(nodes, *ENDS, {"w": np.arange(100_000, dtype=np.float32)})

    def operators():
        return [placed.op for placed in trivet.compile(doubled).placement]

    assert "Concat" not in operators()
    expected = run(doubled)
    with limit("folded_bytes", 100_000):
        assert "Concat" in operators()
        assert np.array_equal(run(doubled), expected)


@pytest.mark.parametrize("op", ["MaxPool", "AveragePool"])
@pytest.mark.parametrize("threads", [1, 2])
def test_a_pool_that_would_take_hours_waits_for_the_run_and_yields_to_its_deadline(op, threads):
    nodes = [
        node("ConstantOfShape", ["shape"], "c"),
        node(op, ["c"], "pooled", kernel_shape=[1023] * 2, pads=[511] * 4),
        node("Mul", ["x", "pooled"], "y"),
    ]
    program = trivet.compile(model(nodes, *ENDS, {"shape": np.array([1, 1, 1024, 1024])}))
    with pytest.raises(trivet.Error, match="deadline"):
        trivet.Executor(program, threads=threads).run(ONE, timeout=0.05)


@pytest.mark.parametrize("backend", ["cpu", "reference"])
def test_memory(backend):
    assert "TRIVET_MAX_MEMORY" in refusal(lambda: run(spread(2**44), backends=[backend]))


@pytest.mark.parametrize("backend", ["cpu", "device", "reference"])
@pytest.mark.parametrize(
    ("op", "operands", "mode", "amounts"),
    [
        ("Pad", ["x", "amounts"], "edge", [0, 2**44]),
        ("Resize", ["x", "", "", "amounts"], "nearest", [2**44]),
        ("Resize", ["x", "", "", "amounts"], "linear", [2**44]),
    ],
)
def test_a_table_of_indices_counts_before_it_is_made(backend, op, operands, mode, amounts):
    wide = model([node(op, operands, "y", mode=mode)], *ENDS, {"amounts": np.array(amounts)})
    assert "TRIVET_MAX_MEMORY" in refusal(lambda: run(wide, backends=[backend]))


def test_memory_is_counted_back_when_it_is_freed(monkeypatch):
    monkeypatch.setenv("TRIVET_MAX_MEMORY", "10M")
    np.save("x.npy", ONE["x"])
    arguments = ["x.npy", "--backends", "reference"]
    command("run", save(spread(2**21)), "--each", *["x.npy"] * 20, *arguments)
    assert_refused("run", save(spread(2**22)), *arguments, saying=["the limit is 10485760"])


def test_pixels(monkeypatch):
    Image.new("RGB", (100, 50)).save("x.png")
    arguments = ["run", save(identity([3, 8, 8])), "x.png"]
    monkeypatch.setenv("TRIVET_MAX_PIXELS", "4999")
    assert_refused(*arguments, saying=["x.png", "100 by 50", "TRIVET_MAX_PIXELS"])
    monkeypatch.setenv("TRIVET_MAX_PIXELS", "5K")
    command(*arguments)


@pytest.mark.parametrize("setting", ["-1", "1.5G", "4 GB", "lots"])
def test_a_setting_that_is_no_number_is_named(monkeypatch, setting):
    monkeypatch.setenv("TRIVET_MAX_NODES", setting)
    assert_refused("inspect", save(chain(2)), saying=["TRIVET_MAX_NODES", setting])


def test_an_unknown_limit_is_refused():
    with pytest.raises(trivet.Error, match="folded_bytes"):
        trivet.set_limit("size", 1)


def run_under_a_cap(source):
    return subprocess.run(
        [COMMAND, "run", save(source), "x.npy", "--threads", "1"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30)),
        env=os.environ | {"MALLOC_ARENA_MAX": "1"},
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )


def doubling_constant():
    nodes = [node("Concat", [f"c{i}", f"c{i}"], f"c{i + 1}", axis=0) for i in range(45)]
    return model([*nodes, node("Mul", ["x", "c45"], "y")], *ENDS, {"c0": ONE["x"]})


def huge_fill():
    one = helper.make_tensor("one", TensorProto.FLOAT, [1], [1])
    nodes = [node("ConstantOfShape", ["shape"], "c", value=one), node("Mul", ["x", "c"], "y")]
    return model(nodes, *ENDS, {"shape": np.array([2**20, 2**20])})


@pytest.mark.parametrize(
    "make",
    [doubling_constant, huge_fill, lambda: spread(2**30), lambda: nested_functions(50, calls=2)],
)
def test_a_small_file_that_asks_for_much_is_refused_under_a_cap(make):
    np.save("x.npy", ONE["x"])
    result = run_under_a_cap(make())
    assert result.returncode == 1
    [line] = result.stderr.splitlines()
    assert "limit" in line or "out of memory" in line


def test_a_functions_constant_is_decoded_once_for_all_its_calls():
    """Its 8 MB are varints, so a thousand calls would otherwise take 8 GB."""
    opsets = [helper.make_opsetid("", 18), helper.make_opsetid("own", 1)]
    table = helper.make_tensor("table", TensorProto.INT64, [2**20], [*range(1, 2**20), 0])
    body = [node("Constant", [], "table", value=table), node("Gather", ["table", "x"], "y")]
    names = ["x", *(f"h{i}" for i in range(999)), "y"]
    calls = [node("next", [names[i]], names[i + 1], domain="own") for i in range(1000)]
    ends = ([helper.make_tensor_value_info(name, TensorProto.INT64, [1])] for name in "xy")
    counter = helper.make_model(
        helper.make_graph(calls, "test", *ends),
        opset_imports=opsets,
        functions=[helper.make_function("own", "next", ["x"], ["y"], body, opsets)],
    )
    np.save("x.npy", np.array([7]))
    result = run_under_a_cap(counter.SerializeToString())
    assert result.returncode == 0, result.stderr
    assert "1007" in result.stdout
