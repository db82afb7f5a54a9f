"""The files are what docs/file-format.md says, and those that are not get a clear error."""

import re

import numpy as np
import pytest
from samples import assert_close, model, node, peer, perceptron, random, value
from trivet_files import ROOT, File

import trivet

TARGETS = ["plain", "neon", "neondot", "neoni8mm", "avx2", "avx512", "avx512vnni", "avx512bf16"]
FEEDS = {"x": random(3, 48)}


def one_layer(op, weights, shape, dtype=np.float32, **attributes):
    result = np.float32 if dtype == np.float32 else np.int32
    nodes = [node(op, ["x", "w"], "y", **attributes)]
    return model(nodes, [value("x", shape, dtype)], [value("y", None, result)], {"w": weights})


def small_integers(dtype, *shape):
    """Enough of them not to be widened, and too small to spill."""
    return (random(*shape) * 9 + (128 if dtype == np.uint8 else 0)).astype(dtype)


LAYERS = {
    "product": ("MatMul", random(200, 333), [1, 200], {}),
    "transposed product": ("Gemm", random(333, 200), [1, 200], {"transB": 1}),
    "grouped convolution": ("Conv", random(140, 30, 5, 3), [1, 60, 9, 9], {"group": 2}),
    "depthwise": ("Conv", random(3000, 1, 5, 5), [1, 3000, 9, 9], {"group": 3000}),
    "transposed convolution": ("ConvTranspose", random(90, 70, 4, 3), [1, 90, 5, 5], {}),
    "int8": ("MatMulInteger", small_integers(np.int8, 301, 333), [1, 301], {"dtype": np.uint8}),
    "uint8": ("MatMulInteger", small_integers(np.uint8, 301, 333), [1, 301], {"dtype": np.uint8}),
    "int8 convolution": (
        "ConvInteger",
        small_integers(np.int8, 250, 101, 2, 3),
        [1, 101, 5, 5],
        {"dtype": np.uint8},
    ),
}


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("layer", LAYERS)
def test_a_reordered_weight_is_stored_once_and_the_formula_finds_it(layer, target):
    op, weights, shape, attributes = LAYERS[layer]
    content = trivet.compile(one_layer(op, weights, shape, **attributes), target=target).to_bytes()
    assert len(content) < 1.3 * weights.nbytes
    [found] = [x for x in File.read(content).constants() if x.size == weights.size]
    np.testing.assert_array_equal(found, weights)


def test_the_original_of_a_derived_form_comes_last():
    weights = random(64, 64, 3, 3)
    program = trivet.compile(one_layer("Conv", weights, [1, 64, 56, 56]), target="avx2")
    [(_, key)] = File.read(program.to_bytes()).forms()
    assert key.startswith("winograd")
    assert program.to_bytes().endswith(weights.tobytes())


@pytest.fixture
def file():
    return File.read(trivet.compile(perceptron(48), target="plain").to_bytes())


def assert_runs(file, notice=None):
    program = trivet.load(file.write())
    assert [notice in line for line in program.notices] == ([True] if notice else [])
    assert_close(trivet.Executor(program).run(FEEDS)["y"], peer(perceptron(48), FEEDS)[0])


def assert_refused(file, code, words):
    with pytest.raises(trivet.Error, match=words) as raised:
        trivet.load(file.write())
    assert raised.value.code == code


def test_another_writers_file_runs(file):
    assert_runs(file)


def test_a_form_that_this_release_does_not_know_is_made_again(file):
    file.graph["nodes"][0]["placement"]["form_key"] = "from another release"
    assert_runs(file, "by another release, so the weights of 1 of its nodes")


def test_a_target_that_this_release_does_not_know_gives_way(file):
    file.structure["target"] = "riscv"
    for each in file.graph["nodes"]:
        each["placement"]["form_key"] = "for riscv"
    assert_runs(file, "compiled for riscv")


def test_a_newer_version_says_to_upgrade(file):
    file.version += 1
    assert_refused(file, "unsupported", "format version 2.*upgrade")


@pytest.mark.parametrize(
    ("change", "words"),
    [({"op": 60000}, "operator number 60000"), ({"attributes": [{"number": 99}]}, "attribute")],
)
def test_a_newer_number_names_the_release_that_wrote_it(file, change, words):
    file.structure["producer"] = "Trivet 99.0"
    file.graph["nodes"][0] |= change
    assert_refused(file, "unsupported", f"{words}.*from Trivet 99.0")


def numbers_in(tree):
    """Each number of a structure, as its container and its key there."""
    for key, item in tree.items() if isinstance(tree, dict) else enumerate(tree):
        if isinstance(item, dict | list):
            yield from numbers_in(item)
        elif type(item) is int:
            yield tree, key


@pytest.mark.parametrize("target", ["plain", "unknown"])
def test_any_wrong_number_under_a_right_checksum_is_an_error_or_harmless(file, target):
    file.structure["target"] = target
    codes = []
    for container, key in list(numbers_in(file.structure)):
        right = container[key]
        for container[key] in (0, right + 1, 65535):
            try:
                trivet.Executor(trivet.load(file.write())).run(FEEDS)
            except trivet.Error as error:
                codes.append(error.code)
        container[key] = right
    assert codes.count("malformed") > 50


def test_the_page_lists_every_number():
    source = " ".join((ROOT / "src/program/file/numbers.h").read_text().split())
    page = (ROOT / "docs/file-format.md").read_text()
    members = {
        name.removeprefix("op::"): listed.replace("&T::", "")
        for name, listed in re.findall(r"TRIVET_MEMBERS\(([\w:]+), (&T::.*?)\);", source)
    }
    operators = re.findall(r"op::(\w+)", re.search(r"Operators = (.*?);", source)[1])
    enumerations = re.findall(r"enumerators\((?:op::)?(\w+).*?std::array\{ ?(.*?)\}", source)
    rows = [f"| {i} | {name} | {members.pop(name, '')} |" for i, name in enumerate(operators)]
    rows += [f"| {name} | {listed} |" for name, listed in [*members.items(), *enumerations]]
    assert len(rows) > 90
    assert [row for row in rows if row.replace("|  |", "| |") not in page] == []
