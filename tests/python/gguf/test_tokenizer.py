"""Text to tokens and back."""

import functools

import pytest
import seeded
from hypothesis import given, settings, strategies
from public_files import corpus
from texts import CONTROL, NORMAL, USER_DEFINED, byte_pairs, sentencepiece

import trivet

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")

PUBLIC = ["llama-spm", "gpt-2"]
RULES = ["gpt-2", "smollm", "llama-bpe", "qwen2", "tekken", "gpt-4o", "deepseek-coder"]


@functools.cache
def public(name):
    return trivet.Tokenizer(corpus(f"llama.cpp/ggml-vocab-{name}.gguf"))


def pieces(tokenizer, text, **options):
    return [tokenizer.piece(token).decode() for token in tokenizer.encode(text, **options)]


@pytest.mark.parametrize("name", PUBLIC)
def test_gives_the_corpus_ids(name):
    stem = corpus(f"llama.cpp/ggml-vocab-{name}.gguf")
    texts = stem.with_suffix(".gguf.inp").read_bytes().decode().split("\n__ggml_vocab_test__\n")
    lines = stem.with_suffix(".gguf.out").read_text().splitlines()
    for text, line in zip(texts[:-1], lines, strict=True):
        assert public(name).encode(text) == [int(word) for word in line.split()]


@pytest.mark.parametrize("name", PUBLIC)
@settings(deadline=None, database=None)
@given(text=strategies.text().filter(lambda text: "▁" not in text))
def test_decodes_what_it_encoded(name, text):
    assert public(name).decode(public(name).encode(text, bos=True)) == text


@pytest.mark.parametrize("name", PUBLIC)
@pytest.mark.parametrize("text", [b"caf\xc3", b"\xe2\x82 a", b"a\x80\xffb", b"\xed\xa0\x80"])
def test_keeps_bytes_that_are_not_utf8(name, text):
    tokens = public(name).encode(text)
    assert b"".join(map(public(name).piece, tokens)).removeprefix(b" ") == text
    assert public(name).encode(text.decode(errors="surrogateescape")) == tokens
    assert "\ufffd" in public(name).decode(tokens)


@pytest.mark.parametrize("name", PUBLIC + RULES[1:])
@pytest.mark.parametrize("unit", ["A", "\n", " ", "7", "\n ", "'", "語", "\u0301"], ids=ascii)
def test_takes_a_long_run(name, unit):
    tokenizer = public(name) if name in PUBLIC else byte_pairs(name)
    assert tokenizer.decode(tokenizer.encode(unit * 50_000)) == unit * 50_000


@pytest.mark.parametrize(("pre", "expected"), [("llama-bpe", ["abc"]), ("gpt-2", ["ab", "c"])])
def test_a_word_that_no_merge_reaches(pre, expected):
    assert pieces(byte_pairs(pre, {"abc": NORMAL}), "abc") == expected


def test_merges_go_by_their_order_and_their_split():
    extra = dict.fromkeys(["bc", "abc"], NORMAL)
    assert pieces(byte_pairs("gpt-2", extra, ["b c", "a b", "ab c"]), "abc") == ["a", "bc"]
    assert pieces(byte_pairs("gpt-2", extra, ["a b", "b c", "ab c"]), "abc") == ["abc"]


@pytest.mark.parametrize(
    ("pre", "words"),
    [
        ("gpt-2", "It|'|S| 12345| camelCase|'s| (|a|)./|\n| b"),
        ("smollm", "It|'|S| |1|2|3|4|5| camelCase|'s| (|a|)./|\n| b"),
        ("llama-bpe", "It|'S| |123|45| camelCase|'s| (|a|)./\n| b"),
        ("qwen2", "It|'S| |1|2|3|4|5| camelCase|'s| (|a|)./\n| b"),
        ("tekken", "It|'S| |1|2|3|4|5| camel|Case|'s| (|a|)./\n| b"),
        ("gpt-4o", "It'S| |123|45| camel|Case's| (|a|)./\n| b"),
        ("deepseek-coder", "It|'|S| |1|2|3|4|5| camelCase|'|s| (|a|)./|\n| b"),
    ],
    ids=RULES,
)
def test_cuts_words_by_the_rules_that_the_file_names(pre, words):
    """Every stretch of the text is a token that merges reach, so each word becomes one."""
    text = words.replace("|", "")
    spelled = text.replace(" ", "Ġ").replace("\n", "Ċ")
    stretches = [spelled[start:end] for end in range(len(text) + 1) for start in range(end)]
    merges = [f"{token[:at]} {token[at:]}" for token in stretches for at in range(1, len(token))]
    assert (
        "|".join(pieces(byte_pairs(pre, dict.fromkeys(stretches, NORMAL), merges), text)) == words
    )


