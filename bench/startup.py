#!/usr/bin/env python3
"""Measures how long each runtime takes to start a model, and its memory, in fresh processes.

Prints Markdown tables. docs/performance.md describes the method.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import models
import trivet
from compare import MISSING, SUBJECT, positive, print_row, processor
from runtimes import RUNTIMES
from suite import FLOATS, INTEGERS

ENTRANTS = [SUBJECT, "onnxruntime", "openvino", "litert"]
PROBE = Path(__file__).with_name("first_run.py")
MIB = 2**20

# What first_run.py prints.
Figures = dict[str, float]


def start(runtime: str, model: Path, folder: Path, threads: int) -> subprocess.Popen[str]:
    command = [sys.executable, str(PROBE), runtime, str(model), str(folder), str(threads)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def figures_of(process: subprocess.Popen[str]) -> Figures:
    """Empty if the runtime failed, as it has said on standard error."""
    assert process.stdout is not None
    figures: Figures = json.loads(process.stdout.readline() or "{}")
    return figures


def prepare(model: models.Model, folder: Path) -> dict[str, Path]:
    """Writes the inputs and the .trivet file. Gives the file from which each runtime starts."""
    source = model.get()
    np.savez(folder / "inputs.npz", allow_pickle=False, **model.sample(0))
    trivet.compile(source).save(folder / "model.trivet")
    files = {name: source for name in ENTRANTS if RUNTIMES[name].reads(source)}
    return files | {SUBJECT: folder / "model.trivet"}


def measure(files: dict[str, Path], folder: Path, threads: int, rounds: int) -> dict[str, Figures]:
    """The medians. A first round, which fills the page cache and OpenVINO's, is not counted."""
    found: dict[str, list[Figures]] = {name: [] for name in files}
    for _ in range(1 + rounds):
        for name in list(found):
            with start(name, files[name], folder, threads) as process:
                found[name].append(figures_of(process))
            if not found[name][-1]:
                del found[name]
    return {
        name: {key: statistics.median(run[key] for run in runs[1:]) for key in runs[0]}
        for name, runs in found.items()
    }


def second_process(file: Path, folder: Path, threads: int) -> Figures:
    with start(SUBJECT, file, folder, threads) as first:
        figures_of(first)
        with start(SUBJECT, file, folder, threads) as second:
            return figures_of(second)


def cell(figures: Figures | None) -> str:
    if figures is None:
        return MISSING
    return f"{1000 * figures['start_seconds']:.1f} / {figures['peak_bytes'] / MIB:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--models", nargs="+", choices=models.MODELS, default=FLOATS + INTEGERS, metavar="NAME"
    )
    parser.add_argument("--threads", type=positive, default=2)
    parser.add_argument("--rounds", type=positive, default=5, help="processes for each runtime")
    arguments = parser.parse_args()
    if lacking := [name for name in arguments.models if name not in models.MODELS]:
        parser.error(f"TRIVET_CORPUS must name a folder that has {', '.join(lacking)}")

    print(f"{processor()}. {', '.join(RUNTIMES[name].version for name in ENTRANTS)}.")
    print("Cells are the start in ms / the peak of resident memory in MiB. The last is the memory")
    print("that a second process on Trivet's file adds / its arena, in MiB.\n")
    print_row("Model", *(RUNTIMES[name].title for name in ENTRANTS), "Second process")
    print_row("---", *("--:" for _ in ENTRANTS), "--:")
    for name in arguments.models:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            files = prepare(models.MODELS[name], folder)
            results = measure(files, folder, arguments.threads, arguments.rounds)
            if SUBJECT not in results:
                sys.exit(f"Trivet failed on {name}")
            added = second_process(files[SUBJECT], folder, arguments.threads)
            executor = trivet.Executor(trivet.load(files[SUBJECT]), threads=arguments.threads)
            executor.run(models.MODELS[name].sample(0))
        sharing = f"{added['own_bytes'] / MIB:.1f} / {executor.statistics.arena_bytes / MIB:.1f}"
        print_row(f"`{name}`", *(cell(results.get(each)) for each in ENTRANTS), sharing)


if __name__ == "__main__":
    main()
