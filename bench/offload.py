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
    arguments = parser.parse_args()
    models = {"one element": one_negation()} | {path.stem: path for path in arguments.models}
    print("| Model | Threads | `cpu`, µs | `device`, µs | Ratio | Over streams, µs |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, model in models.items():
        for threads in THREADS:
            os.sched_setaffinity(0, CORES[:threads])
            timings = race(contestants(model, threads), arguments.rounds)
            cpu, shared, streams = (timing.best * 1e6 for timing in timings.values())
            ratio = timings["shared"].ratio_to(timings["cpu"])
            print(
                f"| {name} | {threads} | {cpu:.1f} | {shared:.1f} | {ratio:.3f} | {streams:.1f} |"
            )


if __name__ == "__main__":
    main()
