"""Each architecture and each of its variants against llama.cpp, with f32 weights."""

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

pytestmark = [needs_llama_cpp, pytest.mark.usefixtures("_in_scratch_folder")]

# More than a page of the cache.
TOKENS = seeded.tokens(70)
# A feature that moves the logits by this much cannot be left out unnoticed.
NOTICEABLE = 20 * TOLERANCES["F32"]


def written(architecture, **options):
    return seeded.model(architecture, **options).write("model.gguf")


def rope_factors(largest, pairs=32):
    return seeded.Tensor.of(np.linspace(1.25, largest, pairs))


def long_rope(pairs=32):
    return {
        "rope_factors_short.weight": rope_factors(2, pairs),
        "rope_factors_long.weight": rope_factors(16, pairs),
    }


def assert_follows(architecture, feature, **options):
    """The metadata `feature` changes the logits, and in the same way as in llama.cpp."""
    metadata = options.pop("metadata", {})
    expected = assert_agrees(written(architecture, metadata=metadata | feature, **options), TOKENS)
    without = logits(written(architecture, metadata=metadata, **options), TOKENS)
    assert error(without, expected) > NOTICEABLE


def assert_uses(architecture, tensors):
    """Likewise for optional tensors."""
    expected = assert_agrees(written(architecture, tensors=tensors), TOKENS)
    assert error(logits(written(architecture), TOKENS), expected) > NOTICEABLE


@pytest.mark.parametrize("architecture", seeded.ARCHITECTURES)
def test_hundreds_of_positions(architecture):
    path = written(architecture, width=64, hidden=64, heads=2, head_size=32)
    tokens = seeded.tokens(600)
    expected = assert_agrees(path, tokens, context=768)
    another_start = logits(path, seeded.tokens(256, seed=1) + tokens[256:], context=768)
    assert error(another_start[512:], expected[512:]) > NOTICEABLE


@pytest.mark.parametrize(
    ("architecture", "width", "heads", "key_heads", "head_size"),
    [
        ("llama", 256, 4, 4, 64),
        ("llama", 256, 8, 1, 32),
        ("llama", 72, 9, 3, 8),
        ("llama", 96, 2, 1, 128),
        ("qwen2", 224, 14, 2, 16),
        ("qwen3", 128, 4, 2, 128),
        ("gemma3", 160, 4, 1, 256),
        ("phi3", 192, 2, 2, 96),
        ("gpt2", 240, 3, 3, 80),
    ],
)
def test_heads(architecture, width, heads, key_heads, head_size):
    sizes = {"width": width, "heads": heads, "key_heads": key_heads, "head_size": head_size}
    assert_agrees(written(architecture, hidden=172, **sizes), TOKENS)


def test_each_head_has_its_own_keys_unless_the_file_says():
    absent = {"attention.head_count_kv": None, "rope.freq_base": None}
    assert_agrees(written("llama", key_heads=4, metadata=absent), TOKENS)


@pytest.mark.parametrize("architecture", seeded.ARCHITECTURES)
def test_tied_and_untied_output(architecture):
    tied = assert_agrees(written(architecture, tied=True), TOKENS)
    untied = assert_agrees(written(architecture, tied=False), TOKENS)
    assert error(tied, untied) > NOTICEABLE


@pytest.mark.parametrize(
    ("architecture", "name", "length"),
    [
        ("llama", "blk.0.attn_q", 256),
        ("llama", "blk.0.attn_k", 128),
        ("llama", "blk.0.attn_v", 128),
        ("llama", "blk.0.attn_output", 256),
        ("llama", "blk.1.ffn_gate", 256),
        ("llama", "blk.1.ffn_up", 256),
        ("llama", "blk.1.ffn_down", 256),
        ("qwen2", "output", len(seeded.VOCABULARY)),
    ],
)
def test_optional_bias(architecture, name, length):
    assert_uses(architecture, {f"{name}.bias": seeded.random_tensor("F32", [length])})


@pytest.mark.parametrize("architecture", seeded.ARCHITECTURES)
def test_norms_epsilon(architecture):
    key = "layer_norm_epsilon" if architecture == "gpt2" else "layer_norm_rms_epsilon"
    assert_follows(architecture, {f"attention.{key}": 0.5})


