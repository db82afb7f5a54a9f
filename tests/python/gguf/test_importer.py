"""The forms that a model's file may take, and the models that are refused."""

import struct

import numpy as np
import pytest
import seeded
from llama_cpp_agreement import logits

import trivet

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")

TOKENS = seeded.tokens(9)
# Few of these tensors end at a multiple of 32 bytes.
ODD_SIZES = {"width": 36, "hidden": 21, "heads": 2, "key_heads": 1, "head_size": 18}


def small(**options):
    return seeded.model("llama", "F16", **ODD_SIZES, **options)


def assert_gives_the_usual_logits(source):
    expected = logits(small().write("usual.gguf"), TOKENS)
    assert np.array_equal(logits(trivet.compile(source), TOKENS), expected)


def assert_refused(path, code, *saying):
    with pytest.raises(trivet.Error) as refusal:
        trivet.compile(path)
    assert refusal.value.code == code, refusal.value
    for words in saying:
        assert words in str(refusal.value)


def with_version(path, version):
    contents = path.read_bytes()
    path.write_bytes(contents[:4] + struct.pack("<I", version) + contents[8:])
    return path


@pytest.mark.parametrize("alignment", [16, 64])
def test_alignment(alignment):
    path = small(metadata={"general.alignment": alignment}).write("model.gguf")
    assert_gives_the_usual_logits(path)


def test_split_files():
    assert_gives_the_usual_logits(small().write("model.gguf", tensors_per_file=8))


def test_version_2():
    assert_gives_the_usual_logits(with_version(small().write("model.gguf"), 2))


def test_bytes():
    assert_gives_the_usual_logits(small().write("model.gguf").read_bytes())


def test_tensors_in_any_order():
    model = small()
    model.tensors = dict(reversed(model.tensors.items()))
    assert_gives_the_usual_logits(model.write("model.gguf"))


@pytest.mark.parametrize("version", [1, 4])
def test_refuses_another_version(version):
    path = with_version(small().write("model.gguf"), version)
    assert_refused(path, "unsupported", "version", str(version))


def test_refuses_another_architecture():
    assert_refused(seeded.model("falcon").write("model.gguf"), "unsupported", "falcon")


@pytest.mark.parametrize("name", ["blk.1.attn_sinks.weight", "blk.2.attn_norm.weight"])
def test_refuses_a_tensor_that_it_would_not_use(name):
    path = small(tensors={name: seeded.random_tensor("F32", [36])}).write("model.gguf")
    assert_refused(path, "unsupported", name)


def test_refuses_mixtral_though_it_calls_itself_llama():
    experts = 4
    model = small(layers=1, metadata={"expert_count": experts, "expert_used_count": 2})
    for name in ["gate", "up", "down"]:
        shape = model.tensors.pop(f"blk.0.ffn_{name}.weight").raw.shape
        stacked = seeded.random_tensor("F16", [experts, *shape])
        model.tensors[f"blk.0.ffn_{name}_exps.weight"] = stacked
    model.tensors["blk.0.ffn_gate_inp.weight"] = seeded.random_tensor("F32", [experts, 36])
    assert_refused(model.write("model.gguf"), "unsupported", "expert")


def test_refuses_weights_that_need_a_transform():
    model = small()
    model.metadata["prism.hadamard.version"] = 1
    assert_refused(model.write("model.gguf"), "unsupported", "Hadamard")


@pytest.mark.parametrize("type", ["TQ2_0", "MXFP4"])
def test_refuses_another_weight_type(type):
    path = seeded.model(types={"ffn_up": type}).write("model.gguf")
    assert_refused(path, "unsupported", type, "blk.0.ffn_up.weight")


def test_refuses_another_rope_scaling():
    path = small(metadata={"rope.scaling.type": "dynamic"}).write("model.gguf")
    assert_refused(path, "unsupported", "dynamic")


@pytest.mark.parametrize("name", ["token_embd.weight", "blk.1.ffn_down.weight"])
def test_names_a_missing_tensor(name):
    assert_refused(small(tensors={name: None}).write("model.gguf"), "malformed", name)


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("blk.0.attn_k.weight", [36, 36]),
        ("blk.1.ffn_down.weight", [21, 36]),
        ("output_norm.weight", [35]),
        ("rope_freqs.weight", [8]),
    ],
)
def test_names_a_tensor_of_the_wrong_shape(name, shape):
    path = small(tensors={name: seeded.random_tensor("F32", shape)}).write("model.gguf")
    assert_refused(path, "malformed", name)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("block_count", None),
        ("embedding_length", "wide"),
        ("attention.head_count", 0),
        ("attention.head_count_kv", 0),
        ("attention.layer_norm_rms_epsilon", None),
    ],
)
def test_names_a_key_that_is_missing_or_senseless(key, value):
    assert_refused(small(metadata={key: value}).write("model.gguf"), "malformed", f"llama.{key}")


def test_names_a_missing_part_of_a_split_model(tmp_path):
    first = small().write("model.gguf", tensors_per_file=8)
    (tmp_path / "model-00002-of-00003.gguf").unlink()
    with pytest.raises(trivet.Error, match=r"model-00002-of-00003\.gguf"):
        trivet.compile(first)


def test_refuses_a_file_cut_anywhere():
    path = small().write("model.gguf")
    contents, padding = path.read_bytes(), 32
    for length in np.geomspace(8, len(contents) - padding, 60).astype(int):
        path.write_bytes(contents[:length])
        assert_refused(path, "malformed")
