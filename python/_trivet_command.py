"""Starts the `trivet` command. It lies outside the package, so that it imports no NumPy."""

import os
import sys
from pathlib import Path


def main() -> None:
    os.execv(Path(__file__).parent / "trivet" / "bin" / "trivet", ["trivet", *sys.argv[1:]])
