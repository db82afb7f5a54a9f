"""The command and the package on OpenCL: without a driver, tuned, and placed by measurement."""

import json
import os
import pickle
import pty
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import samples
from public_files import corpus
from samples import assert_refused, command, model, node, random, report, save, value

import trivet

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")
ON_GPU = ["--backends", "opencl,cpu"]
ACROSS = ["--backends", "opencl", "--pin", "b_node=device", "--pin", "c_node=cpu"]


def branches(width=256):
    """A stem, three heavy branches, and their sum."""
    nodes = [node("Tanh", ["x"], "stem")]
    nodes += [node("MatMul", ["stem", f"w{name}"], name) for name in "abc"]
    nodes += [node("Sigmoid", [name], name * 2) for name in "abc"]
    nodes += [node("Concat", ["aa", "bb", "cc"], "y", axis=1)]
    weights = {f"w{name}": random(width, width, seed=i) / 8 for i, name in enumerate("abc")}
    ends = [value("x", ["batch", width])], [value("y", ["batch", 3 * width])]
    return model(nodes, *ends, weights)


def python(*arguments):
    return subprocess.check_output([sys.executable, *arguments], text=True).strip()


def assert_runs(path, source, x, *options):
    np.save("x.npy", x)
    result = command("run", path, "x.npy", *options, "-o", "y.npy")
    samples.assert_close(np.load("y.npy"), samples.peer(source, {"x": x})[0])
    return result


@pytest.mark.parametrize(
    ("variable", "reason"),
    [
        ("OCL_ICD_VENDORS", "no OpenCL driver is installed"),
        ("TRIVET_OPENCL_LIBRARY", "there is no usable OpenCL library: /no/such/place"),
    ],
)
def test_without_a_driver_it_says_why_and_the_cpu_steps_in(variable, reason, monkeypatch):
    source = samples.perceptron()
    command("compile", save(source), *ON_GPU, "-o", "m.trivet")
    monkeypatch.setenv(variable, "/no/such/place")
    [status] = [each for each in report("devices")["backends"] if each["name"] == "opencl"]
    assert not status["usable"]
    assert reason in status["detail"]
    assert "fell to cpu" in assert_runs("model.onnx", source, random(2, 16), *ON_GPU).stderr
    assert "placed again" in assert_runs("m.trivet", source, random(2, 16)).stderr
    assert reason in command("inspect", "m.trivet").stdout
    assert_refused("run", "model.onnx", "x.npy", *ON_GPU, "--strict", saying=[reason])
    assert reason in report("inspect", "model.onnx", "--backends", "auto")["measurement"]
    tuning = command("compile", "model.onnx", *ON_GPU, "--tune", "-o", "t.trivet")
    assert "nothing was tuned" in tuning.stderr


def test_a_device_is_chosen_by_index_or_by_name(monkeypatch):
    source = samples.perceptron()
    [detail] = [each.detail for each in trivet.devices() if each.name == "opencl"]
    for choice in ["0", detail[4:9].upper()]:
        assert_runs(save(source), source, random(2, 16), *ON_GPU, "--opencl-device", choice)
    arguments = ["run", "model.onnx", "x.npy", *ON_GPU]
    assert_refused(*arguments, "--opencl-device", "99", saying=["'99'", detail[:20]])
    assert_refused(*arguments[:3], "--backends", "auto", "--opencl-device", "99", saying=["'99'"])
    program = trivet.compile(source, backends=["opencl"], opencl_device=0)
    monkeypatch.setenv("TRIVET_OPENCL_DEVICE", "Voodoo")
    assert_refused(*arguments, saying=["'Voodoo'"])
    assert pickle.loads(pickle.dumps(program)).placement[0].backend == "opencl"
    with pytest.raises(trivet.Error, match="Voodoo"):
        trivet.load(program.to_bytes())


def test_one_model_runs_across_three_backends_each_in_a_lane_of_the_trace():
    source = branches()
    assert_runs(save(source), source, random(300, 256), *ACROSS)
    command("profile", "model.onnx", "x.npy", *ACROSS, "--runs", "3", "--trace", "trace.json")
    events = json.loads(Path("trace.json").read_text())["traceEvents"]
    names = {each["pid"]: each["args"]["name"] for each in events if each["name"] == "process_name"}
    assert sorted(names.values()) == ["cpu", "device", "opencl"]
    assert all(names[each["pid"]] == each["cat"] for each in events if each["ph"] == "X")


