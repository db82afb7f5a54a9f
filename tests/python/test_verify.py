"""`verify`, from Python and from the command. tests/analysis plants faults in ten operators."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from samples import (
    assert_refused,
    command,
    model,
    node,
    peer,
    perceptron,
    random,
    report,
    save,
    value,
)

import trivet

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")
X = {"x": random(3, 16)}
# No float arithmetic is this exact, so the first product is at fault.
TOO_STRICT = ("--tolerance", "1e-12")


def test_a_healthy_model_has_small_errors_and_no_fault():
    steps = []
    found = trivet.verify(perceptron(), X, progress=lambda *step: steps.append(step))
    assert (found.fault, found.first_faulty, found.first_nan, found.reproducer) == (None,) * 4
    sources = [each.sources for each in found.commands]
    assert sources == [("m0_node", "h0_node"), ("m1_node", "y_node")]
    assert all(0 < each.own_error < 1e-5 for each in found.commands)
    assert steps[-1][0] == steps[-1][1]


def test_a_saved_program_is_checked_where_it_was_placed():
    def backends(*arguments, **options):
        return {each.backend for each in trivet.verify(*arguments, **options).commands}

    program = trivet.compile(perceptron(), backends=["reference"])
    program.save("m.trivet")
    for file in ("m.trivet", program.to_bytes()):
        assert backends(file) == backends(file, opencl_device=0) == {"reference"}
        assert backends(file, backends=["cpu"]) == {"cpu"}
        with pytest.raises(TypeError, match="again with precision, give backends"):
            backends(file, precision="relaxed")


def test_the_command_prints_a_row_for_each_command():
    text = command("verify", save(perceptron())).stdout
    assert "m0_node, h0_node" in text
    assert text.splitlines()[-1].split() == ["fault", "none"]


def test_a_fault_exits_with_1_and_leaves_a_reproducer():
    found = report("verify", save(perceptron()), *TOO_STRICT, "--reproducer", "a b", status=1)
    assert found["first_faulty"]["node"] == "m0_node"
    piece = ["verify", "a b/piece.trivet", "a b/inputs.npz", "--expect", "a b/expected.npz"]
    [again] = report(*piece, *TOO_STRICT, status=1)["commands"]
    assert again["own_error"] == found["first_faulty"]["own_error"]
    assert report(*piece, *TOO_STRICT, "--backends", "reference")["fault"] is None


def test_python_saves_the_same_reproducer():
    found = trivet.verify(perceptron(), X, tolerance=1e-12)
    found.reproducer.save("fault")
    piece = report("verify", "fault/piece.trivet", "fault/inputs.npz")
    assert piece["commands"][0]["own_error"] == found.first_faulty.own_error


def test_a_compiled_file_is_compared_with_its_stored_graph():
    trivet.compile(perceptron()).save("model.trivet")
    assert trivet.verify("model.trivet", X).commands == trivet.verify(perceptron(), X).commands
    assert len(report("verify", "model.trivet")["commands"]) == 2
    with pytest.raises(TypeError, match="compiled already"):
        trivet.verify(trivet.load("model.trivet"), precision="relaxed")


def test_onnx_runtimes_outputs_are_as_expected():
    [y] = peer(perceptron(), X)
    np.save("x.npy", X["x"])
    np.savez("named.npz", y=y)
    np.savez("unnamed.npz", y.astype(np.float64))
    np.savez("wrong.npz", y=y * 1.01)
    start = ["verify", save(perceptron()), "x.npy", "--expect"]
    for file in ("named.npz", "unnamed.npz"):
        assert report(*start, file)["outputs"][0]["error_from_expected"] < 1e-5
    assert "from what was expected" in report(*start, "wrong.npz", status=1)["fault"]
    assert "shape" in trivet.verify(perceptron(), X, expected={"y": y[0]}).fault


def test_expected_outputs_need_their_inputs_and_their_names():
    np.savez("z.npz", z=X["x"])
    np.save("x.npy", X["x"])
    path = save(perceptron())
    assert_refused("verify", path, "--expect", "z.npz", saying=["the other runtime's inputs"])
    assert_refused("verify", path, "x.npy", "--expect", "z.npz", saying=["'z'", "'y'"])


def test_the_first_nan_is_named():
    nodes = [node("Sqrt", ["x"], "root"), node("Softmax", ["root"], "y")]
    found = trivet.verify(model(nodes, [value("x", [3, 16])], [value("y", [3, 16])]), X)
    assert (found.first_nan.command.node, found.first_nan.in_reference_too) == ("root_node", True)
    assert found.fault is None


def test_a_named_node_keeps_full_precision_in_a_file_too():
    wide, inputs = perceptron(width=256), {"x": random(64, 256)}
    if trivet.verify(wide, inputs, precision="relaxed").commands[0].own_error < 1e-5:
        pytest.skip("this processor has no 16-bit products")
    options = ["--precision", "relaxed", "--full-precision", "h0_node"]
    command("compile", save(wide), *options, "-o", "model.trivet")
    found = trivet.verify("model.trivet", inputs)
    assert found.fault is None
    assert found.commands[0].own_error < 1e-5 < found.commands[1].own_error
    with pytest.raises(trivet.Error, match="missing"):
        trivet.compile(wide, precision="relaxed", full_precision=["missing"])


def test_names_stay_text_in_the_terminal():
    nodes = [node("Softmax", ["x"], "y", name="\x1b[2Jwiped\n")]
    path = save(model(nodes, [value("x", [3, 16])], [value("y", [3, 16])]))
    result = command("verify", path, *TOO_STRICT, status=1)
    assert "\x1b" not in result.stdout + result.stderr
    assert r"\x1b[2Jwiped" in result.stdout
    assert report("verify", path)["commands"][0]["node"] == "\x1b[2Jwiped\n"


def test_what_progress_raises_ends_the_work():
    calls = itertools.count()

    def interrupt(_done, _total):
        if next(calls) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trivet.verify(Path(save(perceptron())), progress=interrupt)
    assert next(calls) == 3


def pooled_norm():
    nodes = [
        node("InstanceNormalization", ["x", "one", "zero"], "normal"),
        node("GlobalAveragePool", ["normal"], "y"),
    ]
    constants = {"one": np.ones(8, np.float32), "zero": np.zeros(8, np.float32)}
    return nodes, constants, random(1, 8, 16, 16)


def gelu_far_below_zero():
    return [node("Gelu", ["x"], "y")], {}, random(64) / 100 - 4


def clamped_product():
    nodes = [node("MatMul", ["x", "w"], "sum"), node("Clip", ["sum", "low", "high"], "y")]
    constants = {"w": random(512, 512), "low": np.float32(0), "high": np.float32(6)}
    return nodes, constants, 300 * random(256, 512, seed=1)


def convolved_nan():
    x = random(1, 32, 32, 32)
    x[0, 0, 9, 9] = np.nan
    return [node("Conv", ["x", "w"], "y")], {"w": random(32, 32, 3, 3)}, x


def noise():
    return [node("RandomNormalLike", ["x"], "y")], {}, random(1)


@pytest.mark.parametrize(
    "make", [pooled_norm, gelu_far_below_zero, clamped_product, convolved_nan, noise]
)
def test_a_sound_kernel_is_not_blamed_for_its_operands(make):
    nodes, constants, x = make()
    source = model(nodes, [value("x", x.shape)], [value("y", None)], constants, opset=20)
    assert trivet.verify(source, {"x": x}).fault is None


def test_an_overflow_of_float16_is_the_models():
    nodes = [node("Mul", ["x", "x"], "square"), node("Sqrt", ["square"], "y")]
    ends = [[value(name, [4], np.float16)] for name in "xy"]
    found = trivet.verify(model(nodes, *ends), {"x": np.full(4, 300, np.float16)})
    assert "16-bit floats overflow at 'square_node'" in found.fault
