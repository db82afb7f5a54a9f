"""Text to a language model's tokens, and back."""

import operator
import os
from collections.abc import Iterable
from typing import SupportsIndex

from trivet import _native
from trivet._errors import Error
from trivet._program import Program

Tokens = Iterable[SupportsIndex]


class Tokenizer:
    """That of a program, or of a GGUF or .trivet file, which is not compiled and needs no weights.

    Any number of threads may use one.
    """

    def __init__(self, model: str | os.PathLike[str] | Program | _native.Tokenizer) -> None:
        if isinstance(model, _native.Tokenizer):
            self._native = model
        elif isinstance(model, Program):
            self._native = _native.Tokenizer(model._native)
        else:
            self._native = _native.load_tokenizer(os.fspath(model))

    def encode(self, text: str | bytes, *, bos: bool = False, control: bool = False) -> list[int]:
        """With `bos`, BOS comes first if the model asks for that, and only once.

        With `control`, the text may spell control tokens such as "<|im_end|>". Otherwise those are
        plain text.
        """
        return self._native.encode(to_bytes(text), bool(bos), bool(control), [])

    def decode(self, tokens: Tokens, *, control: bool = False) -> str:
        """Control tokens give nothing, unless `control` is set. A broken character gives U+FFFD."""
        return self._native.decode(to_list(tokens), bool(control)).decode(errors="replace")

    def piece(self, token: SupportsIndex) -> bytes:
        """The bytes that one token stands for."""
        return self._native.piece(*to_list([token]))

    def __len__(self) -> int:
        return self._native.size()

    @property
    def bos(self) -> int | None:
        return self._native.bos()

    @property
    def eos(self) -> int | None:
        return self._native.eos()

    @property
    def adds_bos(self) -> bool:
        """Whether the model's texts start with BOS."""
        return self._native.adds_bos()

    @property
    def control_tokens(self) -> list[int]:
        return self._native.control_tokens()

    @property
    def end_tokens(self) -> list[int]:
        """Those that end a generation."""
        return self._native.end_tokens()


def to_bytes(text: str | bytes) -> bytes:
    if isinstance(text, str):
        return text.encode(errors="surrogateescape")
    if isinstance(text, bytes):
        return text
    raise TypeError(f"expected a str or bytes, not {type(text).__name__}")


def to_list(tokens: Tokens) -> list[int]:
    if isinstance(tokens, str | bytes):
        raise TypeError("expected tokens, such as `encode` gives, not text")
    numbers = [operator.index(token) for token in tokens]
    for number in numbers:
        if number.bit_length() > 31:
            raise Error(f"there is no token {number}")
    return numbers
