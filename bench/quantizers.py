"""Quantises the trained ResNet-50 with Trivet and with ONNX Runtime, on the same pictures.

python bench/quantizers.py FOLDER_OF_PHOTOS

The pictures are random crops of the photos. The results are judged on other crops.
"""

import argparse
import os
import tempfile
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from PIL import Image, ImageOps

import trivet
from inputs import Tensors
from models import MODELS
from runtimes import load_onnxruntime
from timing import race

SIDE = 224
MEAN = np.array([0.485, 0.456, 0.406], np.float32)
DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)
CALIBRATION_PICTURES = 48
TEST_PICTURES = 96
THREADS = 2


def crops(folder: Path, count: int, seed: int) -> list[Tensors]:
    paths = sorted(path for path in folder.iterdir() if path.suffix in (".jpg", ".png", ".bmp"))
    photos = [Image.open(path).convert("RGB") for path in paths]
    random = np.random.default_rng(seed)
    samples: list[Tensors] = []
    for number in range(count):
        photo = photos[number % len(photos)]
        side = random.uniform(0.4, 1) * min(photo.size)
        left, top = (random.uniform(0, size - side) for size in photo.size)
        crop = photo.resize((SIDE, SIDE), box=(left, top, left + side, top + side))
        pixels = np.asarray(ImageOps.mirror(crop) if random.random() < 0.5 else crop, np.float32)
        samples.append(
            {"pixels": ((pixels / 255 - MEAN) / DEVIATION).transpose(2, 0, 1)[None].copy()}
        )
    return samples


def quantize_with_peer(calibration: list[Tensors], path: Path) -> Path:
    """As `resnet50_qdq` is made: int8, weights per channel, and min-max ranges."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from onnxruntime.quantization import quantize_static

    samples = iter(calibration)
    reader = SimpleNamespace(get_next=lambda: next(samples, None))
    quantize_static(MODELS["resnet50"].get(), path, reader, per_channel=True)
    return path


def logits_of(run: Any, samples: list[Tensors]) -> Any:
    return np.concatenate([next(iter(run(sample).values())) for sample in samples])


def closeness(found: Any, exact: Any) -> tuple[float, float]:
    """The ratio of signal to noise in decibels, and the share of equal first classes."""
    ratio = 10 * np.log10(np.sum(exact**2) / np.sum((found - exact) ** 2))
    return float(ratio), float(np.mean(found.argmax(1) == exact.argmax(1)))


def compare(
    folder: Path, ways: Mapping[str, Mapping[str, Any]]
) -> dict[str, tuple[trivet.Program, float, float]]:
    """The peer's model, whose answers ONNX Runtime gives, and then one for each of our options."""
    model = MODELS["resnet50"].get()
    calibration, tests = crops(folder, CALIBRATION_PICTURES, 0), crops(folder, TEST_PICTURES, 1)
    exact = logits_of(load_onnxruntime(model, THREADS), tests)
    with tempfile.TemporaryDirectory() as scratch:
        peer = quantize_with_peer(calibration, Path(scratch, "qdq.onnx"))
        found = logits_of(load_onnxruntime(peer, THREADS), tests)
        results = {"ONNX Runtime": (trivet.compile(peer), *closeness(found, exact))}
    for name, options in ways.items():
        program = trivet.quantize(model, calibration, **options).program
        results[name] = (program, *closeness(logits_of(trivet.Executor(program).run, tests), exact))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rounds", type=int, default=30)
    arguments = parser.parse_args()
    ways: dict[str, dict[str, Any]] = {
        "Trivet": {},
        "`--ranges percentile`": {"ranges": "percentile"},
        "`--ranges minmax`": {"ranges": "minmax"},
        "`--no-bias-correction`": {"correct_bias": False},
        "`--keep-worst 3`": {"keep_worst": 3},
    }
    results = compare(arguments.folder, ways)
    [sample] = crops(arguments.folder, 1, 2)
    timings = race(
        {
            name: partial(trivet.Executor(program, threads=THREADS).run, sample)
            for name, (program, _, _) in results.items()
        },
        arguments.rounds,
    )
    print("| Quantiser | Logits' signal to noise, dB | Same first class | Time, ms | Time ratio |")
    print("|---|--:|--:|--:|--:|")
    for name, (_, ratio, agreement) in results.items():
        timing = timings[name]
        speed = f"{1000 * timing.best:.2f} | {timing.ratio_to(timings['ONNX Runtime']):.2f}"
        print(f"| {name} | {ratio:.1f} | {agreement:.0%} | {speed} |")


if __name__ == "__main__":
    main()