def test_control_tokens_are_plain_text_unless_asked_for():
    tokenizer = sentencepiece({"<s": NORMAL, ">": NORMAL})
    assert pieces(tokenizer, "cat<s>cat") == [" cat", "<s", ">", "c", "a", "t"]
    assert pieces(tokenizer, "cat<s>cat", control=True) == [" cat", "<s>", " cat"]
    assert (
        tokenizer.decode(tokenizer.encode("cat<s>cat", control=True), control=True) == "cat<s>cat"
    )


def test_finds_the_longest_user_defined_token():
    extra = dict.fromkeys(["<x>", "<x>y", "\n\n", "Ġé", "<|user|>"], USER_DEFINED)
    tokenizer = byte_pairs("gpt-2", extra)
    assert pieces(tokenizer, "<x<x>y<x>\n\n\nĠé") == ["<", "x", "<x>y", "<x>", "\n\n", "\n", "Ġé"]
    assert pieces(tokenizer, "<|user|>") == list("<|user|>")
    assert pieces(tokenizer, "<|user|>", control=True) == ["<|user|>"]


@pytest.mark.parametrize(("architecture", "rest"), [("llama", [" ", "\n", "a"]), ("phi3", [" a"])])
def test_the_markers_of_phi3_take_the_space_after_them(architecture, rest):
    tokenizer = sentencepiece({"<|user|>": CONTROL}, architecture)
    assert pieces(tokenizer, "<|user|>\na", control=True) == ["<|user|>", *rest]


def test_adds_bos_and_a_space_as_the_file_says():
    assert pieces(sentencepiece(), "a", bos=True) == ["<s>", " a"]
    assert pieces(sentencepiece(), "<s>a", bos=True, control=True) == ["<s>", " a"]
    assert pieces(sentencepiece(add_bos_token=False, add_space_prefix=False), "a", bos=True) == [
        "a"
    ]
    assert byte_pairs("llama-bpe", bos_token_id=7).encode("", bos=True) == [7]
    assert byte_pairs("gpt-2", bos_token_id=7).encode("", bos=True) == []
    assert byte_pairs("llama-bpe", bos_token_id=2**32 - 1).bos is None


def test_knows_every_end_token():
    extra = {"<|eot_id|>": CONTROL, "<end_of_turn>": USER_DEFINED, "</s>": NORMAL, "<|a|>": CONTROL}
    tokenizer = byte_pairs("qwen2", extra, eos_token_id=0, eot_token_id=1, eom_token_id=2)
    ends = [tokenizer.piece(token) for token in tokenizer.end_tokens]
    assert ends == [b"!", b'"', b"#", b"<|eot_id|>", b"<end_of_turn>"]


@pytest.mark.parametrize(
    ("make", "code", "saying"),
    [
        (lambda: byte_pairs("novel"), "unsupported", "'novel' is unknown; Trivet has gpt-2"),
        (lambda: byte_pairs(None), "unsupported", "names no pre-tokenizer"),
        (lambda: byte_pairs("default"), "unsupported", "names no pre-tokenizer"),
        (lambda: sentencepiece(model="bert"), "unsupported", "tokenizer 'bert' is unknown"),
        (lambda: byte_pairs("gpt-2", merges=[]), "malformed", "merges is missing"),
        (lambda: byte_pairs("gpt-2", merges=["ab"]), "malformed", "'ab', which is no pair"),
        (lambda: sentencepiece(tokens=None), "malformed", "tokens is missing"),
        (lambda: sentencepiece(scores=[0.0]), "malformed", "scores has 1 entries"),
        (lambda: sentencepiece(token_type=[1]), "malformed", "token_type has 1 entries"),
        (lambda: sentencepiece(bos_token_id="one"), "malformed", "bos_token_id holds 'one'"),
        (lambda: sentencepiece({"<0xZZ>": seeded.VOCABULARY["<0x00>"]}), "malformed", "<0xZZ>"),
        (lambda: byte_pairs("gpt-2", {"z": None}).encode("z"), "bad_argument", "'z', for which"),
        (lambda: sentencepiece().decode([-1]), "bad_argument", "no token -1"),
        (lambda: sentencepiece().piece(2**40), "bad_argument", "no token"),
    ],
)
def test_refuses(make, code, saying):
    with pytest.raises(trivet.Error, match=saying) as refusal:
        make()
    assert refusal.value.code == code


def test_travels_in_a_trivet_file():
    path = seeded.model().write("model.gguf")
    trivet.compile(path).save("model.trivet")
    expected = trivet.Tokenizer(path).encode("hello café 🦙\n")
    for source in ["model.trivet", trivet.load("model.trivet")]:
        assert trivet.Tokenizer(source).encode("hello café 🦙\n") == expected
