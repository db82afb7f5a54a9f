"""Saving and loading through the package and the command."""

import os
import platform
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from samples import (
    COMMAND,
    assert_close,
    assert_refused,
    command,
    model,
    node,
    peer,
    perceptron,
    random,
    report,
    save,
    unsupported,
    value,
)
from trivet_files import ROOT

import trivet

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")
MODEL = perceptron(48)
FEEDS = {"x": random(3, 48)}
FOREIGN = "neondot" if platform.machine() == "x86_64" else "avx512"


def assert_runs(program):
    assert_close(trivet.Executor(program).run(FEEDS)["y"], peer(MODEL, FEEDS)[0])


def compiled(*options):
    command("compile", save(MODEL), "-o", "model.trivet", *options)
    return Path("model.trivet")


@pytest.mark.parametrize("source", [str, Path, Path.read_bytes])
def test_a_loaded_program_is_the_one_that_was_saved(source):
    program = trivet.compile(MODEL)
    program.save("modèle 1.trivet")
    loaded = trivet.load(source(Path("modèle 1.trivet")))
    for name in ["entry_points", "states", "placement", "metadata", "weight_bytes", "notices"]:
        assert getattr(loaded, name) == getattr(program, name)
    assert_runs(loaded)


def test_why_a_node_fell_back_is_kept():
    ends = [[value(name, [2, 2], np.float64)] for name in "xy"]
    program = trivet.compile(model([node("MatMul", ["x", "x"], "y")], *ends))
    [placed] = trivet.load(program.to_bytes()).placement
    assert (placed.backend, placed.reason) == ("reference", program.placement[0].reason)
    assert "float64" in placed.reason


@pytest.mark.parametrize("target", ["avx2", "neoni8mm"])
def test_the_bytes_depend_on_nothing_but_the_model_and_the_options(target, monkeypatch):
    expected = trivet.compile(MODEL, target=target).to_bytes()
    monkeypatch.setenv("TRIVET_ISA", "plain")
    monkeypatch.setenv("MALLOC_PERTURB_", "85")
    assert compiled("--target", target, "--threads", "1").read_bytes() == expected


def test_a_program_for_another_processor_runs_once_it_is_loaded():
    program = trivet.compile(MODEL, target=FOREIGN)
    with pytest.raises(trivet.Error, match=f"for {FOREIGN}.*saved and loaded"):
        assert_runs(program)
    loaded = trivet.load(program.to_bytes())
    [notice] = loaded.notices
    assert f"compiled for {FOREIGN}" in notice
    assert_runs(loaded)


def test_an_unknown_target_lists_the_known():
    with pytest.raises(trivet.Error, match=r"'z80'.*neondot"):
        trivet.compile(MODEL, target="z80")
    assert_refused("compile", "m", "-o", "o", "--target", "z80", saying=["z80", "avx2"], status=2)


def test_loading_a_model_says_to_compile_it():
    with pytest.raises(trivet.Error, match=r"model.onnx.*not a .trivet file; `trivet compile`"):
        trivet.load(save(MODEL))


def test_loading_writes_nothing_and_needs_no_right_to():
    """Root would pass a test of permissions, so this looks at how the file is mapped too."""
    path = compiled().resolve()
    Path("model.onnx").unlink()
    path.chmod(0o444)
    path.parent.chmod(0o555)
    program = trivet.load(path)
    assert_runs(program)
    maps = Path("/proc/self/maps").read_text().splitlines()
    assert [line.split()[1] for line in maps if line.endswith(str(path))] == ["r--p"]
    assert list(Path().iterdir()) == [Path(path.name)]
    path.parent.chmod(0o755)


PRIVATE_GROWTH = """
import re, sys, numpy, trivet
def private():
    return 1024 * int(re.search(r"Anonymous: +(\\d+)", open("/proc/self/smaps_rollup").read())[1])
before = private()
executor = trivet.Executor(trivet.load(sys.argv[1]), threads=1)
executor.run({"x": numpy.ones((1, 1024), "f")})
print(private() - before)
"""


