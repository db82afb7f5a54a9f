#!/usr/bin/env python3
"""Writes pictures of Fashion-MNIST's training set into a folder, as inputs for fashion.onnx.

Needs NumPy, and Debian's dataset-fashion-mnist.
"""

import argparse
import gzip
from pathlib import Path

import numpy as np

PICTURES = Path("/usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz")
HEADER_BYTES = 16
SIDE = 28


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--count", type=int, default=200)
    arguments = parser.parse_args()
    with gzip.open(PICTURES) as file:
        contents = file.read(HEADER_BYTES + arguments.count * SIDE * SIDE)
    pixels = np.frombuffer(contents, np.uint8, offset=HEADER_BYTES).reshape(-1, 1, 1, SIDE, SIDE)
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for number, picture in enumerate(pixels):
        np.save(arguments.folder / f"{number:05}.npy", picture / np.float32(255))


if __name__ == "__main__":
    main()
