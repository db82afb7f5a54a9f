"""A prompt's continuation, as it is made."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Literal, Self, SupportsIndex, TypedDict, Unpack

from trivet import _native
from trivet._errors import Error

Finish = Literal["end_token", "stop_string", "max_tokens", "context_full"]


class GenerationOptions(TypedDict, total=False):
    """The sampling steps apply in this order."""

    max_tokens: int | None
    stop: str | Iterable[str] | None  # the text ends before the first of these
    repeat_penalty: float  # for recent tokens; by default 1, which is none
    repeat_window: int  # how many are recent; by default 64
    top_k: int  # by default 40; 0 keeps all
    top_p: float  # by default 0.95
    min_p: float  # by default 0.05
    temperature: float  # by default 0.8; 0 always takes the likeliest token
    seed: int | None  # by default a random one


@dataclass(frozen=True)
class GenerationStatistics:
    """Where a generation's time went."""

    reused_tokens: int  # of the prompt, which the cache held already
    prompt_tokens: int  # the others
    prompt_seconds: float
    decoded_tokens: int  # fed one at a time: all that were generated, but the last
    decode_seconds: float
    seed: int


class Generation:
    """An iterator over pieces of text, each of whole characters. The model runs as they are taken.

    After an exception, such as KeyboardInterrupt, it may be taken up again.
    """

    def __init__(
        self,
        model: _native.LanguageModel,
        lock: AbstractContextManager[object],
        prompt: list[int],
        **options: Unpack[GenerationOptions],
    ) -> None:
        max_tokens = options.pop("max_tokens", None)
        stop = options.pop("stop", None)
        stops = [stop] if isinstance(stop, str) else list(stop or ())
        if not all(isinstance(text, str) for text in stops):
            raise Error(f"stop cannot be {stop!r}")
        if not isinstance(max_tokens, SupportsIndex | None):
            raise Error(f"max_tokens cannot be {max_tokens!r}")
        self._lock = lock
        with lock:
            self._native = _native.Generation(model, prompt, max_tokens, _sampling(options), stops)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        with self._lock:
            while self._native.finish() is None:
                if piece := self._native.step():
                    return piece
        raise StopIteration

    @property
    def finish(self) -> Finish | None:
        """Why it has ended, once it has."""
        with self._lock:
            return self._native.finish()

    @property
    def text(self) -> str:
        """The pieces so far."""
        with self._lock:
            return self._native.text()

    @property
    def tokens(self) -> list[int]:
        """Those that it has made so far, an end token included."""
        with self._lock:
            return self._native.tokens()

    @property
    def statistics(self) -> GenerationStatistics:
        with self._lock:
            return GenerationStatistics(*self._native.statistics())


def _sampling(options: GenerationOptions) -> _native.Sampling:
    sampling = _native.Sampling()
    for name, value in options.items():
        if name not in GenerationOptions.__annotations__:
            known = ", ".join(GenerationOptions.__annotations__)
            raise TypeError(f"there is no option called {name!r}; there are: {known}")
        try:
            if value is not None:
                setattr(sampling, name, value)
        except TypeError:
            raise Error(f"{name} cannot be {value!r}") from None
    return sampling
