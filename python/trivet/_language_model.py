"""Running a language model: its cache, its logits, and the text that it makes."""

import os
import sys
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Unpack

import numpy as np
from numpy.typing import NDArray

from trivet import _native
from trivet._devices import Command
from trivet._errors import Error
from trivet._executor import ExecutorStatistics, statistics_of
from trivet._generation import Generation, GenerationOptions
from trivet._program import Program, compile, expect_program, load
from trivet._resources import Threads
from trivet._tokenizer import Tokenizer, Tokens, to_bytes, to_list
from trivet._turns import Turns

Prompt = str | bytes | Tokens


class Perplexity(float):
    """How well a model predicts a text: a number, which also says how it was measured."""

    standard_error: float
    chunk: int
    chunks: int
    scored_tokens: int


class LanguageModel:
    """One text's cache, over a GGUF file, a .trivet file made from one, or the Program of either.

    The cache holds `context` tokens: by default 4096, or the trained length if that is less.
    `backends` and `device_command` are as for `compile`, and `threads` and `memory_budget` as for
    an `Executor`. Calls from several threads are served one at a time.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | Program,
        context: int | None = None,
        *,
        threads: int | Threads = 0,
        backends: Sequence[str] | None = None,
        device_command: Command = (),
        memory_budget: int | None = None,
    ) -> None:
        if context is not None and not 0 <= context <= sys.maxsize:
            raise Error(f"the context cannot be {context}")
        self._program = _open(model, backends, device_command)
        workers = threads if isinstance(threads, Threads) else Threads(threads)
        self._native = _native.LanguageModel(
            expect_program(self._program), context or 0, workers._native, memory_budget or 0
        )
        self._lock = Turns()

    def stream(self, prompt: Prompt = "", **options: Unpack[GenerationOptions]) -> Generation:
        """Starts to continue the prompt. Iterating over the result gives the new text in pieces.

        The prompt is the whole text, and what the cache holds of its start is used again. As text,
        it may spell control tokens, and gets BOS if the model asks for that. An empty one stands
        for BOS.
        """
        if isinstance(prompt, str | bytes):
            prompt = self.tokenizer.encode(prompt, bos=True, control=True)
        return Generation(self._native, self._lock, to_list(prompt), **options)

    def generate(self, prompt: Prompt = "", **options: Unpack[GenerationOptions]) -> Generation:
        """Like `stream`, but goes on to the end. The result has the `text` and the `tokens`."""
        with self._lock:
            generation = self.stream(prompt, **options)
            for _ in generation:
                pass
        return generation

    def feed(self, tokens: Tokens, *, all_logits: bool = False) -> NDArray[np.float32]:
        """Appends tokens, and returns the logits that follow the last: [vocabulary].

        With `all_logits`, those that follow each: [len(tokens), vocabulary]. They are the same
        however the tokens are split among calls.
        """
        given = to_list(tokens)
        if not given and not all_logits:
            raise Error("there are no tokens to feed")
        with self._lock:
            logits = self._native.feed(given, len(given) if all_logits else 1)
        return logits if all_logits else logits.reshape(-1)

    def rewind(self, count: int = 0) -> None:
        """Keeps the first `count` tokens. That costs nothing."""
        with self._lock:
            self._native.rewind(count)

    def perplexity(
        self,
        text: str | bytes,
        *,
        chunk: int | None = None,
        max_chunks: int | None = None,
        progress: Callable[[int, int], object] | None = None,
    ) -> Perplexity:
        """As llama-perplexity measures it: over the second half of each chunk of the text.

        A chunk has 512 tokens by default, or the context's if that is less. `progress` is told how
        many chunks are done, and how many there are. The model's earlier tokens are dropped.
        """

        def report(done: int, chunks: int) -> None:  # where Python also takes a KeyboardInterrupt
            if progress:
                progress(done, chunks)

        with self._lock:
            found = self._native.perplexity(to_bytes(text), chunk or 0, max_chunks or 0, report)
        result = Perplexity(found[0])
        result.standard_error, result.chunk, result.chunks, result.scored_tokens = found[1:]
        return result

    @cached_property
    def tokenizer(self) -> Tokenizer:
        with self._lock:
            return Tokenizer(self._native.tokenizer())

    @property
    def tokens(self) -> list[int]:
        """Those that the cache holds."""
        with self._lock:
            return self._native.tokens()

    @property
    def context(self) -> int:
        return self._native.context()

    @property
    def program(self) -> Program:
        return self._program

    @property
    def statistics(self) -> ExecutorStatistics:
        """Those of its executor."""
        return statistics_of(self._native.executor())


def _open(
    model: str | os.PathLike[str] | Program, backends: Sequence[str] | None, command: Command
) -> Program:
    if not isinstance(model, str | os.PathLike):
        if backends is not None or command:
            raise Error("a Program is placed already: give its backends and device to `compile`")
        return model
    if backends is None and _native.is_compiled(model):
        return load(model, device_command=command)
    return compile(model, backends=backends or ["cpu"], device_command=command)
