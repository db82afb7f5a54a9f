#!/usr/bin/env python3
"""Runs three unmodified libraries through trivet.onnxruntime and through ONNX Runtime.

It prints their times, and exits with 1 if any answer differs. It needs espeak-ng, and the packages
of bench/library-requirements.txt.
"""

import argparse
import io
import subprocess
import sys
import time
import wave
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import timing
import trivet.onnxruntime

ROOT = Path(__file__).parents[1]
LINES = ["Invoice 20417, due 3 March", "Two kettles at $48.50 each", "Deliver to the side door"]
# Magika takes a variance as the difference of two large sums. In float32, ONNX Runtime's scores are
# then up to 5e-4 from those in float64.
SCORE_TOLERANCES = {"rapidocr": 1e-4, "magika": 1e-3, "silero_vad": 1e-4}

# Whatever is discrete, which must be equal, and the scores.
Answers = tuple[list[object], list[float]]
Task = Callable[[], Answers]


def rapidocr() -> Task:
    from rapidocr_onnxruntime import RapidOCR

    page = Image.new("RGB", (800, 600), "white")
    for row, line in enumerate(LINES * 2):
        font = ImageFont.load_default(28 + 3 * row)
        ImageDraw.Draw(page).text((30 + 9 * row, 30 + 90 * row), line, "black", font)
    engine = RapidOCR()

    def read() -> Answers:
        found, _ = engine(np.asarray(page))
        return [(box, text) for box, text, _ in found], [float(score) for *_, score in found]

    return read


def magika() -> Task:
    from magika import Magika

    paths = sorted(path for path in (ROOT / "examples").rglob("*.*") if path.is_file())
    engine = Magika()

    def identify() -> Answers:
        results = engine.identify_paths(paths)
        return [str(each.output.label) for each in results], [each.score for each in results]

    return identify


def silero_vad() -> Task:
    import torch
    from silero_vad import get_speech_timestamps, load_silero_vad

    pieces = []
    for line in LINES:
        with wave.open(
            io.BytesIO(subprocess.check_output(["espeak-ng", "--stdout", line]))
        ) as file:
            samples = np.frombuffer(file.readframes(file.getnframes()), np.int16) / 32768
            times = np.arange(0, len(samples), file.getframerate() / 16000)
        pieces += [np.interp(times, np.arange(len(samples)), samples), np.zeros(16000)]
    audio = torch.tensor(np.concatenate(pieces), dtype=torch.float32)
    model = load_silero_vad(onnx=True)

    def listen() -> Answers:
        return get_speech_timestamps(audio, model), model.audio_forward(audio, 16000)[0].tolist()

    return listen


LIBRARIES = {library.__name__: library for library in (rapidocr, magika, silero_vad)}

# That of a worker process.
tasks: list[Task] = []


def start(library: str, on_trivet: bool) -> None:
    if on_trivet:
        trivet.onnxruntime.install()
    tasks.append(LIBRARIES[library]())


def answer() -> tuple[Answers, float]:
    begun = time.perf_counter()
    return tasks[0](), time.perf_counter() - begun


def compare(library: str, rounds: int) -> tuple[list[Answers], list[timing.Timing]]:
    """Trivet's and then ONNX Runtime's, each from a process of its own."""
    worker = partial(ProcessPoolExecutor, 1, get_context("spawn"), start)
    with worker((library, True)) as ours, worker((library, False)) as theirs:
        turns = [(ours, timing.Timing([])), (theirs, timing.Timing([]))]
        answers = [process.submit(answer).result()[0] for process, _ in turns]
        for number in range(rounds):
            for process, times in reversed(turns) if number % 2 else turns:
                time.sleep(timing.PAUSE_SECONDS)
                times.rounds.append(process.submit(answer).result()[1])
    return answers, [times for _, times in turns]


def agree(library: str, ours: Answers, theirs: Answers) -> bool:
    return ours[0] == theirs[0] and np.allclose(ours[1], theirs[1], 0, SCORE_TOLERANCES[library])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=20)
    rounds = max(parser.parse_args().rounds, 1)
    print("| Library | Trivet, ms | ONNX Runtime, ms | Speed |\n|---|--:|--:|--:|")
    for library in LIBRARIES:
        answers, (ours, theirs) = compare(library, rounds)
        if not agree(library, *answers):
            sys.exit(f"{library} answers {answers[0]}, and not {answers[1]}")
        cells = f"{1000 * ours.best:.1f} | {1000 * theirs.best:.1f} | {theirs.ratio_to(ours):.2f}"
        print(f"| {library} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
