"""Floats and pictures for quantised inputs and outputs, and the labels that a model carries."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from samples import assert_refused, command, model, node, peer, random, report, run, save, value

import trivet

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")


def scaling(dtype, scale, zero_point):
    return {"scale": np.asarray(scale, np.float32), "zero": np.asarray(zero_point, dtype)}


def conversion(op, source, result):
    return node(op, [source, "scale", "zero"], result, axis=-1)


def negation(shape, dtype=np.int8, scale=0.05, zero_point=-3, inner=False):
    """y = -x between quantised ends, or, if `inner`, between floats that it quantises itself."""
    nodes = [
        conversion("DequantizeLinear", "qx" if inner else "x", "real"),
        node("Neg", ["real"], "negated"),
        conversion("QuantizeLinear", "negated", "qy" if inner else "y"),
    ]
    if inner:
        nodes.insert(0, conversion("QuantizeLinear", "x", "qx"))
        nodes.append(conversion("DequantizeLinear", "qy", "y"))
    ends = [[value(name, shape, np.float32 if inner else dtype)] for name in "xy"]
    return model(nodes, *ends, scaling(dtype, scale, zero_point), opset=21)


def reader(shape, dtype, scale, zero_point, metadata=None):
    """y is what the quantised x stands for."""
    ends = [value("x", shape, dtype)], [value("y", shape)]
    constants = scaling(dtype, scale, zero_point)
    return model([conversion("DequantizeLinear", "x", "y")], *ends, constants, metadata, opset=21)


def writer(classes, scale, zero_point, metadata=None):
    """y is x [1, classes] as int8."""
    ends = [value("x", [1, classes])], [value("y", [1, classes], np.int8)]
    constants = scaling(np.int8, scale, zero_point)
    return model([conversion("QuantizeLinear", "x", "y")], *ends, constants, metadata)


def copier(shape, metadata):
    return model(
        [node("Identity", ["x"], "y")], [value("x", shape)], [value("y", shape)], {}, metadata
    )


def in_python(model_bytes, x, **options):
    return trivet.Executor(trivet.compile(model_bytes)).run({"x": x}, **options)["y"]


def by_command(model_bytes, x, floats=False):
    np.save("x.npy", x)
    return run(model_bytes, "x.npy", *["--floats"] * floats)


either_way = pytest.mark.parametrize("runner", [in_python, by_command])


@either_way
@pytest.mark.parametrize(
    "scheme",
    [
        (np.int8, 0.25, -3),
        (np.uint8, 0.05, 120),
        (np.int16, 0.001, 0),
        (np.uint8, [0.1, 0.02, 0.5], [7, 128, 250]),
    ],
)
def test_floats_go_in_and_come_out_as_onnx_converts_them(runner, scheme):
    x = np.vstack([random(40, 3) * 3, [[0.125, 0.375, -0.625], [1e6, -1e6, 0]]], dtype=np.float32)
    [expected] = peer(negation(x.shape, *scheme, inner=True), {"x": x})
    for given in (x, x.astype(np.float64)):
        assert_array_equal(
            runner(negation(x.shape, *scheme), given, floats=True), expected, strict=True
        )


@either_way
def test_raw_integers_pass_untouched(runner):
    x = np.arange(-128, 128, dtype=np.int8)
    expected = np.clip(-6 - x.astype(int), -128, 127).astype(np.int8)
    assert_array_equal(runner(negation([256]), x), expected, strict=True)
    real = (expected + np.float32(3)) * np.float32(0.05)
    assert_array_equal(runner(negation([256]), x, floats=True), real, strict=True)


def test_nan_is_zero_and_infinity_saturates():
    x = np.array([np.nan, np.inf, -np.inf], np.float16)
    assert in_python(reader([3], np.uint8, 0.5, 55), x, floats=True).tolist() == [0, 100, -27.5]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_are_refused_unless_they_are_asked_for(dtype):
    np.save("x.npy", np.ones(4, dtype))
    assert_refused("run", save(negation([4])), "x.npy", saying=["'x'", "int8", "--floats"])
    with pytest.raises(trivet.Error, match=r"'x'.*int8"):
        in_python(negation([4]), np.ones(4, dtype))


def test_floats_must_fit_a_quantised_input():
    by_channel = reader(["rows", 2], np.int8, [0.5, 2], [0, 0])
    with pytest.raises(trivet.Error, match="'x'"):
        in_python(by_channel, random(4, 3), floats=True)
    with pytest.raises(trivet.Error, match="no input called 'z'"):
        trivet.Executor(trivet.compile(by_channel)).run({"z": random(4, 2)}, floats=True)


def test_plain_integers_are_not_quantised():
    plain = model([node("Abs", ["x"], "y")], *([value(name, [2], np.int8)] for name in "xy"))
    assert in_python(plain, np.int8([3, -4]), floats=True).dtype == np.int8
    with pytest.raises(trivet.Error, match="int8"):
        in_python(plain, random(2), floats=True)


def test_quantization_is_shown():
    path = save(negation([4], np.uint8, 0.25, 9))
    program = trivet.compile(path)
    for info in (*program.inputs, *program.outputs):
        assert (info.quantization.scales, info.quantization.zero_points) == ((0.25,), (9,))
    assert command("inspect", path).stdout.count("uint8[4]  scale 0.25, zero point 9\n") == 2

    path = save(reader([4, 2], np.int8, [0.5, 2], [1, -1]))
    assert "2 scales along axis 1" in command("inspect", path).stdout
    found = report("inspect", path)
    expected = {"scales": [0.5, 2], "zero_points": [1, -1], "axis": 1}
    assert [found[side][0]["quantization"] for side in ("inputs", "outputs")] == [expected, None]


@pytest.fixture
def pixels():
    array = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
    Image.fromarray(array).save("x.png")
    return array


@pytest.mark.parametrize(("dtype", "lowest"), [(np.uint8, 0), (np.int8, -128)])
@pytest.mark.parametrize("flags", [[], ["--floats"]])
def test_pixels_are_the_levels_of_a_quantised_input(pixels, dtype, lowest, flags):
    levels = reader(pixels.shape, dtype, 0.5, lowest)
    assert_array_equal(run(levels, "x.png", *flags) * 2, pixels)
    assert_array_equal(run(levels, "x.png", "--bgr", *flags) * 2, pixels[..., ::-1])


@pytest.mark.parametrize(("dtype", "step"), [(np.int8, 0.01), (np.int16, 0.0001)])
def test_normalised_picture_is_quantised(pixels, dtype, step):
    found = run(
        reader(pixels.shape, dtype, step, 0), "x.png", "--mean", "0.5,0.4,0.3", "--std", "0.3"
    )
    expected = (pixels / 255 - [0.5, 0.4, 0.3]) / 0.3
    limits = np.iinfo(dtype).min * step, np.iinfo(dtype).max * step
    assert_allclose(found, expected.clip(*limits), rtol=0, atol=0.51 * step)


def test_picture_for_sixteen_bits_runs_from_zero_to_one(pixels):
    found = run(reader(pixels.shape, np.int16, 2**-15, 0), "x.png")
    assert_allclose(found, pixels / 255, rtol=0, atol=2**-15)


def test_own_normalisation_holds_unless_the_user_gives_any(pixels):
    own = {"mean/x": "120,110.5,100", "std/x": "64"}
    expected = (pixels - [120, 110.5, 100]) / 64
    assert_allclose(run(copier(pixels.shape, own), "x.png"), expected, atol=1e-6)
    assert_allclose(run(copier(pixels.shape, own), "x.png", "--std", "2"), pixels / 510, atol=1e-6)
    found = run(reader(pixels.shape, np.uint8, 0.02, 100, own), "x.png")
    assert_allclose(found, expected, rtol=0, atol=0.0101)


def test_own_normalisation_that_is_not_numbers_is_named(pixels):
    path = save(copier(pixels.shape, {"mean/x": "1,grey"}))
    assert_refused("run", path, "x.png", saying=["mean/x", "1,grey"])
    command("run", path, "x.png", "--mean", "0")


def top(model_bytes, scores, *arguments):
    np.save("x.npy", np.float32([scores]))
    [found] = report("run", save(model_bytes), "x.npy", *arguments)["top"]
    return [(entry["label"], entry["probability"]) for entry in found]


@pytest.mark.parametrize("flags", [[], ["--floats"]])
def test_quantised_scores_are_ranked_as_what_they_stand_for(flags):
    Path("labels.txt").write_text("a\nb\n")
    flags = [*flags, "--labels", "labels.txt"]
    assert top(writer(2, 1 / 256, -128), [0.5, 0.75], *flags) == [("b", 0.75), ("a", 0.5)]
    [(label, probability), _] = top(writer(2, 0.5, 10), [3, 2], *flags)
    assert (label, probability) == ("a", pytest.approx(np.e / (np.e + 1)))


def test_probabilities_that_lost_their_tail_to_rounding_are_left_alone():
    own = {"labels/y": "\n".join(f"class{i}" for i in range(100))}
    assert top(copier([1, 100], own), [0.875] + [0] * 99)[0] == ("class0", 0.875)


def test_own_labels_hold_unless_the_user_gives_any():
    labelled = writer(2, 1 / 256, -128, {"labels/y": "no\nyes\n"})
    assert top(labelled, [0.25, 0.75])[0] == ("yes", 0.75)
    assert command("run", "model.onnx", "x.npy").stdout.splitlines() == [
        "y  int8[1, 2]  -64 64",
        " 75.00%  yes (1)",
        " 25.00%  no (0)",
    ]
    Path("labels.txt").write_text("non\noui\n")
    assert top(labelled, [0.25, 0.75], "--labels", "labels.txt")[0] == ("oui", 0.75)


def test_own_labels_that_do_not_fit_are_a_warning():
    np.save("x.npy", random(1, 2))
    result = command("run", save(copier([1, 2], {"labels/y": "a\nb\nc"})), "x.npy")
    assert (len(result.stdout.splitlines()), "3 labels for 2 scores" in result.stderr) == (1, True)


def test_values_that_count_labels_are_named():
    np.save("x.npy", np.float32([2, 0, 3, -1, 0.5]))
    arguments = ["run", save(copier([5], {"value_labels/y": "cat\n\ndog\n"})), "x.npy"]
    assert report(*arguments)["outputs"][0]["labels"] == ["dog", "cat", "3", "-1", "0.5"]
    assert "dog, cat, 3, -1, 0.5\n" in command(*arguments).stdout
