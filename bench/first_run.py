"""One process of startup.py: RUNTIME MODEL FOLDER THREADS.

Starts the model on the folder's inputs.npz, prints its figures as a line of JSON, and then holds
its memory until standard input ends.
"""

import importlib
import json
import re
import statistics
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

from runtimes import RUNTIMES, load_openvino

WARM_RUNS = 5


def memory(file: str, *fields: str) -> int:
    text = Path("/proc/self", file).read_text()
    return 1024 * sum(map(int, re.findall(rf"^(?:{'|'.join(fields)}):\s+(\d+)", text, re.M)))


def own_memory() -> int:
    return memory("smaps_rollup", "Private_Clean", "Private_Dirty")


def main() -> None:
    name, model, folder, threads = sys.argv[1:]
    load = RUNTIMES[name].load
    if name == "openvino":
        load = partial(load_openvino, cache=Path(folder, "openvino"))
    importlib.import_module("litert" if name == "litert" else name)
    inputs = dict(np.load(Path(folder, "inputs.npz")))
    own_before = own_memory()

    began = time.perf_counter()
    run = load(Path(model), int(threads))
    run(inputs)
    cold = time.perf_counter() - began
    warm: list[float] = []
    for _ in range(WARM_RUNS):
        began = time.perf_counter()
        run(inputs)
        warm.append(time.perf_counter() - began)

    figures = {
        "start_seconds": cold - statistics.median(warm),
        "peak_bytes": memory("status", "VmHWM"),
        "own_bytes": own_memory() - own_before,
    }
    print(json.dumps(figures), flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
