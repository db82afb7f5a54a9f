"""`quantize`, from Python and from the command. tests/long compares it with ONNX Runtime's."""

import gzip
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from samples import assert_refused, command, model, node, perceptron, random, report, save, value

import trivet

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")
DEMO = Path(__file__).parents[2] / "examples/demo/fashion.onnx"
FASHION = Path("/usr/share/datasets/fashion-mnist")
SAMPLES = [{"x": random(8, 16, seed=seed)} for seed in range(8)]


def fashion(part, count):
    """Grey pictures, and their classes."""
    if not FASHION.exists():
        pytest.skip("Debian's dataset-fashion-mnist is not installed")
    pixels = gzip.decompress((FASHION / f"{part}-images-idx3-ubyte.gz").read_bytes())[16:]
    classes = gzip.decompress((FASHION / f"{part}-labels-idx1-ubyte.gz").read_bytes())[8:]
    pictures = np.frombuffer(pixels, np.uint8).reshape(-1, 1, 28, 28)
    return pictures[:count], np.frombuffer(classes, np.uint8)[:count]


def first_output(program, inputs):
    return next(iter(trivet.Executor(program).run(inputs).values()))


def decibels(found, exact):
    return 10 * np.log10(np.sum(exact**2) / np.sum((found - exact) ** 2))


def operators(program):
    return [each.op for each in program.placement]


def product(weights):
    rows, columns = weights.shape
    ends = [value("x", ["batch", rows])], [value("y", ["batch", columns])]
    return model([node("MatMul", ["x", "w"], "y")], *ends, {"w": weights.astype(np.float32)})


@pytest.mark.parametrize("ranges", ["minmax", "percentile", "mse"])
def test_the_demo_loses_less_than_a_point(ranges, record_property):
    calibration = [{"picture": x[None] / np.float32(255)} for x in fashion("train", 200)[0]]
    quantized = trivet.quantize(DEMO, calibration, ranges=ranges).program
    assert not {"Conv", "MatMul"} & set(operators(quantized))
    pictures, classes = fashion("t10k", 10_000)

    def accuracy(program):
        executor = trivet.Executor(program)
        runs = (executor.run({"picture": x[None] / np.float32(255)}) for x in pictures)
        return np.mean([next(iter(run.values())).argmax() for run in runs] == classes)

    before, after = accuracy(trivet.compile(DEMO)), accuracy(quantized)
    record_property("accuracy", (float(before), float(after)))
    assert before > 0.85
    assert after > before - 0.01


def test_pictures_calibrate_as_their_arrays_do():
    for folder in ("pictures", "arrays"):
        Path(folder).mkdir()
    for number, picture in enumerate(fashion("train", 8)[0]):
        Image.fromarray(picture[0]).save(f"pictures/{number}.png")
        np.save(f"arrays/{number}.npy", picture[None] / 255)
    first, second = (
        report("quantize", DEMO, "--calibration", folder, "-o", f"{folder}.trivet")
        for folder in ("pictures", "arrays")
    )
    assert first["samples"] == 8
    for ours, theirs in zip(first["layers"], second["layers"], strict=True):
        assert ours["snr"] == pytest.approx(theirs["snr"], abs=0.1)
    assert "IntegerConv" in operators(trivet.load("pictures.trivet"))


def test_the_ratios_are_those_of_the_program():
    quantized = trivet.quantize(product(random(16, 32)), SAMPLES)
    x = np.concatenate([sample["x"] for sample in SAMPLES])
    ratio = decibels(first_output(quantized.program, {"x": x}), x @ random(16, 32))
    assert ratio > 35
    assert quantized.outputs[0].snr == pytest.approx(ratio, abs=0.01)
    assert quantized.layers[0].snr == pytest.approx(ratio, abs=0.01)


def test_each_channel_of_the_weights_has_its_own_scale():
    weights = random(16, 4) * np.float32([1, 1e-3, 100, 0.1])
    x = SAMPLES[0]["x"]
    found = first_output(trivet.quantize(product(weights), SAMPLES).program, {"x": x})
    assert all(decibels(*pair) > 30 for pair in zip(found.T, (x @ weights).T, strict=True))


def test_bias_correction_removes_the_mean_error():
    x = 1 + random(512, 64, seed=1) / 8
    weights = random(64, 32)

    def mean_error(**options):
        program = trivet.quantize(product(weights), [{"x": x}], **options).program
        return np.abs((first_output(program, {"x": x}) - x @ weights).mean(axis=0)).mean()

    assert mean_error() < mean_error(correct_bias=False) / 10


def test_a_percentile_leaves_an_outlier_out():
    x = random(4096, 16)
    spoiled = x.copy()
    spoiled[0, 0] = 300

    def ratio(**options):
        program = trivet.quantize(product(np.eye(16)), [{"x": spoiled}], **options).program
        return decibels(first_output(program, {"x": x}), x)

    assert ratio(ranges="percentile") > ratio(ranges="minmax") + 20
    assert ratio(percentile=90) == ratio(ranges="percentile", percentile=90) != ratio()


