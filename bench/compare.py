#!/usr/bin/env python3
"""Times Trivet beside other runtimes, checks that their outputs agree, and prints a Markdown table.

The exit status is 1 if a runtime fails or disagrees. docs/performance.md describes the method.
"""

import argparse
import os
import platform
import re
import sys
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import agreement
import models
import timing
from inputs import Tensors
from runtimes import RUNTIMES

SUBJECT = "trivet"
PEERS = ["onnxruntime", "openvino", "litert"]
MISSING = "n/a"


@dataclass
class Comparison:
    """One model on one number of threads. A runtime that could not run it has no timing."""

    timings: dict[str, timing.Timing] = field(default_factory=dict)
    # The largest error of any of Trivet's outputs, against each peer.
    errors: dict[str, float] = field(default_factory=dict)
    # Why a runtime could not run it.
    failures: dict[str, str] = field(default_factory=dict)
    disagreements: list[str] = field(default_factory=list)


def disagreements(model: models.Model, ours: Tensors, errors: dict[str, float]) -> list[str]:
    if errors and agreement.is_quantized(model):
        share = agreement.allowance(model).share_taken(ours)
        return [f"the outputs are {share:.2f} times as far off as allowed"] if share > 1 else []
    return [
        f"the outputs differ from {RUNTIMES[peer].title}'s"
        for peer, error in errors.items()
        if error > agreement.TOLERANCE
    ]


def compare(
    model: models.Model, peers: list[str], threads: int, rounds: int, subject: str = SUBJECT
) -> Comparison:
    path, sample = model.get(), model.sample(0)
    result = Comparison()
    contestants, outputs = {}, {}
    for name in [subject, *(peer for peer in peers if RUNTIMES[peer].reads(path))]:
        try:
            run = RUNTIMES[name].load(path, threads)
            outputs[name] = run(sample)
            contestants[name] = partial(run, sample)
        except Exception as error:  # Each runtime has its own types; the table goes on without it.
            result.failures[name] = f"{RUNTIMES[name].title} failed: {error}"
    if subject in outputs:
        ours = outputs.pop(subject)
        for peer, theirs in outputs.items():
            result.errors[peer] = max(agreement.errors(ours, {n: theirs[n] for n in ours}).values())
        if subject == SUBJECT:
            result.disagreements = disagreements(model, ours, result.errors)
    result.timings = timing.race(contestants, rounds)
    return result


def headings(peers: list[str]) -> list[str]:
    titles = ["Trivet, ms"]
    for peer in peers:
        titles += [f"{RUNTIMES[peer].title}, ms", "Ratio", "Error"]
    return titles


def milliseconds(result: Comparison, name: str) -> str:
    if name not in result.timings:
        return MISSING
    best = result.timings[name].best * 1000
    return f"{best:.{1 if best >= 10 else 2 if best >= 1 else 4}f}"


def figures(result: Comparison, peers: list[str]) -> list[str]:
    cells = [milliseconds(result, SUBJECT)]
    for peer in peers:
        cells.append(milliseconds(result, peer))
        if peer in result.errors:
            ratio = result.timings[SUBJECT].ratio_to(result.timings[peer])
            cells += [f"{ratio:.2f}", f"{result.errors[peer]:.0e}"]
        else:
            cells += [MISSING, MISSING]
    return cells


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def processor() -> str:
    name = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    model = name[1] if name else platform.machine()  # Arm kernels give no name.
    return f"{model}, {len(os.sched_getaffinity(0))} logical cores"


def print_preamble(peers: list[str], rounds: int) -> None:
    versions = ", ".join(RUNTIMES[name].version for name in [SUBJECT, *peers])
    print(f"{processor()}. {versions}.")
    print(f"Times are the best of {rounds} rounds.")
    print("A ratio is the median of Trivet's time over the peer's: under 1, Trivet is faster.\n")
    print_row("Model", "Threads", *headings(peers))
    print_row("---", "--:", *("--:" for _ in headings(peers)))


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return number


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument(
        "--models",
        nargs="+",
        choices=models.CHOICES,
        default=["resnet50", "mobilenet_v2", "minilm"],
        metavar="NAME",
        help="models or groups: %(choices)s",
    )
    parser.add_argument(
        "--peers", nargs="+", choices=[*PEERS, "ncnn", "mnn"], default=PEERS, help="other runtimes"
    )
    parser.add_argument("--threads", nargs="+", type=positive, default=[1, 2], help="a row each")
    parser.add_argument("--rounds", type=positive, default=40, help="turns for each runtime")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments()
    chosen = models.select(arguments.models)
    peers = [peer for peer in arguments.peers if any(RUNTIMES[peer].reads(m.path) for m in chosen)]
    print_preamble(peers, arguments.rounds)
    faults = []
    for model in chosen:
        for threads in arguments.threads:
            result = compare(model, peers, threads, arguments.rounds)
            print_row(model.name, str(threads), *figures(result, peers))
            found = [*result.failures.values(), *result.disagreements]
            faults += [f"{model.name}, threads={threads}: {fault}" for fault in found]
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