def test_a_process_keeps_no_weights_of_its_own():
    trivet.compile(perceptron(1024, layers=8)).save("large.trivet")
    grown = int(subprocess.check_output([sys.executable, "-c", PRIVATE_GROWTH, "large.trivet"]))
    assert grown < Path("large.trivet").stat().st_size / 10


def test_every_command_takes_the_file_under_any_name():
    path = compiled().rename("model.bin")
    np.save("x.npy", FEEDS["x"])
    assert command("run", path, "x.npy", "-o", "y.npy").stderr == ""
    assert_close(np.load("y.npy"), peer(MODEL, FEEDS)[0])
    assert report("inspect", path)["placement"] == report("inspect", "model.onnx")["placement"]
    assert "MatMul" in command("inspect", path, "--dot").stdout
    assert report("bench", path, "--runs", "1")["load_seconds"] > 0
    assert "m0_node" in command("profile", path, "--runs", "1").stdout


def test_the_command_passes_a_notice_on():
    result = command("bench", compiled("--target", FOREIGN), "--runs", "1")
    assert "packed again" in result.stderr


def test_options_that_compile_place_a_file_anew():
    placement = report("inspect", compiled(), "--backends", "reference")["placement"]
    assert {each["backend"] for each in placement} == {"reference"}


def test_inspect_checks_the_weights():
    path = compiled()
    path.write_bytes(path.read_bytes()[:-1] + b"\x55")
    assert_refused("inspect", path, saying=["model.trivet", "weights do not match"])


def test_a_cut_file_is_named():
    path = compiled()
    os.truncate(path, 5000)
    assert_refused("bench", path, saying=["model.trivet", "cut short", "5000"])


def test_the_model_is_not_written_over():
    Path("link.onnx").symlink_to(save(MODEL))
    assert_refused("compile", "model.onnx", "-o", "link.onnx", saying=["the model itself"])
    assert Path("model.onnx").read_bytes() == MODEL


def compile_onto_a_small_disk(on_overflow):
    """A write past its end raises SIGXFSZ, and fails as on a full disk if that is ignored."""

    def limit():
        signal.signal(signal.SIGXFSZ, on_overflow)
        resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999))

    arguments = [COMMAND, "compile", save(perceptron(64)), "-o", "model.trivet"]
    return subprocess.run(arguments, preexec_fn=limit, capture_output=True)


def test_a_failure_leaves_the_old_file_and_nothing_else():
    before = compiled().read_bytes()
    command("compile", save(unsupported(), "other.onnx"), "-o", "model.trivet", status=1)
    assert b"cannot write 'model.trivet'" in compile_onto_a_small_disk(signal.SIG_IGN).stderr
    assert Path("model.trivet").read_bytes() == before
    assert len(list(Path().iterdir())) == 3


def test_a_kill_in_the_middle_of_writing_leaves_the_old_file():
    before = compiled().read_bytes()
    assert compile_onto_a_small_disk(signal.SIG_DFL).returncode == -signal.SIGXFSZ
    assert Path("model.trivet").read_bytes() == before


def test_the_example_classifies_its_picture():
    script = ROOT / "examples/python/classify.py"
    assert subprocess.check_output([sys.executable, script], text=True).startswith("T-shirt")


def test_a_file_that_is_compiled_again_keeps_its_options_and_permissions():
    options = ["--precision", "relaxed", "--backends", "reference", "--target", "neon"]
    command("compile", save(MODEL), "-o", "model.trivet", *options)
    assert report("inspect", "model.trivet")["compiled_for"]["target"] == "neon"
    Path("model.trivet").chmod(0o600)
    command("compile", "model.trivet", "-o", "model.trivet", "--target", "plain")
    found = report("inspect", "model.trivet")
    assert found["compiled_for"] == {"target": "plain", "precision": "relaxed"}
    assert {node["backend"] for node in found["placement"]} == {"reference"}
    assert Path("model.trivet").stat().st_mode & 0o777 == 0o600
    assert_refused("compile", "model.onnx", "-o", "o", "--entry-point", "none", saying=["'none'"])
