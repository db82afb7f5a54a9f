"""Finding, harming and counting devices' processes, and inputs for the models that they run."""

import os
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from samples import COMMAND

DEVICE = COMMAND.with_name("trivet-device")
HEXAGON = COMMAND.with_name("trivet-device-hexagon")
needs_hexagon = pytest.mark.skipif(not HEXAGON.exists(), reason=f"{HEXAGON.name} was not built")


def status_of(process):
    """Its state's letter and its parent, or None if there is no such process."""
    try:
        state, parent = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[:2]
    except OSError:
        return None
    return state, int(parent)


def children(parent=None):
    """Zombies included."""
    numbers = (int(entry.name) for entry in Path("/proc").iterdir() if entry.name.isdigit())
    return {n for n in numbers if (status := status_of(n)) and status[1] == (parent or os.getpid())}


def has_ended(process):
    status = status_of(process)
    return status is None or status[0] == "Z"


def soon(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.002)
    return condition()


def descriptors():
    return len(list(Path("/proc/self/fd").iterdir()))


def garbler(folder):
    """A program that stands for trivet-device, and the file whose text has it garble a reply."""
    program, order = folder / "garbler", folder / "order"
    script = Path(__file__).with_name("garbler.py")
    program.write_text(
        f'#!/bin/sh\nexec "{sys.executable}" -IS "{script}" "{DEVICE}" "{order}"\n',
    )
    program.chmod(0o755)
    return program, order


def random_inputs(program, shapes=None, seed=0):
    rng = np.random.default_rng(seed)
    inputs = {}
    for info in program.inputs:
        shape = (shapes or {}).get(info.name, [size or 1 for size in info.shape])
        if info.dtype.kind == "f":
            inputs[info.name] = rng.random(shape).astype(info.dtype)
        elif info.dtype == np.int64:
            inputs[info.name] = np.full(shape, 16000)  # a sample rate
        else:
            limits = np.iinfo(info.dtype)
            inputs[info.name] = rng.integers(limits.min, limits.max, shape, info.dtype, True)
    return inputs
