"""Starts the package's programs. It lies outside the package, so that it imports no NumPy."""

import os
import sys
from pathlib import Path


def main(name: str = "trivet") -> None:
    if name == "trivet" and sys.argv[1:2] == ["chat"]:  # the one command that is written in Python
        from trivet._chat_command import chat

        sys.exit(chat(sys.argv[2:]))
    os.execv(Path(__file__).parent / "trivet" / "bin" / name, [name, *sys.argv[1:]])


def device() -> None:
    main("trivet-device")
