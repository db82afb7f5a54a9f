"""Turns a conversation into a model's tokens, by a Jinja template.

Templates come with models from strangers, so they run in Jinja's sandbox. Only the template may
write control tokens: in a message, their text stays text.
"""

import json
import re
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import accumulate
from typing import Any, NoReturn

import jinja2
from jinja2.ext import Extension, loopcontrols
from jinja2.nodes import Node
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

from trivet._errors import Error
from trivet._tokenizer import Tokenizer, to_bytes

# Goes before a control token's text in a message, and through the template with it. No text holds
# this half of a surrogate pair.
_PLAIN = "\ud800"


class ChatTemplate:
    def __init__(self, source: str, tokenizer: Tokenizer, variables: Mapping[str, Any]) -> None:
        self._tokenizer = tokenizer
        texts = [tokenizer.decode([token], control=True) for token in tokenizer.control_tokens]
        self._before_control = re.compile(f"(?={'|'.join(map(re.escape, texts)) or '(?!)'})")
        ends = {"bos_token": tokenizer.bos, "eos_token": tokenizer.eos}
        self._variables = {
            name: "" if token is None else tokenizer.decode([token], control=True)
            for name, token in ends.items()
        } | dict(variables)
        try:
            self._template = _environment().from_string(source)
        except (jinja2.TemplateError, RecursionError, SyntaxError) as error:
            raise Error(f"the chat template is not valid: {error}", "malformed") from error

    def encode(self, messages: Sequence[Mapping[str, Any]]) -> list[int]:
        """Up to where the assistant's reply begins, with at most one BOS at the start."""
        variables = {"messages": self._marked(messages), "add_generation_prompt": True}
        try:
            text = self._template.render(self._variables | variables)
        except Exception as error:  # a template is a program, and may fail as any does
            raise Error(f"the chat template failed: {error}") from error
        # A template that prints a list or a dict has spelled the marks out.
        text = re.sub(r"\\ud800" + self._before_control.pattern, _PLAIN, text)
        parts = [to_bytes(part) for part in text.split(_PLAIN)]
        plain = list(accumulate(map(len, parts[:-1])))
        return self._tokenizer._native.encode(b"".join(parts), True, True, plain)

    def _marked(self, value: object) -> object:
        if isinstance(value, str):
            return self._before_control.sub(_PLAIN, value)
        if isinstance(value, Mapping):
            return {self._marked(key): self._marked(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [self._marked(item) for item in value]
        return value


class _GenerationBlocks(Extension):
    """{% generation %} marks the assistant's text for training, and changes nothing here."""

    tags = {"generation"}  # noqa: RUF012 (as Jinja declares it)

    def parse(self, parser: Parser) -> list[Node]:
        next(parser.stream)
        return parser.parse_statements(("name:endgeneration",), drop_needle=True)


def _raise_exception(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


def _to_json(value: object, **options: Any) -> str:
    """Jinja's own filter would escape HTML. Escaping all but ASCII would spell out `_PLAIN`."""
    options["ensure_ascii"] = False
    return json.dumps(value, **options)


def _environment() -> ImmutableSandboxedEnvironment:
    """What Hugging Face's templates are written for."""
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[loopcontrols, _GenerationBlocks]
    )
    environment.filters["tojson"] = _to_json
    environment.globals["raise_exception"] = _raise_exception
    environment.globals["strftime_now"] = lambda form: datetime.now().strftime(form)
    return environment
