"""Signatures and quantised models through the command and the Python package."""

import numpy as np
import pytest
from public_files import corpus, needs_corpus
from samples import assert_refused, command, report, save
from tflite_files import Signature, fed, one_node, write

import trivet

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")


def two_signatures():
    negate = one_node("NEG", [fed(np.zeros(2, np.float32))])
    rectify = one_node("RELU", [fed(np.zeros(3, np.int8), 0.5, 4)])
    signatures = [
        Signature("negate", {"x": negate.inputs[0]}, {"minus": negate.outputs[0]}),
        Signature("rectify", {"q": rectify.inputs[0]}, {"plus": rectify.outputs[0]}, subgraph=1),
    ]
    return save(write(negate, rectify, signatures=signatures), "model.tflite")


def test_python_lists_and_runs_each_entry_point():
    program = trivet.compile(two_signatures())
    negate, rectify = program.entry_points
    assert (negate.name, negate.inputs, negate.outputs) == (
        "negate",
        program.inputs,
        program.outputs,
    )
    assert (rectify.name, rectify.inputs[0].name, rectify.outputs[0].name) == (
        "rectify",
        "q",
        "plus",
    )

    executor = trivet.Executor(program)
    assert executor.run({"x": np.float32([1, -2])})["minus"].tolist() == [-1, 2]
    found = executor.run({"q": np.int8([0, 4, 9])}, entry_point="rectify")
    assert found["plus"].tolist() == [4, 4, 9]
    found = executor.run({"q": [-1.0, 0.0, 2.6]}, entry_point="rectify", floats=True)
    assert found["plus"].tolist() == [0, 0, 2.5]
    with pytest.raises(trivet.Error, match=r"'other'.*'negate', 'rectify'"):
        executor.run({}, entry_point="other")


def test_command_takes_the_entry_point_that_it_is_told():
    path, entry = two_signatures(), ["--entry-point", "rectify"]
    np.save("q.npy", [-1.0, 0.0, 2.6])
    assert command("run", path, "q.npy", "--floats", *entry).stdout == "plus  float32[3]  0 0 2.5\n"
    for words in (["inspect"], ["bench", "--runs", "1"], ["profile", "--runs", "1"]):
        assert report(*words, path, *entry)["inputs"][0]["name"] == "q"
    assert "plus" in command("inspect", path, "--dot", *entry).stdout


def test_inspect_shows_every_entry_point():
    path = two_signatures()
    assert "Inputs of 'rectify'\n  q  int8[3]  scale 0.5" in command("inspect", path).stdout
    assert [e["name"] for e in report("inspect", path)["entry_points"]] == ["negate", "rectify"]


@pytest.mark.parametrize("words", ["run", "inspect", "inspect --dot", "bench", "profile"])
def test_unknown_entry_point_is_refused_with_those_that_there_are(words):
    saying = ["'other'", "'negate', 'rectify'"]
    assert_refused(*words.split(), two_signatures(), "--entry-point", "other", saying=saying)


@needs_corpus
@pytest.mark.parametrize("name", ["mobilenet_v2_1.0_224_quant", "tf2_mobilenet_v2_1.0_224_ptq"])
def test_quantised_classifier_names_a_cat_by_its_own_metadata(name):
    [top] = report("run", corpus(f"coral/{name}.tflite"), corpus("coral/cat.bmp"))["top"]
    assert (top[0]["index"], top[0]["label"]) == (286, "Egyptian cat")
    assert top[0]["probability"] > 0.5
