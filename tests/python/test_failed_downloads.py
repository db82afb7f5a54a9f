"""What stands in a file's place when its download went wrong is named, wherever it is given."""

import pickle
from pathlib import Path

import numpy as np
import onnx
import pytest
from samples import assert_refused, identity, perceptron, save

import trivet

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")

STAND_INS = {
    "git lfs pull": b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n",
    "download the raw file": b"\xef\xbb\xbf\r\n<!doctype html>\r\n<html></html>",
}


@pytest.fixture(params=STAND_INS)
def advice(request):
    Path("bad").write_bytes(STAND_INS[request.param])
    return request.param


@pytest.mark.parametrize(
    "arguments",
    ["inspect bad", "tokenize bad -p a", "run model.onnx bad", "run model.onnx x.npy --labels bad"],
)
def test_on_the_command_line(advice, arguments):
    save(identity([3]))
    np.save("x.npy", np.ones(3, np.float32))
    assert_refused(*arguments.split(), saying=["'bad'", advice])


def test_as_a_compiled_file(advice):
    with pytest.raises(trivet.Error, match=advice):
        trivet.load("bad")


def save_with_external_data():
    proto = onnx.load_from_string(perceptron())
    onnx.save(proto, "model.onnx", save_as_external_data=True, location="w.data", size_threshold=0)
    return Path("w.data")


def test_as_external_data(advice):
    Path("bad").replace(save_with_external_data())
    assert_refused("inspect", "model.onnx", saying=["w.data", advice])


def test_missing_external_data():
    save_with_external_data().unlink()
    assert_refused("inspect", "model.onnx", saying=["external data is missing", "'w.data'"])


def test_a_checkpoint_from_before_pytorch_used_zip():
    Path("model.pt").write_bytes(pickle.dumps(0x1950A86A20F9469CFC6C, protocol=2))
    assert_refused("inspect", "model.pt", saying=["PyTorch checkpoint", "export it to ONNX"])
