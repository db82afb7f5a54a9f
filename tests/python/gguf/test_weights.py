"""Each weight type: against llama.cpp, in a .trivet file, and on every backend."""

import platform
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import seeded
from llama_cpp_agreement import (
    TOLERANCES,
    assert_agrees,
    error,
    logits,
    needs_llama_cpp,
    peer_logits,
)
from samples import COMMAND

import trivet

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")
each_type = pytest.mark.parametrize("type", seeded.TYPES)
needs_hexagon = pytest.mark.skipif(
    not COMMAND.with_name("trivet-device-hexagon").exists(),
    reason="trivet-device-hexagon was not built",
)

INSTRUCTION_SETS = ["plain", "avx2", "avx512", "avx512vnni", "avx512bf16"]
if platform.machine() != "x86_64":
    INSTRUCTION_SETS = ["plain", "neon", "neondot", "neoni8mm"]
TOKENS = seeded.tokens(37)
MIXTURES = {
    "Q4_K": {"attn_v": "Q6_K", "ffn_down": "Q6_K", "output": "Q6_K"},
    "Q5_0": {"attn_k": "Q8_0", "attn_v": "Q4_1", "ffn_up": "IQ4_XS", "token_embd": "Q2_K"},
    "Q8_0": {"attn_q": "F16", "attn_v": "BF16", "ffn_gate": "F32", "output": "F16"},
}


def written(type, architecture="llama", **options):
    return seeded.model(architecture, type, **options).write("model.gguf")


@needs_llama_cpp
@each_type
@pytest.mark.parametrize("architecture", seeded.ARCHITECTURES)
def test_gives_llama_cpps_logits(architecture, type):
    path = written(type, architecture)
    expected = assert_agrees(path, TOKENS, type)
    # The same tokens after others: only attention can tell.
    another_start = logits(path, seeded.tokens(30, seed=1) + TOKENS[30:])
    assert error(another_start[30:], expected[30:]) > 3 * TOLERANCES[type]


@needs_llama_cpp
@pytest.mark.parametrize("type", seeded.TYPES[1:])
def test_rounding_costs_little_more_than_in_llama_cpp(type):
    """By the root of the mean square, which is steady enough to show one wrong bit in the codes."""
    model = seeded.model("llama", type, hidden=768)
    floats = {name: seeded.Tensor.of(tensor.values()) for name, tensor in model.tensors.items()}
    exact = peer_logits(replace(model, tensors=floats).write("floats.gguf"), TOKENS)
    path = model.write("model.gguf")
    allowed = 1.25 * np.linalg.norm(peer_logits(path, TOKENS) - exact)
    assert np.linalg.norm(logits(path, TOKENS) - exact) <= allowed


@needs_llama_cpp
@pytest.mark.parametrize("type", MIXTURES)
def test_types_mixed_within_a_layer(type):
    assert_agrees(written(type, "qwen2", types=MIXTURES[type]), TOKENS, type)


@needs_llama_cpp
@pytest.mark.parametrize("type", ["Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "IQ4_NL"])
def test_rows_of_an_odd_number_of_blocks(type):
    path = written(type, width=96, hidden=160, heads=4, key_heads=1, head_size=24)
    assert_agrees(path, TOKENS, type)


@each_type
def test_trivet_file_gives_the_same_bits_and_is_hardly_larger(type):
    path = written(type, width=512, hidden=512, heads=8, tied=True)
    trivet.compile(path).save("model.trivet")
    assert np.array_equal(logits(trivet.load("model.trivet"), TOKENS), logits(path, TOKENS))
    assert Path("model.trivet").stat().st_size <= 1.1 * path.stat().st_size


@each_type
def test_threads_and_chunks_change_no_bit(type):
    program, tokens = trivet.compile(written(type)), seeded.tokens(150)
    expected = logits(program, tokens)
    for step, threads in [(150, 3), (1, 1), (1, 2), (7, 2), (65, 1)]:
        assert np.array_equal(logits(program, tokens, step=step, threads=threads), expected)
    assert np.array_equal(trivet.LanguageModel(program).feed(tokens), expected[-1])


@each_type
def test_instruction_sets_agree_with_the_reference(type, monkeypatch):
    """The order of a sum may tip the rounding of the cache, or that of an activation to 8 bits."""
    path, tokens = written(type), TOKENS[:13]
    tolerance = 0.001 if type in seeded.FLOAT_TYPES else 0.03
    expected = logits(trivet.compile(path, backends=["reference"]), tokens)
    for instruction_set in INSTRUCTION_SETS:
        monkeypatch.setenv("TRIVET_ISA", instruction_set)
        program = trivet.compile(path, strict=True)
        for step in (1, len(tokens)):
            found = logits(program, tokens, step=step)
            assert error(found, expected) <= tolerance, instruction_set


@pytest.mark.parametrize(
    ("architecture", "type"),
    [
        *(("llama", type) for type in seeded.TYPES),
        *((architecture, "Q4_0") for architecture in seeded.ARCHITECTURES[1:]),
    ],
)
def test_device_gives_the_cpus_bits(architecture, type):
    path = written(type, architecture)
    program = trivet.compile(path, backends=["device", "cpu"])
    assert {node.backend for node in program.placement} == {"device"}
    assert np.array_equal(logits(program, TOKENS, step=12), logits(path, TOKENS))


def test_cache_stays_on_the_device():
    program = trivet.compile(written("Q8_0"), backends=["device", "cpu"])
    model = trivet.LanguageModel(program)

    def bytes_moved_after(token):
        model.feed([token])
        return model.statistics.devices.bytes_in + model.statistics.devices.bytes_out

    moved = [bytes_moved_after(token) for token in seeded.tokens(100)]
    logit_bytes = 4 * len(seeded.VOCABULARY)
    assert logit_bytes <= np.diff(moved).min() <= np.diff(moved).max() < logit_bytes + 256


@needs_hexagon
@pytest.mark.parametrize("type", ["Q8_0", "Q4_0"])
def test_hexagon_takes_every_product_and_gives_the_cpus_logits(type):
    model = seeded.model("llama", type, layers=2)
    path, tokens = model.write("model.gguf"), TOKENS[:6]
    program = trivet.compile(path, backends=["hexagon", "cpu"])
    products = [node for node in program.placement if "MatMul" in node.op]
    assert {(node.op, node.backend) for node in products} == {("BlockMatMul", "hexagon")}
    matrices = {name for name, tensor in model.tensors.items() if tensor.type == type}
    multiplied = {f"{source}.weight" for node in products for source in node.sources}
    assert matrices - multiplied == {"token_embd.weight"}
    assert np.array_equal(logits(program, tokens, step=5), logits(path, tokens))
