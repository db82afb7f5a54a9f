"""`python -m trivet chat MODEL`: a conversation in the terminal, or with the lines of a pipe."""

import argparse
import contextlib
import importlib
import io
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import cast

from trivet._chat import Chat
from trivet._errors import Error
from trivet._generation import GenerationOptions
from trivet._language_model import LanguageModel

_FAILURE = 1
_INTERRUPTED = 130

_ADVICE = "Ctrl-C ends a reply, and Ctrl-D the chat. A line that ends in \\ goes on in the next."
_TERMINAL_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]")


def chat(command_line: list[str]) -> int:
    """Returns the exit status."""
    arguments = _parser().parse_args(command_line)
    given = {name: getattr(arguments, name) for name in GenerationOptions.__annotations__}
    options = cast(GenerationOptions, given)
    try:
        conversation = _open(arguments)
        conversation.model.stream([0], **options)  # refuses bad options before anyone types
        for message in _messages():
            _reply(conversation, message, options)
    except (Error, OSError, UnicodeError) as error:
        _complain(str(error))
        return _FAILURE
    except KeyboardInterrupt:
        print(file=sys.stderr)
        return _INTERRUPTED
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "trivet chat", description="Talk with a language model.", epilog=_ADVICE
    )
    add = parser.add_argument
    add("model", metavar="MODEL", help="a GGUF file, or a .trivet file made from one")
    add("--system", metavar="TEXT", help="the system message")
    add("--template", type=Path, metavar="FILE", help="a Jinja template, in place of the model's")
    add("--context", type=int, metavar="N", help="by default 4096, or the trained length if less")
    add("--backends", type=lambda text: text.split(","), metavar="A,B", help="by default cpu")
    add("--threads", type=int, default=0, metavar="N", help="by default the physical cores")
    add("-n", "--max-tokens", dest="max_tokens", type=int, metavar="N", help="the most in a reply")
    add("--stop", action="append", default=[], metavar="TEXT", help="end a reply before this")
    add = parser.add_argument_group("sampling", "As for `trivet generate`.").add_argument
    for name in ["--temperature", "--top-p", "--min-p", "--repeat-penalty"]:
        add(name, type=float, metavar="X")
    for name in ["--top-k", "--repeat-window", "--seed"]:
        add(name, type=int, metavar="N")
    return parser


def _open(arguments: argparse.Namespace) -> Chat:
    template = arguments.template.read_text("utf-8-sig") if arguments.template else None
    model = LanguageModel(
        arguments.model, arguments.context, threads=arguments.threads, backends=arguments.backends
    )
    return Chat(model, system=arguments.system, template=template)


def _messages() -> Iterator[str]:
    typed = sys.stdin.isatty()
    if typed:
        with contextlib.suppress(ImportError):
            importlib.import_module("readline")  # with which `input` edits and recalls lines
        print(_ADVICE, file=sys.stderr)
    elif isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", newline=None)
    message = ""
    with contextlib.suppress(EOFError):
        while True:
            message += input(("  " if message else "> ") if typed else "")
            if message.endswith("\\"):
                message = message[:-1] + "\n"
                continue
            if message.strip():
                yield message
            message = ""
    if typed:
        print()
    if message.strip():
        yield message


def _reply(conversation: Chat, message: str, options: GenerationOptions) -> None:
    """Someone who is typing may go on after an error or a Ctrl-C. A pipe ends there."""
    dropped = conversation.dropped_turns
    try:
        for piece in conversation.stream(message, **options):
            print(_for_terminal(piece) if sys.stdout.isatty() else piece, end="", flush=True)
    except (Error, KeyboardInterrupt) as error:
        if not sys.stdin.isatty():
            raise
        print(flush=True)
        _complain(str(error) or "interrupted")
        return
    print(flush=True)
    if count := conversation.dropped_turns - dropped:
        _complain(f"to make room, the oldest turns were dropped: {count}")
    if conversation.generation and conversation.generation.finish == "context_full":
        _complain(f"stopped: the context of {conversation.model.context} tokens is full")


def _for_terminal(text: str) -> str:
    return _TERMINAL_CONTROL.sub(lambda match: f"\\x{ord(match[0]):02x}", text)


def _complain(message: str) -> None:
    print(f"trivet: {_for_terminal(message)}", file=sys.stderr)
