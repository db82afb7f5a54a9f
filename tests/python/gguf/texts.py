"""The corpus's language files, and vocabularies made to measure."""

import gguf
import seeded
from public_files import corpus

import trivet

NORMAL, CONTROL = gguf.TokenType.NORMAL, gguf.TokenType.CONTROL
USER_DEFINED = gguf.TokenType.USER_DEFINED


def stories():
    return corpus("stories260K/stories260Ktok512.gguf")


def greedy_story():
    return corpus("stories260K/expected_greedy_200.txt").read_text()


def write_vocabulary(types, architecture="llama", **keys):
    """A file with no weights. `types` gives each token's, and `keys` lack "tokenizer.ggml."."""
    keys = {"tokens": list(types), "token_type": list(types.values())} | keys
    metadata = {f"tokenizer.ggml.{key}": value for key, value in keys.items() if value is not None}
    return seeded.Model(architecture, metadata, {}).write("vocabulary.gguf")


def sentencepiece(extra=None, architecture="llama", **keys):
    """That of the seeded models, and `extra`."""
    types = seeded.VOCABULARY | (extra or {})
    return trivet.Tokenizer(write_vocabulary(types, architecture, **{"model": "llama"} | keys))


def byte_pairs(pre, extra=None, merges=("a b",), **keys):
    """With a token for each byte, "ab", and `extra`."""
    visible = [byte for byte in range(256) if chr(byte).isprintable() and byte != ord(" ")]
    letters = [*map(chr, visible), *(chr(256 + index) for index in range(256 - len(visible)))]
    types = dict.fromkeys([*letters, "ab"], NORMAL) | (extra or {})
    types = {token: type for token, type in types.items() if type is not None}
    path = write_vocabulary(types, model="gpt2", pre=pre, merges=list(merges) or None, **keys)
    return trivet.Tokenizer(path)