YARN = {
    "rope.scaling.type": "yarn",
    "rope.scaling.factor": 4.0,
    "rope.scaling.original_context_length": 256,
}
ROPE_VARIANTS = {
    "base": {"rope.freq_base": 500000.0},
    "linear": {"rope.scaling.type": "linear", "rope.scaling.factor": 4.0},
    "linear unless named": {"rope.scaling.factor": 4.0},
    "linear by the old key": {"rope.scale_linear": 4.0},
    "yarn": YARN,
    "yarn from the whole context": YARN | {"rope.scaling.original_context_length": None},
    "yarn with a gain": YARN | {"rope.scaling.attn_factor": 0.8},
}


@pytest.mark.parametrize("variant", ROPE_VARIANTS)
@pytest.mark.parametrize("architecture", ["llama", "qwen3"])  # neighbours pair up, or halves do
def test_rope(architecture, variant):
    assert_follows(architecture, ROPE_VARIANTS[variant])


def test_llama3_rope_factors():
    assert_uses("llama", {"rope_freqs.weight": rope_factors(8)})


def test_phi3_rotates_part_of_a_head():
    assert_follows("phi3", {"rope.dimension_count": 48})


@pytest.mark.parametrize(
    ("architecture", "rotated", "metadata"),
    [
        ("phi3", 64, {}),
        ("phi3", 48, {"rope.scaling.attn_factor": 1.19}),
        ("llama", 64, {"rope.scaling.type": "longrope"}),
    ],
)
def test_context_chooses_long_or_short_rope_factors(architecture, rotated, metadata):
    rope = {"rope.dimension_count": rotated, "rope.scaling.original_context_length": 256}
    path = written(architecture, metadata=rope | metadata, tensors=long_rope(rotated // 2))
    short = assert_agrees(path, TOKENS, context=256)
    long = assert_agrees(path, TOKENS, context=512)
    assert error(short, long) > NOTICEABLE


@pytest.mark.parametrize(
    ("architecture", "metadata"),
    [
        ("phi3", {"attention.sliding_window": 8}),
        ("llama", {"attention.sliding_window": 8}),
        ("llama", {"rope.scaling.type": "none", "rope.scaling.factor": 4.0}),
    ],
)
def test_key_that_llama_cpp_ignores(architecture, metadata):
    expected = peer_logits(written(architecture), TOKENS)
    assert np.array_equal(assert_agrees(written(architecture, metadata=metadata), TOKENS), expected)


# Five local layers, a global one, and a local one again.
GEMMA3 = {"layers": 7, "width": 64, "hidden": 64, "heads": 2, "key_heads": 1, "head_size": 32}
GEMMA3_VARIANTS = {
    "window of one more": {"attention.sliding_window": 9},
    "window past a page": {"attention.sliding_window": 65},
    "no window": {"attention.sliding_window": None},
    "pattern": {"attention.sliding_window_pattern": 2},
    "global base": {"rope.freq_base": 1e6},
    "local base": {"rope.freq_base_swa": 100.0},
    "scaling of global layers": ROPE_VARIANTS["linear"],
    "yarn on global layers": YARN,
    "soft cap": {"final_logit_softcapping": 4.0},
}


@pytest.mark.parametrize("variant", GEMMA3_VARIANTS)
def test_gemma3(variant):
    window = {"attention.sliding_window": 8}
    assert_follows("gemma3", GEMMA3_VARIANTS[variant], metadata=window, **GEMMA3)


@pytest.mark.parametrize("window", [64, 300])
def test_gemma3_window_slides_over_hundreds_of_positions(window):
    metadata = {"attention.sliding_window": window, "attention.sliding_window_pattern": 2}
    path = written("gemma3", metadata=metadata, **GEMMA3 | {"layers": 2})
    assert_agrees(path, seeded.tokens(600), context=768)


def test_gemma3_of_62_layers_scales_scores_by_the_width_per_head():
    """The file does not say so: that is how the 27B model is known."""
    assert_agrees(written("gemma3", **GEMMA3 | {"layers": 62, "width": 256}), TOKENS[:16])
