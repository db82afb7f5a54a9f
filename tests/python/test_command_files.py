"""Arrays from files to inputs, and from outputs to files."""

import io
import zipfile
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal
from onnx import numpy_helper
from samples import (
    assert_refused,
    command,
    difference,
    identity,
    model,
    node,
    perceptron,
    random,
    run,
    save,
    value,
)

import trivet

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")
A, B = random(2, 3), random(2, 3, seed=1)


@pytest.mark.parametrize("code", "efdbhilBHIL?")
@pytest.mark.parametrize(("order", "endian"), ["C<", "F>"])
def test_npy_of_any_type_and_order_comes_back_the_same(code, order, endian):
    x = (np.arange(24).reshape(2, 3, 4) * 5).astype(code)
    np.save("x.npy", x.astype(endian + code, order=order))
    assert_array_equal(run(identity(x.shape, code), "x.npy"), x, strict=True)


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("shape", [(), (3,), (0, 2)])
def test_npy_of_any_version_is_told_by_its_content(version, shape):
    with Path("x.jpg").open("wb") as file:
        np.lib.format.write_array(file, random(*shape), (version, 0))
    assert_array_equal(run(identity(None), "x.jpg"), random(*shape), strict=True)


def test_float64_feeds_float32_and_bfloat16_is_saved_as_float32():
    np.save("x.npy", [0.1, 3.0])
    assert_array_equal(run(identity([2]), "x.npy"), np.float32([0.1, 3]), strict=True)
    rounded = np.array([0.1, 3], ml_dtypes.bfloat16).astype(np.float32)
    assert_array_equal(run(identity([2], ml_dtypes.bfloat16), "x.npy"), rounded, strict=True)


@pytest.fixture
def _files(_in_scratch_folder):
    np.save("a.npy", A)
    np.save("b.npy", B)
    np.save("a=b é.npy", B)
    np.savez("named.npz", b=B, a=A)
    np.savez_compressed("compressed.npz", b=B, a=A)
    np.savez("unnamed.npz", A, B)
    np.savez("one.npz", other=B)
    Path("b.pb").write_bytes(numpy_helper.from_array(B, "b").SerializeToString())
    Path("input_0.pb").write_bytes(numpy_helper.from_array(A, "data").SerializeToString())
    B.tofile("b.raw")
    B.ravel()[1:].tofile("short.raw")
    np.save("wide.npy", random(2, 4))
    np.save("tall.npy", random(5, 3))
    np.save("bytes.npy", np.ones((2, 3), np.uint8))


@pytest.mark.usefixtures("_files")
@pytest.mark.parametrize(
    "arguments",
    [
        ["a.npy", "b.npy"],
        ["b=b.npy", "a=a.npy"],
        ["b.npy", "a=a.npy"],
        ["a.npy", "a=b é.npy"],
        ["a.npy", "b=a=b é.npy"],
        ["named.npz"],
        ["compressed.npz"],
        ["unnamed.npz"],
        ["a=named.npz", "b=one.npz"],
        ["b.pb", "input_0.pb"],
        ["b=b.raw", "a.npy"],
        ["--backends", "cpu,reference", "a.npy", "--shape", "b=2x3", "b.raw"],
    ],
    ids=" ".join,
)
def test_files_find_their_inputs(arguments):
    assert_array_equal(run(difference(), *arguments), A - B)


@pytest.mark.usefixtures("_files")
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("a.npy", ["'b'", "missing", "float32[2, 3]"]),
        ("a.npy c=b.npy", ["'c'", "b float32[batch, 3]"]),
        ("a.npy one.npz", ["one.npz", "'other'"]),
        ("a=unnamed.npz b.npy", ["unnamed.npz", "'a'"]),
        ("a.npy b=absent.npy", ["'absent.npy'"]),
        ("a=a.npy named.npz", ["'a'", "twice"]),
        ("a.npy b.npy wide.npy", ["wide.npy", "2 inputs"]),
        ("wide.npy b.npy", ["'a'", "wide.npy", "[batch, 3]", "[2, 4]"]),
        ("a.npy tall.npy", ["'b'", "[2, 3]", "[5, 3]"]),
        ("a.npy short.raw", ["'b'", "24 bytes", "20"]),
        ("short.raw b.npy", ["'a'", "multiple of 12", "20"]),
        ("a.npy bytes.npy", ["'b'", "float32", "uint8"]),
        ("a.npy b.npy --bgr", ["--bgr", "pictures"]),
        ("a.npy b.npy --labels absent.txt", ["absent.txt"]),
        ("a.npy b.npy -o absent/out.npz", ["absent/out.npz"]),
    ],
)
def test_missing_misnamed_or_misshapen_input_is_named(arguments, words):
    assert_refused("run", save(difference()), *arguments.split(), saying=words)


@pytest.mark.usefixtures("_files")
@pytest.mark.parametrize("name", ["b.npy", "named.npz", "compressed.npz", "b.pb"])
@pytest.mark.parametrize("fault", ["empty", "cut", "foreign"])
def test_empty_cut_or_foreign_file_is_named(name, fault):
    whole = Path(name).read_bytes()
    # The foreign text is as long as the input's raw bytes.
    Path(name).write_bytes({"empty": b"", "cut": whole[:-9], "foreign": b"0.5," * 6}[fault])
    assert_refused("run", save(difference()), "a=a.npy", "b=" + name, saying=[name])


def test_zip_archive_of_other_things_is_refused():
    with zipfile.ZipFile("x.pt", "w") as archive:
        archive.writestr("data.pkl", "")
    assert_refused("run", save(identity([2])), "x.pt", saying=["x.pt", "data.pkl"])


@pytest.mark.usefixtures("_files")
def test_optional_input_takes_a_file_only_if_one_is_left_for_it():
    inputs = [value("unread", [2, 3]), value("a", [2, 3])]
    negation = model([node("Neg", ["a"], "y")], inputs, [value("y", [2, 3])])
    assert_array_equal(run(negation, "a.npy"), -A)
    assert_array_equal(run(negation, "b.npy", "a.npy"), -A)


def test_outputs_are_saved_under_their_names_in_order():
    names = ["z/é:0", "a b"]
    nodes = [node("Neg", ["x"], names[0]), node("Abs", ["x"], names[1])]
    path = save(model(nodes, [value("x", [2, 3])], [value(name, [2, 3]) for name in names]))
    np.save("x.npy", A)
    command("run", path, "x.npy", "-o", "out.npz")
    outputs = np.load(io.BytesIO(Path("out.npz").read_bytes()))
    assert list(outputs) == names
    assert_array_equal([outputs[name] for name in names], [-A, abs(A)])

    assert_refused("run", path, "x.npy", "-o", "out.npy", saying=["2 outputs"])
    command("run", save(identity([2, 3])), "x.npy", "-o", "out.npy")
    assert_array_equal(np.load("out.npy"), A)


@pytest.mark.parametrize("victim", ["m.onnx", "m.data"])
@pytest.mark.parametrize("words", ["run -o", "compile -o", "profile --trace"])
def test_no_output_replaces_a_file_of_the_model(words, victim):
    proto = onnx.load_from_string(perceptron())
    onnx.save(proto, "m.onnx", save_as_external_data=True, location="m.data", size_threshold=0)
    before = Path(victim).read_bytes()
    assert_refused(*words.split(), victim, "m.onnx", saying=[victim, "would be lost"])
    assert Path(victim).read_bytes() == before


def test_an_output_may_have_the_longest_name():
    command("compile", save(perceptron()), "-o", "n" * 255)
    assert trivet.load("n" * 255).inputs[0].name == "x"
