"""Times the `opencl` backend's product beside CLBlast's SGEMM, on one device.

It needs Debian's libclblast1. Each does several products in a row, on operands that are on the
device already, and is timed by the device's own clock.
"""

import argparse
import ctypes
import json
import statistics
import subprocess
import tempfile
from ctypes import byref, c_float, c_int, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import trivet
from agreement import TOLERANCE

COMMAND = Path(trivet.__file__).parent / "bin" / "trivet"
REPEATS = 8
# Rows, columns and depth. A convolution is the product of its patches with its weights.
SHAPES = {
    "ResNet-50, stem": (12544, 64, 147),
    "ResNet-50, 56x56, 3x3": (3136, 64, 576),
    "ResNet-50, 56x56, 1x1": (3136, 256, 64),
    "ResNet-50, 28x28, 3x3": (784, 128, 1152),
    "ResNet-50, 28x28, 1x1": (784, 512, 128),
    "ResNet-50, 14x14, 3x3": (196, 256, 2304),
    "ResNet-50, 14x14, 1x1": (196, 1024, 256),
    "ResNet-50, 7x7, 3x3": (49, 512, 4608),
    "ResNet-50, 7x7, 1x1": (49, 2048, 512),
    "ResNet-50, classifier": (1, 1000, 2048),
    "MiniLM, heads": (128, 384, 384),
    "MiniLM, up": (128, 1536, 384),
    "MiniLM, down": (128, 384, 1536),
}
# From CL/cl.h and clblast_c.h.
ALL_DEVICES, COPY_HOST_PTR, ROW_MAJOR, AS_IT_IS = 0xFFFFFFFF, 1 << 5, 101, 111
PROFILING, COMMAND_END = 1 << 1, 0x1283

Floats = NDArray[np.float32]


def check(status: int) -> None:
    if status != 0:
        raise RuntimeError(f"OpenCL or CLBlast gave the status {status}")


class Peer:
    """CLBlast, on the device that has that index for Trivet too."""

    def __init__(self, index: int) -> None:
        self.opencl = ctypes.CDLL("libOpenCL.so.1")
        self.clblast = ctypes.CDLL("libclblast.so.1")
        devices = [
            device
            for platform in self.listed("clGetPlatformIDs")
            for device in self.listed("clGetDeviceIDs", platform, c_uint64(ALL_DEVICES))
        ]
        self.context = self.make("clCreateContext", None, 1, byref(devices[index]), None, None)
        self.queue = self.make(
            "clCreateCommandQueue", self.context, devices[index], c_uint64(PROFILING)
        )

    def listed(self, call: str, *arguments: object) -> list[c_void_p]:
        room, count = (c_void_p * 64)(), c_uint()
        self.opencl[call](*arguments, len(room), room, byref(count))  # one with none fails
        return [c_void_p(handle) for handle in room[: count.value]]

    def make(self, call: str, *arguments: object) -> c_void_p:
        function, status = self.opencl[call], c_int()
        function.restype = c_void_p
        handle = function(*arguments, byref(status))
        check(status.value)
        return c_void_p(handle)

    def nanoseconds(self, event: c_void_p) -> int:
        time = c_uint64()
        check(
            self.opencl.clGetEventProfilingInfo(event, COMMAND_END, c_size_t(8), byref(time), None)
        )
        check(self.opencl.clReleaseEvent(event))
        return time.value

    def multiply(self, a: Floats, b: Floats) -> tuple[Floats, float]:
        """The product, and the seconds that one takes."""
        (rows, depth), columns = a.shape, b.shape[1]
        c = np.zeros((rows, columns), np.float32)
        flags = c_uint64(COPY_HOST_PTR)
        buffers = [
            self.make("clCreateBuffer", self.context, flags, c_size_t(x.nbytes), x.ctypes)
            for x in (a, b, c)
        ]
        left, right, result = (
            (buffer, c_size_t(0), c_size_t(stride))
            for buffer, stride in zip(buffers, (depth, columns, columns), strict=True)
        )
        arguments = [ROW_MAJOR, AS_IT_IS, AS_IT_IS, *map(c_size_t, (rows, columns, depth))]
        arguments += [c_float(1), *left, *right, c_float(0), *result, byref(self.queue)]
        first, last = c_void_p(), c_void_p()
        for event in [byref(first), *[None] * (REPEATS - 1), byref(last)]:
            check(self.clblast.CLBlastSgemm(*arguments, event))
        check(self.opencl.clFinish(self.queue))
        seconds = (self.nanoseconds(last) - self.nanoseconds(first)) / 1e9 / REPEATS
        reading = (1, c_size_t(0), c_size_t(c.nbytes), c.ctypes, 0, None, None)
        check(self.opencl.clEnqueueReadBuffer(self.queue, buffers[2], *reading))
        for buffer in buffers:
            check(self.opencl.clReleaseMemObject(buffer))
        return c, seconds


def compile_products(a: Floats, b: Floats, device: int, tune: bool) -> trivet.Program:
    graph = trivet.Graph()
    x, weights = graph.input("x", a.dtype, a.shape), graph.constant(b)
    for i in range(REPEATS):
        graph.output(str(i), x @ weights)
    return trivet.compile(
        graph, backends=["opencl"], strict=True, optimize=False, opencl_device=device, tune=tune
    )


def time_product(program: trivet.Program, device: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        model, trace = Path(folder, "products.trivet"), Path(folder, "trace.json")
        program.save(model)
        options = ["--opencl-device", str(device), "--runs", "1", "--trace", str(trace)]
        subprocess.run([COMMAND, "profile", model, *options], check=True, stdout=subprocess.DEVNULL)
        events = json.loads(trace.read_text())["traceEvents"]
    kernels = [e for e in events if e["ph"] == "X" and not e["name"].startswith("Transfer")]
    return float(kernels[-1]["ts"] + kernels[-1]["dur"] - kernels[0]["ts"]) / 1e6 / REPEATS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", type=int, default=0, metavar="INDEX")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--tune", action="store_true", help="ours; CLBlast has its own tables")
    arguments = parser.parse_args()
    peer = Peer(arguments.device)
    print(next(each.detail for each in trivet.devices() if each.name == "opencl"), end="\n\n")
    print("| Product | Rows, columns, depth | Trivet, GFLOP/s | CLBlast | Speed |")
    print("|---|---|--:|--:|--:|")
    random = np.random.default_rng(0)
    for name, (rows, columns, depth) in SHAPES.items():
        a = random.standard_normal((rows, depth), np.float32)
        b = random.standard_normal((depth, columns), np.float32)
        program = compile_products(a, b, arguments.device, arguments.tune)
        found = trivet.Executor(program).run({"x": a})["0"]
        pairs = []
        for _ in range(arguments.rounds):
            expected, seconds = peer.multiply(a, b)
            pairs.append((time_product(program, arguments.device), seconds))
        if not np.abs(found - expected).max() <= TOLERANCE * np.abs(expected).max():
            raise SystemExit(f"The two differ on {name}.")
        ours, theirs = (2e-9 * rows * columns * depth / min(t) for t in zip(*pairs, strict=True))
        speed = statistics.median(its / own for own, its in pairs)
        cells = f"{rows}, {columns}, {depth} | {ours:.1f} | {theirs:.1f} | {speed:.2f}"
        print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
