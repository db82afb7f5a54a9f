#!/usr/bin/env python3
"""Runs the suite by which Trivet's speed is judged, and prints the tables of docs/performance.md.

TRIVET_CORPUS must name the corpus's folder. The exit status is 1 if Trivet fails or disagrees with
a peer. A peer that cannot run a model is left out of its row, and its
reason goes to standard error.
"""

import argparse
import os
import statistics
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context

import agreement
import inputs
import paced
import trivet
from compare import (
    PEERS,
    SUBJECT,
    Comparison,
    compare,
    milliseconds,
    positive,
    print_row,
    processor,
)
from models import MODELS, Model
from runtimes import RUNTIMES

FLOATS = [
    "resnet50",
    "mobilenet_v2",
    "yolox_nano",
    "minilm",
    "vit",
    "whisper_encoder",
    "silero_vad",
    "face_detection_short_range",
    "hand_landmark_lite",
]
INTEGERS = [
    "resnet50_qdq",
    "mobilenet_v2_qdq",
    "tf2_mobilenet_v2_1.0_224_ptq",
    "ssd_mobilenet_v3_int8",
    "minilm_int8",
    "ad01_int8",
    "kws_ref_model",
    "pretrainedResnet_quant",
    "vww_96_int8",
]
THREADS = [1, 2]
# ONNX Runtime and LiteRT have no such setting.
CAP_TO_AVX2 = {"TRIVET_ISA": "avx2", "ONEDNN_MAX_CPU_ISA": "AVX2"}

# What went wrong with Trivet.
Faults = list[str]


def speed(result: Comparison, subject: str) -> float | None:
    """As a multiple of the fastest peer's."""
    ratios = [result.timings[subject].ratio_to(result.timings[peer]) for peer in result.errors]
    return 1 / max(ratios) if ratios else None


def side_by_side(cells: Iterable[str]) -> str:
    texts = list(cells)
    return "" if all(text == "n/a" for text in texts) else " / ".join(texts)


def race(
    groups: dict[str, list[Model]], peers: list[str], rounds: int, subject: str = SUBJECT
) -> Faults:
    """Prints a table. A group with a name ends in its geometric means."""
    entrants = [subject, *peers]
    print_row("Model", *(f"{RUNTIMES[name].title}, ms" for name in entrants), "Speed")
    print_row("---", *("--:" for _ in entrants), "--:")
    faults = []
    for group, members in groups.items():
        rows = []
        for model in members:
            results = [compare(model, peers, threads, rounds, subject) for threads in THREADS]
            for result in results:
                faults += [f"{model.name}: {fault}" for fault in result.disagreements]
                for name, failure in result.failures.items():
                    print(f"{model.name} on {name}: {failure}", file=sys.stderr)
                    faults += [f"{model.name}: {failure}"] if name == subject else []
            speeds = [found for result in results if (found := speed(result, subject))]
            times = (
                side_by_side(milliseconds(each, name) for each in results) for name in entrants
            )
            print_row(f"`{model.name}`", *times, side_by_side(f"{each:.2f}" for each in speeds))
            rows += [speeds] if len(speeds) == len(THREADS) else []
        if group and rows:
            means = (
                f"{statistics.geometric_mean(column):.2f}" for column in zip(*rows, strict=True)
            )
            blanks = ("" for _ in entrants)
            title = f"**{group}, geometric mean of {len(rows)}**"
            print_row(title, *blanks, f"**{side_by_side(means)}**")
    return faults


def named(names: list[str]) -> list[Model]:
    return [MODELS[name] for name in names]


def race_the_suite(peers: list[str], rounds: int) -> Faults:
    return race({"f32": named(FLOATS), "int8": named(INTEGERS)}, peers, rounds)


def full(rounds: int) -> Faults:
    """Beside the fastest peer"""
    return race_the_suite(PEERS, rounds)


def avx2(rounds: int) -> Faults:
    """Capped to AVX2"""
    os.environ.update(CAP_TO_AVX2)
    return race_the_suite(["openvino"], rounds)


def relaxed(rounds: int) -> Faults:
    """Relaxed precision"""
    return race({"relaxed": named(FLOATS)}, ["openvino_bf16"], rounds, "relaxed")


def errors(_rounds: int) -> Faults:
    """The error of relaxed precision"""
    print_row("Model", "Error")
    print_row("---", "--:")
    for model in named(FLOATS):
        rough, exact = (
            RUNTIMES[name].load(model.get(), 0)(model.sample(0)) for name in ("relaxed", SUBJECT)
        )
        print_row(f"`{model.name}`", f"{max(agreement.errors(rough, exact).values()):.0e}")
    return []


def converted(rounds: int) -> Faults:
    """Beside ncnn and MNN"""
    return race({"": named(["resnet50", "mobilenet_v2"])}, ["ncnn", "mnn"], rounds)


def batch(rounds: int) -> Faults:
    """MiniLM at batch 64"""
    model = replace(MODELS["minilm"], sample=partial(inputs.sentences, batch=64))
    return race({"": [model]}, ["onnxruntime", "openvino"], max(rounds // 3, 1))


def camera(rounds: int) -> Faults:
    """MobileNetV2 at 30 frames a second, beside one busy core"""
    model = MODELS["mobilenet_v2"]
    sample = model.sample(0)
    names = [SUBJECT, "onnxruntime", "openvino"]
    results = [
        paced.pace(
            {name: partial(RUNTIMES[name].load(model.get(), threads), sample) for name in names},
            seconds=rounds,
        )
        for threads in THREADS
    ]
    measures: dict[str, Callable[[paced.Pacing], float]] = {
        "Median": lambda pacing: statistics.median(pacing.latencies),
        "99th percentile": lambda pacing: statistics.quantiles(pacing.latencies, n=100)[-1],
        "CPU time a frame": lambda pacing: pacing.cpu_seconds / len(pacing.latencies),
    }
    print_row("Runtime", *(f"{title}, ms" for title in measures))
    print_row("---", *("--:" for _ in measures))
    for name in names:
        cells = (
            side_by_side(f"{1000 * measure(result[name]):.1f}" for result in results)
            for measure in measures.values()
        )
        print_row(RUNTIMES[name].title, *cells)
    return []


PARTS = {part.__name__: part for part in (full, avx2, relaxed, errors, converted, batch, camera)}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS), help="tables")
    parser.add_argument("--rounds", type=positive, default=40, help="turns in the first table")
    parser.add_argument("--other-rounds", type=positive, default=10, help="turns in the others")
    arguments = parser.parse_args()
    if lacking := [name for name in FLOATS + INTEGERS if name not in MODELS]:
        parser.error(f"TRIVET_CORPUS must name a folder that has {', '.join(lacking)}")

    versions = ", ".join(RUNTIMES[name].version for name in [SUBJECT, *PEERS, "ncnn", "mnn"])
    kernels = trivet.compile(MODELS["silero_vad"].get()).instruction_set
    print(f"{processor()}, on which Trivet uses {kernels}. {versions}.")
    print("Cells are for 1 thread / 2 threads. Speed is a multiple of the fastest peer's.")
    faults = []
    for name in arguments.parts:
        print(f"\n### {PARTS[name].__doc__}\n", flush=True)
        rounds = arguments.rounds if name == "full" else arguments.other_rounds
        # Each part has a process of its own, since libraries read their settings only once.
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            faults += process.submit(PARTS[name], rounds).result()
    if faults:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
