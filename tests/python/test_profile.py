"""What `trivet profile` reports. How fast anything is, is left to the benchmark."""

import json
import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from samples import assert_refused, command, identity, model, node, perceptron, report, save, value

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")


def profile(model_bytes, *arguments):
    return report("profile", save(model_bytes), "--runs", "3", *arguments)


def test_each_command_has_its_nodes_work_and_rates():
    found = profile(perceptron(width=64), "--shape", "batch=10", "--threads", "1")
    commands, peaks = found["commands"], found["peaks"]
    assert [c["sources"] for c in commands] == [["m0_node", "h0_node"], ["m1_node", "y_node"]]
    assert found["command_seconds"] == pytest.approx(sum(c["seconds"] for c in commands))
    for each in commands:
        assert (each["kernel"], each["arithmetic"], each["calls"]) == ("MatMul", "float", 1)
        assert each["results"] == [{"dtype": "float32", "shape": [10, 64]}]
        assert (each["operations"], each["bytes"]) == (2 * 10 * 64 * 64, 4 * 64 * (10 + 64 + 10))
        for amount, share, peak in [
            ("operations", "arithmetic_share", "float_operations"),
            ("bytes", "memory_share", "memory_bytes"),
        ]:
            rate = each[amount] / each["seconds"]
            assert each[f"{amount}_per_second"] == pytest.approx(rate)
            assert each[share] == pytest.approx(rate / peaks[f"{peak}_per_second"])


@pytest.mark.parametrize("instruction_set", ["plain", "avx2", ""])
def test_integer_product_is_held_against_the_integer_peak(instruction_set, monkeypatch):
    monkeypatch.setenv("TRIVET_ISA", instruction_set)
    ends = [value("x", [4, 32], np.uint8)], [value("y", [4, 16], np.int32)]
    weights = {"w": np.ones((32, 16), np.int8)}
    found = profile(model([node("MatMulInteger", ["x", "w"], "y")], *ends, weights))
    [product] = [each for each in found["commands"] if each["operations"] > 0]
    assert (product["arithmetic"], product["operations"]) == ("integer", 2 * 4 * 32 * 16)
    share = product["operations_per_second"] / found["peaks"]["integer_operations_per_second"]
    assert product["arithmetic_share"] == pytest.approx(share)
    # A peak loop that the compiler had removed would seem thousands of times faster.
    assert found["peaks"].pop("bf16_operations_per_second") == 0  # at full precision
    assert all(0 < peak < 5e12 * found["threads"] for peak in found["peaks"].values())


def test_table_has_a_row_and_a_bar_for_each_command_and_kernel():
    text = command("profile", save(perceptron()), "--runs", "3").stdout
    commands, kernels, run = re.split(r"(?m)^(?:Kernels|Run)\n", text)
    assert re.search(r"MatMul +float32\[1,16\] .* -> float32\[1,16\] +m1_node, y_node\n", commands)
    assert "█" * 10 in commands
    assert re.search(r"100\.0% █{10} .* MatMul +2\n", kernels)
    assert re.search(r"peak .* GFLOP/s .* GB/s", run)


def test_trace_has_a_lane_for_each_thread():
    arguments = ["--shape", "batch=4000", "--threads", "2", "--trace", "trace.json"]
    commands = profile(perceptron(width=128), *arguments)["commands"]
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    lanes = {each["tid"]: each["args"]["name"] for each in events if each["name"] == "thread_name"}
    tasks = [event for event in events if event["ph"] == "X"]
    assert list(lanes.values()) == ["caller", "worker 1"]
    assert len(tasks) == sum(each["tasks"] for each in commands) > len(commands)
    for task in tasks:
        source = commands[task["args"]["command"]]
        assert (task["name"], task["args"]["sources"]) == (source["kernel"], source["sources"])
        assert task["tid"] in lanes
    for lane in lanes:
        spans = sorted((task["ts"], task["dur"]) for task in tasks if task["tid"] == lane)
        assert all(a + length <= b + 1e-6 for (a, length), (b, _) in pairwise(spans))


def test_plain_loops_are_marked():
    result = command("profile", save(perceptron(dtype=np.float64)), "--runs", "1")
    assert "MatMul (reference)" in result.stdout


def test_model_without_commands_has_only_a_summary():
    assert command("profile", save(identity([2])), "--runs", "1").stdout.startswith("Run\n")


def test_trace_that_cannot_be_written_is_named():
    arguments = ["profile", save(perceptron()), "--runs", "1", "--trace", "missing/trace.json"]
    assert_refused(*arguments, saying=["missing/trace.json"])