def test_tuning_shows_its_progress_and_a_later_start_builds_nothing(monkeypatch):
    source = samples.perceptron()
    arguments = [save(source), *ON_GPU, "--tune", "--shape", "batch=5", "-o", "m.trivet"]
    screen, terminal = pty.openpty()
    subprocess.run([samples.COMMAND, "compile", *arguments], stderr=terminal, check=True)
    assert b"11/11" in os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)
    assert "tuned on" in command("inspect", "m.trivet").stdout

    script = """
import numpy, trivet
executor = trivet.Executor(trivet.load("m.trivet"))
executor.run({"x": numpy.ones((5, 16), "f")})
print(executor.statistics.devices.builds)"""
    monkeypatch.setenv("POCL_CACHE_DIR", str(Path("empty").absolute()))
    assert python("-c", script) == "0"
    assert assert_runs("m.trivet", source, random(70, 16)).stderr == ""
    monkeypatch.setenv("TRIVET_OPENCL_TUNING", "0")
    assert python("-c", script) != "0"


def test_auto_keeps_what_it_measured_and_is_no_fallback():
    source = branches()
    np.save("x.npy", random(64, 256))
    made = report(
        "compile",
        save(source),
        "x.npy",
        "--backends",
        "auto,cpu,device,opencl",
        "--strict",
        "-o",
        "m.trivet",
    )
    found = report("inspect", "m.trivet")
    assert found["measurement"] == made["measurement"]
    for each in found["placement"]:
        assert each["measured"]
        assert all(f" {name} " in each["reason"] for name in ["cpu", "device", "opencl"])
    text = command("inspect", "m.trivet").stdout
    assert made["measurement"] in text
    assert found["placement"][0]["reason"] in text
    assert assert_runs("m.trivet", source, random(3, 256)).stderr == ""
    assert "chose" in report("compile", "m.trivet", "-o", "again.trivet")["measurement"]


def test_auto_measures_on_the_samples_that_it_is_given():
    graph = trivet.Graph()
    indices = graph.input("indices", np.int64, ["count"])
    graph.output("y", graph.apply("Gather", random(1, 4), indices))
    with pytest.raises(trivet.Error, match=r"indices int64\[1\], which are made up.*out of range"):
        trivet.compile(graph, backends=["auto"])
    program = trivet.compile(graph, backends=["auto"], sample_inputs={"indices": np.zeros(9, int)})
    assert "chose" in program.measurement


def test_auto_says_why_a_node_that_no_candidate_takes_is_on_reference():
    found = report("inspect", save(samples.perceptron(dtype=np.float64)), "--backends", "auto")
    assert found["placement"][0]["reason"].startswith("cpu: it has no float64")
    assert found["warnings"]


def test_the_script_for_gpus_finds_its_networks_right_and_wholly_on_the_device():
    script = Path(__file__).parents[3] / "bench" / "gpu.py"
    table = python(script, "--untuned", "--seconds", "0", save(samples.perceptron()))
    rows = [line.split(" | ") for line in table.splitlines() if " of " in line]
    assert len(rows) == 5
    assert all(len(set(row[1].split(" of "))) == 1 for row in rows)


def test_auto_takes_control_flow_and_language_models():
    np.save("sr.npy", np.int64(16000))
    voice = [corpus("silero-vad/silero_vad.onnx"), "--backends", "auto", "-o", "m.trivet"]
    command("compile", *voice, "sr=sr.npy", "--shape", "input=1x576", "--shape", "state=2x1x128")
    reasons = {each["reason"] for each in report("inspect", "m.trivet")["placement"]}
    assert "measured: it ran no command on the samples" in reasons
    [stories] = corpus("stories260K").glob("*.gguf")
    arguments = ["generate", stories, "-p", "Once", "-n", "8", "--temperature", "0"]
    assert command(*arguments, "--backends", "auto").stdout == command(*arguments).stdout
