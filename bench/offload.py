"""Times models on `device` beside `cpu`, and a run that has nothing to do but cross.

python bench/offload.py MODEL...
"""

import argparse
import os
from functools import partial
from pathlib import Path

import numpy as np

import trivet
from timing import Work, race

THREADS = [1, 2]
# The device is held to the same cores as the host, since a shared machine's differ in speed.
CORES = sorted(os.sched_getaffinity(0))
DEVICE = Path(trivet.__file__).parent / "bin" / "trivet-device"


def contestants(model: Path | trivet.Graph, threads: int) -> dict[str, Work]:
    programs = {
        "cpu": trivet.compile(model),
        "shared": trivet.compile(model, backends=["device"], strict=True),
        "streams": trivet.compile(model, backends=["device"], device_command=[DEVICE]),
    }
    inputs = {
        info.name: np.ones(
            [size if isinstance(size, int) else 1 for size in info.shape or ()], info.dtype
        )
        for info in programs["cpu"].inputs
    }
    return {
        name: partial(trivet.Executor(program, threads=threads).run, inputs)
        for name, program in programs.items()
    }


def one_negation() -> trivet.Graph:
    graph = trivet.Graph()
    graph.output("y", -graph.input("x", np.float32, [1]))
    return graph


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", type=Path)
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--free", action="store_true", help="let both use every core")
    arguments = parser.parse_args()
    models = {"one element": one_negation()} | {path.stem: path for path in arguments.models}
    print("| Model | Threads | Best on `cpu`, µs | Best on `device` | Ratio | Over streams |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, model in models.items():
        for threads in THREADS:
            os.sched_setaffinity(0, CORES if arguments.free else CORES[:threads])
            timings = race(contestants(model, threads), arguments.rounds)
            cpu, shared, streams = timings.values()
            times = f"{cpu.best * 1e6:.1f} | {shared.best * 1e6:.1f}"
            ratios = f"{shared.ratio_to(cpu):.2f} | {streams.ratio_to(cpu):.2f}"
            print(f"| {name} | {threads} | {times} | {ratios} |")


if __name__ == "__main__":
    main()
