"""Every public model of the corpus gives LiteRT's answers, and the known ones."""

import platform
import struct
from functools import cache

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from PIL import Image
from public_files import corpus, corpus_names, needs_corpus
from tflite_runs import REFERENCE, XNNPACK, Ours, Peer, assert_match, levels, normal

import trivet

pytestmark = needs_corpus
MODELS = corpus_names(".tflite")
HEAVY = ("Conv", "MatMul", "Recurrent", "Attention", "Lstm", "Pool", "Resize")


def tensors_of(content):
    graph = schema.Model.GetRootAs(content).Subgraphs(0)
    return [graph.Tensors(i) for i in range(graph.TensorsLength())]


def types_of(name):
    return {tensor.Type() for tensor in tensors_of(corpus(name).read_bytes())}


FLOAT = [name for name in MODELS if types_of(name) <= {0, 1, 2}]  # float32, float16 and int32
QUANTIZED = [name for name in MODELS if name not in FLOAT]


def peer(name, kernels):
    """LiteRT refuses the biases to which early converters gave their weights' channel axis."""
    slot_of_axis = 16
    content = bytearray(corpus(name).read_bytes())
    for tensor in tensors_of(content):
        parameters = tensor.Quantization()
        if tensor.ShapeLength() == 1 and parameters and parameters.QuantizedDimension():
            place = parameters._tab.Pos + parameters._tab.Offset(slot_of_axis)
            struct.pack_into("<i", content, place, 0)
    return Peer(bytes(content), kernels)


@cache
def program_of(name):
    return Ours(corpus(name)).program


def pixels(name, height, width, mode="RGB"):
    picture = Image.open(corpus(name)).convert(mode).resize((width, height), Image.BILINEAR)
    return np.asarray(picture).reshape(1, height, width, -1)


def sample(info, picture="coral/cat.bmp"):
    """A photograph for an input that takes one, and otherwise noise."""
    shape = [size if isinstance(size, int) else 1 for size in info.shape]
    if len(shape) == 4 and shape[1] == shape[2]:
        x = pixels(picture, *shape[1:3], "RGB" if shape[3] == 3 else "L")
        if info.dtype.kind == "f":
            return x / np.float32(255)
        return (x.astype(int) + np.iinfo(info.dtype).min).astype(info.dtype)
    return normal(*shape) if info.dtype.kind == "f" else levels(info.dtype, *shape) // 4


def samples(name, picture="coral/cat.bmp"):
    return [sample(info, picture) for info in program_of(name).inputs]


def distance(a, b):
    """max|a - b|, or how many indices differ."""
    assert (a.dtype, a.shape) == (b.dtype, b.shape)
    return np.count_nonzero(a != b) if a.dtype == np.int64 else np.abs(a - b.astype(float)).max()


@pytest.mark.parametrize("name", MODELS)
def test_no_heavy_node_runs_on_reference(name):
    slow = [node.op for node in program_of(name).placement if node.backend == "reference"]
    assert [op for op in slow if any(kind in op for kind in HEAVY)] == []


@pytest.mark.parametrize("optimize", [True, False])
@pytest.mark.parametrize("name", FLOAT)
def test_float_model_matches(name, optimize):
    ours, theirs = Ours(corpus(name), optimize=optimize), peer(name, XNNPACK)
    for picture in ("coral/cat.bmp", "tflite-micro/person.bmp"):
        arrays = samples(name, picture)
        assert_match(ours.run(arrays), theirs.run(arrays))


@pytest.mark.parametrize("name", MODELS)
def test_model_gives_the_same_bytes_from_a_file_for_any_processor(name):
    feeds = dict(zip((x.name for x in program_of(name).inputs), samples(name), strict=True))
    expected = trivet.Executor(program_of(name)).run(feeds)
    for target in (None, "neoni8mm" if platform.machine() == "x86_64" else "avx512vnni"):
        program = trivet.load(trivet.compile(corpus(name), target=target).to_bytes())
        assert target or not program.notices
        assert program.entry_points == program_of(name).entry_points
        assert_match(trivet.Executor(program).run(feeds).values(), expected.values(), tolerance=0)


@pytest.mark.parametrize("name", QUANTIZED)
def test_quantized_model_is_as_near_the_reference_kernels_as_xnnpack_allows(name):
    arrays = samples(name)
    runners = Ours(corpus(name)), peer(name, REFERENCE), peer(name, XNNPACK)
    for found, exact, optimized in zip(*(each.run(arrays) for each in runners), strict=True):
        step = np.ptp(exact) / 255 if exact.dtype.kind == "f" else 1
        assert distance(found, exact) <= 2 * distance(optimized, exact) + step


@pytest.mark.parametrize("name", [name for name in MODELS if 0 not in types_of(name)])
def test_integer_model_gives_the_same_bytes_everywhere(name, monkeypatch):
    (info,) = program_of(name).inputs
    usual = sample(info)
    limits = np.iinfo(info.dtype)
    ends = np.array([limits.min, limits.max], info.dtype)
    speckled = ends[(normal(*usual.shape) > 0).astype(int)]
    inputs = [speckled, usual, *(np.full_like(usual, end) for end in ends)]

    def results(count=None, **settings):
        ours = Ours(corpus(name), **settings)
        return [y for x in inputs[:count] for y in ours.run([x])]

    expected = results()
    slow = 4 if usual.size < 100_000 else 1  # the inputs for which plain loops have time
    first = expected[: slow * len(program_of(name).outputs)]
    assert_match(results(slow, backends=["reference"]), first)
    assert_match(results(optimize=False), expected)
    assert_match(results(threads=3), expected)
    for instruction_set in ("avx2", "avx512"):
        monkeypatch.setenv("TRIVET_ISA", instruction_set)
        assert_match(results(threads=2), expected)
    monkeypatch.setenv("TRIVET_ISA", "plain")
    assert_match(results(slow, threads=2), first)


@pytest.mark.parametrize(
    ("name", "least"),
    [("mobilenet_v2_1.0_224_quant.tflite", 0.7), ("tf2_mobilenet_v2_1.0_224_ptq.tflite", 0.6)],
)
def test_mobilenet_sees_the_egyptian_cat(name, least):
    (scores,) = Ours(corpus("coral") / name).run([pixels("coral/cat.bmp", 224, 224)])
    assert scores.argmax() == 286
    assert scores.max() / 256 >= least


def test_deeplab_finds_the_cat():
    ours = Ours(corpus("coral/deeplabv3_mnv2_dm05_pascal_quant.tflite"))
    (classes,) = ours.run([pixels("coral/cat.bmp", 513, 513)])
    assert np.bincount(classes.ravel())[1:].argmax() + 1 == 8


@pytest.mark.parametrize(("picture", "answer"), [("person.bmp", 1), ("no_person.bmp", 0)])
def test_person_detector_tells_its_two_pictures_apart(picture, answer):
    x = pixels(f"tflite-micro/{picture}", 96, 96, "L").view(np.int8)
    (scores,) = Ours(corpus("tflite-micro/person_detect.tflite")).run([x])
    assert scores[0, answer] > scores[0, 1 - answer]


def test_int16_keyword_spotter_gives_its_published_output():
    stem = corpus("arm-ml-zoo/ds_cnn_s_int16")
    found = Ours(f"{stem}.tflite").run([np.load(f"{stem}.input.npy")])
    assert_match(found, [np.load(f"{stem}.output.npy")], steps=1)