def with_a_noisy_layer():
    """The second of three products reads one large column, which its weights ignore."""
    first, second, third = (random(16, 16, seed=seed) for seed in range(3))
    first[:, 0] *= 100
    second[0] = 0
    nodes = [
        node("MatMul", ["x", "first"], "a"),
        node("Relu", ["a"], "b"),
        node("MatMul", ["b", "second"], "noisy"),
        node("Relu", ["noisy"], "c"),
        node("MatMul", ["c", "third"], "y"),
    ]
    weights = {"first": first, "second": second, "third": third}
    return model(nodes, [value("x", ["n", 16])], [value("y", ["n", 16])], weights)


@pytest.mark.parametrize(
    "choice", [{"keep_worst": 1}, {"least_snr": 20}, {"keep_float": ["noisy_node"]}], ids=str
)
def test_the_worst_layer_can_stay_in_floats(choice):
    kept = trivet.quantize(with_a_noisy_layer(), SAMPLES, **choice)
    assert [layer.quantized for layer in kept.layers] == [True, False, True]
    assert operators(kept.program).count("MatMul") == 1
    assert kept.outputs[0].snr > trivet.quantize(with_a_noisy_layer(), SAMPLES).outputs[0].snr + 15


def test_a_noisy_output_brings_advice():
    [advice] = trivet.quantize(with_a_noisy_layer(), SAMPLES).notices
    assert "output 'y'" in advice
    assert "'noisy_node'" in advice
    assert trivet.quantize(with_a_noisy_layer(), SAMPLES, keep_worst=1).notices == []


def test_a_state_is_calibrated_over_successive_samples():
    graph = trivet.Graph()
    memory = graph.state("memory", np.zeros((8, 16), np.float32))
    fresh = graph.input("x", np.float32, [8, 16]) @ graph.constant(random(16, 16))
    y = fresh + memory @ graph.constant(random(16, 16, seed=1) / 5)
    graph.assign(memory, y)
    graph.output("y", y)
    quantized = trivet.quantize(graph, SAMPLES)
    assert all(layer.quantized for layer in quantized.layers)
    rough, exact = trivet.Executor(quantized.program), trivet.Executor(trivet.compile(graph))
    assert all(decibels(rough.run(x)["y"], exact.run(x)["y"]) > 25 for x in SAMPLES)


def test_a_layer_that_saw_only_zeros_stays_in_floats():
    quantized = trivet.quantize(product(random(16, 4)), [{"x": np.zeros((1, 16), np.float32)}])
    assert operators(quantized.program) == ["MatMul"]
    assert "only zeros" in quantized.notices[0]


def test_notes_beside_the_samples_are_passed_over_and_a_percentile_needs_no_method():
    Path("samples").mkdir()
    np.save("samples/x.npy", random(512, 16))
    Path("samples/README.txt").write_text("From the camera")
    start = ["quantize", save(perceptron()), "--calibration", "samples", "-o", "out.trivet"]
    implied = report(*start, "--percentile", "95")
    assert implied["samples"] == 1
    assert implied == report(*start, "--percentile", "95", "--ranges", "percentile")
    assert implied != report(*start)


def test_without_calibration_the_command_warns():
    result = command("quantize", save(perceptron()), "-o", "int8.trivet")
    assert "only for timing" in result.stderr
    assert " dB " in result.stdout
    assert trivet.load("int8.trivet").metadata["author"] == "Zoë"


def test_a_generator_will_do_and_progress_ends_at_its_total():
    steps = []
    quantized = trivet.quantize(perceptron(), iter(SAMPLES), progress=lambda *s: steps.append(s))
    assert quantized.program.to_bytes() == trivet.quantize(perceptron(), SAMPLES).program.to_bytes()
    assert steps[-1][0] == steps[-1][1]


def test_what_cannot_be_quantized_is_refused():
    Path("samples").mkdir()
    start = ["quantize", save(perceptron()), "--calibration", "samples", "-o"]
    assert_refused(*start, "out.trivet", saying=["'samples'", "no files"])
    np.save("samples/good.npy", SAMPLES[0]["x"])
    assert_refused(*start, "model.onnx", saying=["would be lost"])
    assert_refused(*start, "out.trivet", "--keep-float", "nowhere", saying=["'nowhere'"])
    np.save("samples/narrow.npy", random(8, 15))
    assert_refused(*start, "out.trivet", saying=["narrow.npy"])
    assert not Path("out.trivet").exists()
    with pytest.raises(trivet.Error, match="no convolution or product"):
        trivet.quantize(model([node("Relu", ["x"], "y")], [value("x", [2])], [value("y", [2])]))
    with pytest.raises(trivet.Error, match="no samples"):
        trivet.quantize(perceptron(), [])
