"""Compiles the demo's model into a .trivet file, then starts from that and classifies a picture."""

import tempfile
from pathlib import Path

import numpy as np

import trivet

DEMO = Path(__file__).parent.parent / "demo"

with tempfile.TemporaryDirectory() as folder:
    compiled = Path(folder, "fashion.trivet")
    trivet.compile(DEMO / "fashion.onnx").save(compiled)

    # An application ships that file, and does only what follows.
    executor = trivet.Executor(trivet.load(compiled))
    picture = np.fromfile(DEMO / "t-shirt.raw", np.float32).reshape(1, 1, 28, 28)
    [scores] = executor.run({"picture": picture})["probabilities"]

labels = (DEMO / "labels.txt").read_text().splitlines()
print(f"{labels[scores.argmax()]}, with probability {scores.max():.3f}")
