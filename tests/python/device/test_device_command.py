"""What the command says of devices."""

import json
from pathlib import Path

import numpy as np
import pytest
import samples
from device_processes import DEVICE, needs_hexagon
from samples import assert_refused, command, model, node, random, report, save, value

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")
ON_DEVICE = ["--backends", "device,cpu"]


def split():
    """Only `reference` has Atan."""
    nodes = [
        node("MatMul", ["x", "w"], "a"),
        node("Atan", ["a"], "b"),
        node("MatMul", ["b", "w"], "y"),
    ]
    ends = [[value(name, ["batch", 16])] for name in "xy"]
    return model(nodes, *ends, {"w": random(16, 16)})


def test_a_split_model_is_right_and_run_says_that_it_is_split():
    np.save("x.npy", x := random(3, 16))
    [line] = command("run", save(split()), "x.npy", *ON_DEVICE, "-o", "y.npy").stderr.splitlines()
    assert "1 of 3 nodes fell to the slow reference backend" in line
    samples.assert_close(np.load("y.npy"), samples.peer(split(), {"x": x})[0])
    assert_refused("run", "model.onnx", "x.npy", *ON_DEVICE, "--strict", saying=["'b_node'"])
    pinned = command(
        "run", "model.onnx", "x.npy", *ON_DEVICE, "--strict", "--pin", "b_node=reference"
    )
    assert pinned.stderr == ""


@needs_hexagon
def test_falling_to_the_cpu_is_not_silent():
    np.save("x.npy", random(1, 16))
    arguments = ["run", save(samples.perceptron()), "x.npy", "--backends", "hexagon,cpu"]
    assert "2 of 2 nodes fell to cpu" in command(*arguments).stderr
    assert_refused(*arguments, "--strict", saying=["fell to cpu", "float-heavy"])
    command("compile", "model.onnx", *arguments[3:], "-o", "m.trivet")
    assert_refused("run", "m.trivet", "x.npy", "--strict", saying=["fell to cpu"])


def test_inspect_gives_nodes_reasons_and_bytes_with_no_device(monkeypatch):
    monkeypatch.setenv("TRIVET_DEVICE", "/no/such/program")
    found = report("inspect", save(split()), *ON_DEVICE)
    assert [each["backend"] for each in found["placement"]] == ["device", "reference", "device"]
    assert found["placement"][1]["node"] == "b_node"
    assert found["placement"][1]["reason"].startswith("device: it has no kernel for the function")
    assert found["placement"][0]["bytes_out"] == "64*batch"
    crossing = {"backend": "device", "nodes": 1, "bytes_in": 64, "bytes_out": 64}
    assert found["partitions"][0] == found["partitions"][2] == crossing
    text = command("inspect", "model.onnx", *ON_DEVICE, "--shape", "batch=3").stdout
    assert "'b_node'" in text
    assert "192 B in, 192 B out" in text
    np.save("x.npy", random(1, 16))
    assert_refused("run", "model.onnx", "x.npy", *ON_DEVICE, saying=["'device' cannot start"])


def test_a_file_keeps_its_placement_and_takes_a_command():
    np.save("x.npy", random(1, 16))
    command("compile", save(split()), *ON_DEVICE, "--pin", "y_node=cpu", "-o", "a.trivet")
    command("compile", "a.trivet", "-o", "b.trivet")
    assert report("inspect", "b.trivet")["placement"][2]["reason"] == "pinned by 'y_node'"
    script = 'echo "$0" > seen; exec "$1"'
    command("run", "b.trivet", "x.npy", "--device-command", f"sh,-c,{script},a,,b $HOME,{DEVICE}")
    assert Path("seen").read_text() == "a,b $HOME\n"
    assert_refused("run", "b.trivet", "--pin", "cpu", saying=["Softmax=cpu"], status=2)


def test_profile_and_its_trace_have_the_devices_commands():
    found = report("profile", save(split()), *ON_DEVICE, "--runs", "3", "--trace", "trace.json")
    partition = [("device", name) for name in ["TransferIn", "MatMul", "TransferOut"]]
    commands = [(each["backend"], each["kernel"]) for each in found["commands"]]
    assert commands == [*partition, ("reference", "Unary"), *partition]
    assert all(each["seconds"] > 0 for each in found["commands"])
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    [device] = [event["pid"] for event in events if event["args"].get("name") == "device"]
    slices = [event for event in events if event["ph"] == "X"]
    there = [(event["name"], event["tid"] == 1) for event in slices if event["pid"] == device]
    assert there == [("TransferIn", False), ("MatMul", True), ("TransferOut", False)] * 2


def test_devices_says_what_is_usable_and_why_the_rest_is_not(monkeypatch):
    monkeypatch.setenv("TRIVET_HEXAGON_EMULATOR", "no-such-emulator")
    monkeypatch.setenv("TRIVET_HEXAGON", "anything")
    found = {each["name"]: each for each in report("devices")["backends"]}
    usable = [name for name in found if found[name]["usable"]]
    assert usable == ["cpu", "device", "opencl", "reference"]
    assert "cannot run 'no-such-emulator'" in found["hexagon"]["detail"]
    lines = command("devices", "--device-command", "false").stdout.splitlines()
    assert lines[1].split()[:3] == ["device", "not", "usable"]
    assert "exited with status 1" in lines[1]


def test_bytes_that_depend_on_a_size_with_no_name_say_so():
    ends = [[value(name, [None, 4])] for name in "xy"]
    found = report("inspect", save(model([node("Tanh", ["x"], "y")], *ends)), *ON_DEVICE)
    assert found["placement"][0]["bytes_in"] == "16*?"
    assert found["partitions"][0]["bytes_in"] == 16
