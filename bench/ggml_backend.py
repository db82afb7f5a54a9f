#!/usr/bin/env python3
"""Times llama-bench with and without libggml-trivet.so, and prints a table.

prompt  512 tokens at once
decode  64 tokens, one at a time
deep    the same after 1,024 others, if asked for

Each side runs with flash attention on and off, and the setting that is better for it counts.
scripts/build-ggml builds both programs.
"""

import argparse
import json
import os
import subprocess
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import language_models
from compare import positive, print_row, processor
from timing import Timing

BUILD = Path(__file__).parents[1] / "build"
LLAMA_BENCH = BUILD / "llama.cpp-tree/build/bin/llama-bench"
LIBRARY = BUILD / "ggml/libggml-trivet.so"


@dataclass(frozen=True)
class Measure:
    prompt: int = 0
    generated: int = 0
    cached: int = 0

    @property
    def tokens(self) -> int:
        return self.prompt + self.generated


MEASURES = {
    "prompt": Measure(prompt=512),
    "decode": Measure(generated=64),
    "deep": Measure(generated=64, cached=1024),
}


def seconds(path: Path, measure: Measure, threads: int, flash: str, *, with_trivet: bool) -> float:
    """The better of two repetitions in a fresh process, after llama-bench's own warm-up."""
    options = {
        "--model": path,
        "--threads": threads,
        "--flash-attn": flash,
        "--n-prompt": measure.prompt,
        "--n-gen": measure.generated,
        "--n-depth": measure.cached,
        "--repetitions": 2,
        "--output": "json",
    }
    command = [str(LLAMA_BENCH), *(str(word) for option in options.items() for word in option)]
    added = {"GGML_BACKEND_PATH": str(LIBRARY)} if with_trivet else {}
    run = subprocess.run(command, env=os.environ | added, capture_output=True, check=False)
    if run.returncode != 0:
        raise SystemExit(f"llama-bench ended with {run.returncode}: {run.stderr.decode()}")
    (result,) = json.loads(run.stdout)
    if with_trivet != ("Trivet" in result["backends"]):
        raise SystemExit(f"llama-bench ran on {result['backends']}")
    return float(min(result["samples_ns"])) / 1e9


def compare(path: Path, measure: Measure, options: argparse.Namespace) -> list[str]:
    """The first round chooses each side's setting, and is not counted."""

    def turn(with_trivet: bool, flash: str) -> float:
        return seconds(path, measure, options.threads, flash, with_trivet=with_trivet)

    sides = [True, False]
    flashes = {
        side: min((turn(side, flash), flash) for flash in ("on", "off"))[1] for side in sides
    }
    timings = {side: Timing([]) for side in sides}
    for _ in range(options.rounds):
        for side in sides:
            timings[side].rounds.append(turn(side, flashes[side]))
        sides.reverse()
    rates = [f"{measure.tokens / timings[side].best:.1f} ({flashes[side]})" for side in timings]
    return [*rates, f"{timings[False].ratio_to(timings[True]):.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    language_models.add_choices(parser)
    parser.add_argument("--measures", nargs="+", choices=MEASURES, default=["prompt", "decode"])
    parser.add_argument("--threads", type=positive, default=2)
    parser.add_argument("--rounds", type=positive, default=3)
    options = parser.parse_args()

    print(f"{processor()}, {options.threads} threads. Rates are tokens a second, at best, with the")
    print("setting of flash attention. A gain is the median of llama.cpp's time over Trivet's.\n")
    print_row("Model", "Type", "Measure", "Through Trivet", "llama.cpp alone", "Gain")
    print_row("---", "---", "---", "--:", "--:", "--:")
    for name, mixture, measure in product(options.models, options.types, options.measures):
        cells = compare(language_models.get(name, mixture), MEASURES[measure], options)
        print_row(name, mixture, measure, *cells)


if __name__ == "__main__":
    main()
