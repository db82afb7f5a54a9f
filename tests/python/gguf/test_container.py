"""What a GGUF file's header may hold, as a tokenizer's file shows it."""

import struct
from pathlib import Path

import pytest
import seeded

import trivet

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")

U8, U32, TEXT, ARRAY = 0, 4, 8, 9
HUGE = 2**62


def text(words):
    return struct.pack("<Q", len(words)) + words.encode()


def key(name, type, form, *values):
    return text(name) + struct.pack(f"<I{form}", type, *values)


def tensor(name, shape=(1,), offset=0):
    return text(name) + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, 0, offset)


def header(keys=(), tensors=(), counts=None):
    start = struct.pack("<4sIQQ", b"GGUF", 3, *(counts or (len(tensors), len(keys))))
    return b"".join([start, *keys, *tensors, bytes(64)])


@pytest.mark.parametrize(
    ("contents", "saying"),
    [
        (b"tjgg" + bytes(64), "the GGML format that came before GGUF"),
        (b"GGUF\0\0\0\3" + bytes(64), "big-endian"),
        (b"GGUF\3", "cut short"),
        (b"\x08\x08", "only a GGUF file has a tokenizer"),
        (header(), "has no tokenizer"),
        (header(counts=(0, HUGE)), f"{HUGE} keys should follow"),
        (header(counts=(HUGE, 0)), f"{HUGE} tensors should follow"),
        (header([key("a", TEXT, "Q", HUGE)]), "key 'a': the GGUF file is cut short"),
        (header([key("a", ARRAY, "IQ", U32, HUGE)]), f"{HUGE} values should follow"),
        (header([key("a", ARRAY, "IQ", ARRAY, 1)]), "an array of arrays"),
        (header([key("a", 13, "B", 0)]), "no type of value numbered 13"),
        (header([key("a", U8, "B", 0)] * 2), "the key 'a' occurs twice"),
        (header([key("general.alignment", U32, "I", 24)]), "a power of two, not 24"),
        (header([key("general.alignment", TEXT, "Q", 0)]), "alignment': expected an integer"),
        (header(tensors=[tensor("w")] * 2), "two tensors are called 'w'"),
        (header(tensors=[tensor("w", [1] * 5)]), "tensor 'w': it has 5 dimensions"),
        (header(tensors=[tensor("w", [HUGE, HUGE])]), "tensor 'w'"),
        (header(tensors=[tensor("w", offset=4)]), "not a multiple of 32"),
        (header(tensors=[tensor("w", offset=2**64 - 32)]), "end before tensor 'w'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_names_what_is_wrong(contents, saying):
    Path("model.gguf").write_bytes(contents)
    with pytest.raises(trivet.Error, match=saying):
        trivet.Tokenizer("model.gguf")


def test_a_split_model_needs_its_parts_as_they_were_written():
    first = seeded.model(layers=1).write("model.gguf", tensors_per_file=5)
    second, third = (Path(f"model-0000{part}-of-00003.gguf") for part in (2, 3))
    with pytest.raises(trivet.Error, match=r"name the first, which ends in '-00001-of-00003\.gguf"):
        trivet.Tokenizer(second)
    with pytest.raises(trivet.Error, match="give the path of the first, not its bytes"):
        trivet.compile(first.read_bytes())
    third.replace(second)
    with pytest.raises(trivet.Error, match=r"part 2 of 3: .* holds another part"):
        trivet.Tokenizer(first)
    with pytest.raises(trivet.Error, match="its name must end in"):
        trivet.Tokenizer(first.replace("renamed.gguf"))


def test_a_program_has_every_key_as_text():
    keys = {"general.a": [1.5, -2.0], "general.b": ["x\ny", "\\"], "general.c": "x\ny"}
    metadata = trivet.compile(seeded.model(metadata=keys).write("model.gguf")).metadata
    assert [metadata[name] for name in keys] == ["1.5\n-2\n", "x\\x0ay\n\\x5c\n", "x\ny"]
    assert metadata["llama.block_count"] == "2"
    assert metadata["tokenizer.ggml.add_bos_token"] == "true"
