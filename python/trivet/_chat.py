"""A conversation with a language model."""

from collections.abc import Iterator, Mapping
from typing import Any, Unpack

from trivet._errors import Error
from trivet._generation import Generation, GenerationOptions
from trivet._language_model import LanguageModel

Message = dict[str, Any]

# Shares of the context. Dropping turns makes the model read all the others again, so when a reply
# would have less room than the first, enough are dropped to leave the second.
_LEAST_ROOM = 1 / 4
_ROOM_AFTER_DROPPING = 1 / 2


class Chat:
    """Each turn renders the whole conversation, and feeds only what the cache does not hold.

    `template` is Jinja, and by default the model's own. `variables` go to it, as
    {"enable_thinking": False} does for Qwen3.

    `messages` may be changed between turns. When the context fills, its oldest turns are dropped,
    though never the system message.
    """

    def __init__(
        self,
        model: LanguageModel,
        *,
        system: str | None = None,
        template: str | None = None,
        variables: Mapping[str, Any] | None = None,
    ) -> None:
        from trivet._chat_template import ChatTemplate  # Jinja is slow to import

        source = template or model.program.metadata.get("tokenizer.chat_template")
        if not source:
            raise Error(
                "the model has no chat template, so it may not be trained for chat; "
                "give a template, or use `generate`",
                "unsupported",
            )
        self._template = ChatTemplate(source, model.tokenizer, variables or {})
        self.model = model
        self.messages: list[Message] = []
        if system is not None:
            self.messages.append({"role": "system", "content": system})
        self.dropped_turns = 0
        self.generation: Generation | None = None  # of the latest reply

    def send(self, text: str, **options: Unpack[GenerationOptions]) -> str:
        """Adds the user's message and the model's reply to `messages`, and returns the reply."""
        return "".join(self.stream(text, **options))

    def stream(self, text: str, **options: Unpack[GenerationOptions]) -> Iterator[str]:
        """Like `send`, but yields the reply in pieces.

        A reply that is broken off stays as far as it came. One that never began changes nothing.
        """
        if not isinstance(text, str):
            raise TypeError(f"expected a str, not {type(text).__name__}")
        messages = [*self.messages, {"role": "user", "content": text}]
        prompt, dropped = self._fit(messages, options.get("max_tokens"))
        self.generation = generation = self.model.stream(prompt, **options)
        reply = {"role": "assistant", "content": next(generation, "")}
        self.messages[:] = [*messages, reply]
        self.dropped_turns += dropped
        if reply["content"]:
            yield reply["content"]
        for piece in generation:
            reply["content"] += piece
            yield piece

    def prompt(self, messages: list[Message]) -> list[int]:
        """The tokens from which the model would reply to these messages."""
        return self._template.encode(messages)

    def _fit(self, messages: list[Message], max_tokens: int | None) -> tuple[list[int], int]:
        """Drops turns from `messages` if need be. Returns their prompt, and how many went."""
        context = self.model.context
        room = (
            context * _LEAST_ROOM if max_tokens is None else min(context * _LEAST_ROOM, max_tokens)
        )
        dropped = 0
        while len(prompt := self.prompt(messages)) + room > context:
            starts = [at for at, message in enumerate(messages) if message["role"] == "user"]
            if len(starts) < 2:
                break
            del messages[starts[0] : starts[1]]
            dropped += 1
            room = context * _ROOM_AFTER_DROPPING
        if len(prompt) >= context:
            raise Error(
                f"the message makes a prompt of {len(prompt)} tokens, "
                f"which leaves no room in the context of {context}",
                "limit",
            )
        return prompt, dropped
