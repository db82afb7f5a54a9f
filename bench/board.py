#!/usr/bin/env python3
"""Times TFLite models on this machine with Trivet and with LiteRT, and prints a Markdown table.

It needs the `trivet` command, and `pip install ai-edge-litert`. The two take turns on the same
inputs. Speed is the median, over the rounds, of LiteRT's best time divided by Trivet's.
"""

import argparse
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter
from numpy.typing import NDArray

TURN_SECONDS = 0.2
# Long enough for LiteRT's workers to stop spinning.
PAUSE_SECONDS = 0.06

Arrays = list[NDArray[np.generic]]


@dataclass(frozen=True)
class Turn:
    """In seconds."""

    start: float  # loading and the first run, less a warm run
    best: float


def trivet(*arguments: str | Path) -> str:
    result = subprocess.run(["trivet", *arguments], capture_output=True, text=True, check=False)
    if result.returncode != 0:
        raise RuntimeError(result.stderr.strip())
    return result.stdout


def trivet_turn(files: list[Path], threads: int, runs: int) -> Turn:
    report = json.loads(trivet("bench", *files, f"--threads={threads}", f"--runs={runs}", "--json"))
    cold = report["load_seconds"] + report["bind_seconds"] + report["first_run_seconds"]
    return Turn(cold - report["median_seconds"], report["best_seconds"])


def litert_turn(model: Path, inputs: Arrays, threads: int, runs: int) -> tuple[Turn, Arrays]:
    began = time.perf_counter()
    interpreter = Interpreter(str(model), num_threads=threads)
    interpreter.allocate_tensors()
    loading = time.perf_counter() - began
    times = []
    for _ in range(1 + runs):
        for details, array in zip(interpreter.get_input_details(), inputs, strict=True):
            interpreter.set_tensor(details["index"], array)
        began = time.perf_counter()
        interpreter.invoke()
        times.append(time.perf_counter() - began)
    first, *warm = times
    outputs = [interpreter.get_tensor(each["index"]) for each in interpreter.get_output_details()]
    return Turn(loading + first - statistics.median(warm), min(warm)), outputs


def make_inputs(model: Path) -> Arrays:
    """Floats from 0 to 1, bytes over their range, and other integers as ones."""
    random = np.random.default_rng(0)
    arrays = []
    for details in Interpreter(str(model)).get_input_details():
        dtype, values = np.dtype(details["dtype"]), random.random(details["shape"])
        if dtype.kind in "iu" and dtype.itemsize == 1:
            values = np.iinfo(dtype).min + 256 * values
        elif dtype.kind != "f":
            values = np.ones_like(values)
        arrays.append(np.asarray(values, dtype))
    return arrays


def difference(ours: Arrays, theirs: Arrays) -> float:
    """max|a - b| / max|b|, for the worst output."""
    pairs = ((a.astype(float), b.astype(float)) for a, b in zip(ours, theirs, strict=True))
    return max(float(np.abs(a - b).max() / (np.abs(b).max() or 1)) for a, b in pairs)


def compare(model: Path, threads: int, rounds: int, folder: Path) -> list[str]:
    files = [folder / "model.trivet", folder / "inputs.npz"]
    trivet("compile", model.resolve(), "-o", files[0])
    inputs = make_inputs(model)
    np.savez(files[1], *inputs)
    trivet("run", *files, "-o", folder / "outputs.npz")
    trial, expected = litert_turn(model, inputs, threads, runs=1)
    runs = max(3, round(TURN_SECONDS / trial.best))

    ours, theirs = [], []
    for _ in range(rounds):
        time.sleep(PAUSE_SECONDS)
        ours.append(trivet_turn(files, threads, runs))
        theirs.append(litert_turn(model, inputs, threads, runs)[0])
    speed = statistics.median(b.best / a.best for a, b in zip(ours, theirs, strict=True))
    with np.load(folder / "outputs.npz") as outputs:
        error = difference(list(outputs.values()), expected)
    return [
        *(f"{1000 * min(turn.best for turn in turns):.4g}" for turns in (ours, theirs)),
        f"{speed:.2f}",
        *(f"{1000 * statistics.median(t.start for t in turns):.1f}" for turns in (ours, theirs)),
        f"{error:.0e}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL.tflite")
    cores = len(os.sched_getaffinity(0))
    parser.add_argument("--threads", nargs="+", type=int, default=sorted({1, cores}), metavar="N")
    parser.add_argument("--rounds", type=int, default=10, metavar="N")
    arguments = parser.parse_args()
    if min(arguments.rounds, *arguments.threads) < 1:
        parser.error("--threads and --rounds must be at least 1")

    versions = f"{trivet('--version').strip()}, LiteRT {metadata.version('ai-edge-litert')}"
    print(f"{platform.machine()}, {cores} logical cores; {versions}. Times are in ms.\n")
    print("| Model | Threads | Trivet | LiteRT | Speed | Trivet's start | LiteRT's | Difference |")
    print("|---" + "|--:" * 7 + "|")
    faults = []
    for model in arguments.models:
        try:
            for threads in arguments.threads:
                with tempfile.TemporaryDirectory() as folder:
                    cells = compare(model, threads, arguments.rounds, Path(folder))
                print("|", " | ".join([model.name, str(threads), *cells]), "|", flush=True)
        except (RuntimeError, ValueError) as error:
            faults.append(f"{model}: {error}")
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
