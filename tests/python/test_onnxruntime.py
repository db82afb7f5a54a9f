"""trivet.onnxruntime, against ONNX Runtime."""

import subprocess
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from samples import assert_close, identity, model, node, random, save, unsupported, value

import trivet.onnxruntime


def sample():
    nodes = [node("Add", ["x", "bias"], "sum"), node("ArgMax", ["sum"], "best", axis=1)]
    inputs = [value("x", ["batch", 3]), value("unused", [None, 2], np.uint8), value("bias", [3])]
    outputs = [value("sum", ["batch", 3]), value("best", ["batch", 1], np.int64)]
    proto = onnx.load_from_string(model(nodes, inputs, outputs, {"bias": random(3)}, {"a": "b\nc"}))
    proto.producer_name, proto.domain, proto.model_version = "Zoë", "org.example", 7
    proto.doc_string, proto.graph.doc_string = "A model", "A graph"
    return proto.SerializeToString()


FEED = {"x": random(2, 3), "unused": np.zeros((1, 2), np.uint8)}


def both(source=None):
    return [each.InferenceSession(source or sample()) for each in (trivet.onnxruntime, onnxruntime)]


@pytest.mark.parametrize("call", ["get_inputs", "get_outputs"])
def test_it_describes_the_same_tensors(call):
    ours, theirs = ([(a.name, a.type, a.shape) for a in getattr(each, call)()] for each in both())
    assert ours == theirs


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "u2", "i4", "u8", "?"])
def test_it_has_the_same_names_for_types(dtype):
    ours, theirs = both(identity([], dtype))
    assert ours.get_inputs()[0].type == theirs.get_inputs()[0].type


def test_it_has_the_same_metadata(tmp_path):
    ours, theirs = (each.get_modelmeta() for each in both(save(sample(), tmp_path / "m.onnx")))
    assert vars(ours) == {name: getattr(theirs, name) for name in vars(ours)}


@pytest.mark.parametrize("names", [None, [], ["best"], ["best", "sum"]])
@pytest.mark.parametrize("feed", [FEED, FEED | {"x": [[1, 5, 2]]}])
def test_it_gives_the_same_outputs(names, feed):
    for ours, theirs in zip(*(each.run(names, feed) for each in both()), strict=True):
        assert_close(ours, theirs)


@pytest.mark.parametrize(
    "call",
    [
        lambda ort: ort.InferenceSession("nowhere.onnx"),
        lambda ort: ort.InferenceSession(b"not a model"),
        lambda ort: ort.InferenceSession(sample()).run(None, {}),
        lambda ort: ort.InferenceSession(sample()).run(["none"], FEED),
        lambda ort: ort.InferenceSession(sample()).run(None, FEED | {"x": np.zeros((2, 3))}),
        lambda ort: ort.InferenceSession(sample()).run(None, FEED | {"x": random(2, 4)}),
    ],
)
def test_it_raises_exceptions_of_the_same_names(call):
    names = set()
    for module in (trivet.onnxruntime, onnxruntime):
        with pytest.raises(Exception, match=r"\w") as caught:
            call(module)
        names.add(caught.type.__name__)
    assert len(names) == 1


@pytest.mark.parametrize("name", ["GraphOptimizationLevel", "ExecutionMode", "ExecutionOrder"])
def test_its_enumerations_are_the_same(name):
    ours, theirs = (getattr(each, name).__members__ for each in (trivet.onnxruntime, onnxruntime))
    assert ours == {key: int(member) for key, member in theirs.items()}


@pytest.mark.parametrize("x", [[7], np.array([7])])
def test_one_element_is_a_scalar(x):
    assert [each.run(None, {"x": x})[0].item() for each in both(identity([], np.int64))] == [7, 7]


@pytest.mark.parametrize("ort", [trivet.onnxruntime, onnxruntime])
def test_a_free_size_can_be_overridden(ort):
    options = ort.SessionOptions()
    options.add_free_dimension_override_by_name("batch", 2)
    assert ort.InferenceSession(sample(), options).get_inputs()[0].shape == [2, 3]


def test_terminate_refuses_runs():
    session, options = both()[0], trivet.onnxruntime.RunOptions()
    options.terminate = True
    with pytest.raises(trivet.Error, match="cancelled"):
        session.run(None, FEED, options)
    options.terminate = False
    assert len(session.run(None, FEED, options)) == 2


def test_what_it_lacks_is_named():
    ort = trivet.onnxruntime
    with pytest.raises(NotImplementedError, match=r"InferenceSession\.io_binding"):
        ort.InferenceSession(sample()).io_binding()
    with pytest.raises(NotImplementedError, match=r"onnxruntime\.OrtValue"):
        ort.OrtValue()
    with pytest.raises(NotImplementedError, match="optimized_model_filepath"):
        ort.InferenceSession(sample(), ort.SessionOptions(optimized_model_filepath="out.onnx"))
    with pytest.raises(trivet.Error, match="Frobnicate"):
        ort.InferenceSession(unsupported())
    with pytest.warns(UserWarning, match="CUDAExecutionProvider"):
        session = ort.InferenceSession(sample(), providers=[("CUDAExecutionProvider", {})])
    assert session.get_providers() == ort.get_available_providers() == ["CPUExecutionProvider"]
    assert not hasattr(ort, "preload_dlls")


def test_it_answers_to_the_other_name_only_when_asked_in_time():
    with pytest.raises(trivet.Error, match="imported already"):
        trivet.onnxruntime.install()
    script = """
import trivet.onnxruntime; trivet.onnxruntime.install(); trivet.onnxruntime.install()
from onnxruntime import InferenceSession
from onnxruntime.capi.onnxruntime_pybind11_state import InvalidArgument
print(InferenceSession.__module__, InvalidArgument.__module__)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert [name.split(".")[0] for name in printed.split()] == ["trivet", "trivet"]
