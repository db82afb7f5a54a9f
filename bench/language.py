#!/usr/bin/env python3
"""Times language models in Trivet and in llama.cpp, weighs their memory, and prints a table.

prompt  512 tokens at once, with the logits of the last
decode  the 64th token alone
deep    the 2,048th token alone
memory  what a fresh process adds at its peak, to load the model and fill a context of 512

llama.cpp runs with flash attention on and off, or for memory with its file mapped and read, and
the setting that is better for it counts. The exit status is 1 if the logits disagree.
"""

import argparse
import multiprocessing
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

import agreement
import language_models
import llama_peer
import timing
import trivet
from compare import SUBJECT, positive, print_row, processor
from first_run import memory

# The two round their activations to 8 bits at different places, in every layer.
TOLERANCE = 0.1
# llama.cpp rounds a context up to a multiple of this.
CONTEXT_STEP = 256
MIB = 2**20


class Model(Protocol):
    def feed(self, ids: Sequence[int], /) -> NDArray[np.float32]: ...
    def rewind(self, count: int, /) -> None: ...


@dataclass(frozen=True)
class Measure:
    """`timed` tokens after `cached` others."""

    cached: int
    timed: int
    rounds: int

    @property
    def context(self) -> int:
        return -(-(self.cached + self.timed) // CONTEXT_STEP) * CONTEXT_STEP

    def tokens(self) -> tuple[list[int], list[int]]:
        """Common words, in no order."""
        ids = np.random.default_rng(0).integers(300, 3000, self.cached + self.timed)
        return ids[: self.cached].tolist(), ids[self.cached :].tolist()


SPEEDS = {
    "prompt": Measure(cached=0, timed=512, rounds=9),
    "decode": Measure(cached=63, timed=1, rounds=40),
    "deep": Measure(cached=2047, timed=1, rounds=40),
}
MEMORY = Measure(cached=511, timed=1, rounds=1)


@dataclass(frozen=True)
class Result:
    ours: str
    theirs: str
    setting: str
    # Above 1, Trivet is the better.
    gain: float
    error: float


def step(model: Model, cached: int, ids: list[int]) -> NDArray[np.float32]:
    model.rewind(cached)
    return model.feed(ids)


def error_of(ours: NDArray[np.float32], theirs: NDArray[np.float32]) -> float:
    return agreement.distance(ours, theirs) / float(np.abs(theirs).max())


def prepared(path: Path, measure: Measure, threads: int, flashes: list[str]) -> dict[str, Model]:
    """Each contestant, holding the cached tokens."""
    cached, _ = measure.tokens()
    ours = trivet.LanguageModel(path, context=measure.context, threads=threads)
    if cached:
        ours.feed(cached)
    models: dict[str, Model] = {SUBJECT: ours}
    for flash in flashes:
        peer = llama_peer.LanguageModel(
            path, context=measure.context, threads=threads, flash=flash == "on"
        )
        if cached:
            peer.restore(cached, path.with_suffix(f".flash-{flash}.{len(cached)}.cache"))
        models[f"flash {flash}"] = peer
    return models


def compare_speed(path: Path, measure: Measure, options: argparse.Namespace) -> Result:
    models = prepared(path, measure, options.threads, options.flash)
    _, ids = measure.tokens()
    steps = {name: partial(step, model, measure.cached, ids) for name, model in models.items()}
    logits = {name: run().copy() for name, run in steps.items()}  # which also warms them up
    peers = timing.race(steps, options.rounds or measure.rounds, warm_up_calls=0)
    ours = peers.pop(SUBJECT)
    best = min(peers, key=lambda name: peers[name].ratio_to(ours))
    return Result(
        ours=f"{measure.timed / ours.best:.1f} tokens/s",
        theirs=f"{measure.timed / peers[best].best:.1f} tokens/s",
        setting=best,
        gain=peers[best].ratio_to(ours),
        error=error_of(logits[SUBJECT], logits[best]),
    )


def fill_context(load: Callable[[], Model]) -> tuple[int, NDArray[np.float32]]:
    """The most bytes that this adds to the resident memory, and the last logits."""
    before = memory("status", "VmRSS")
    model = load()
    for ids in MEMORY.tokens():
        logits = model.feed(ids).copy()
    return memory("status", "VmHWM") - before, logits


def compare_memory(path: Path, threads: int) -> Result:
    peer = partial(llama_peer.LanguageModel, path, context=MEMORY.context, threads=threads)
    loaders: dict[str, Callable[[], Model]] = {
        SUBJECT: partial(trivet.LanguageModel, path, context=MEMORY.context, threads=threads),
        "mapped": partial(peer, mapped=True),
        "read": partial(peer, mapped=False),
    }
    peaks, logits = {}, {}
    for name, load in loaders.items():
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            peaks[name], logits[name] = fresh.submit(fill_context, load).result()
    ours = peaks.pop(SUBJECT)
    best, worst = sorted(peaks, key=peaks.__getitem__)
    return Result(
        ours=f"{ours / MIB:.0f} MiB",
        theirs=f"{peaks[best] / MIB:.0f} MiB",
        setting=f"{best} ({worst}: {peaks[worst] / MIB:.0f})",
        gain=peaks[best] / ours,
        error=error_of(logits[SUBJECT], logits[best]),
    )


def print_preamble(threads: int) -> None:
    print(f"{processor()}, {threads} threads. Trivet {trivet.__version__}, {llama_peer.VERSION}.")
    print("Rates are the best of all rounds. A gain is the median of llama.cpp's time over")
    print("Trivet's, or the ratio of their memory: above 1, Trivet is the better.\n")
    print_row("Model", "Type", "Measure", "Trivet", "llama.cpp", "Its setting", "Gain", "Error")
    print_row("---", "---", "---", "--:", "--:", "---", "--:", "--:")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    language_models.add_choices(parser)
    measures, settings = [*SPEEDS, "memory"], ["on", "off"]
    parser.add_argument("--measures", nargs="+", choices=measures, default=measures)
    parser.add_argument("--flash", nargs="+", choices=settings, default=settings, help="to try")
    parser.add_argument("--threads", type=positive, default=2)
    parser.add_argument("--rounds", type=positive, help="by default 9 for a prompt, or else 40")
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    print_preamble(options.threads)
    faults = []
    for cell in product(options.models, options.types, options.measures):
        name, mixture, measure = cell
        path = language_models.get(name, mixture)
        if measure == "memory":
            result = compare_memory(path, options.threads)
        else:
            result = compare_speed(path, SPEEDS[measure], options)
        figures = f"{result.gain:.2f}", f"{result.error:.0e}"
        print_row(*cell, result.ours, result.theirs, result.setting, *figures)
        if result.error > TOLERANCE:
            faults.append(f"{', '.join(cell)}: the logits differ from llama.cpp's")
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
