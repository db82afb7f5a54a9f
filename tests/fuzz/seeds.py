"""Writes the fuzzer's seeds into FOLDER/TARGET: `python tests/fuzz/seeds.py FOLDER`.

Most are the small models that the Python tests build. Each test ends as soon as it has made one.
"""

import contextlib
import hashlib
import io
import os
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

import trivet

TESTS = Path(__file__).parents[1] / "python"
FOLDER = Path(sys.argv[1])
LARGEST = 48 << 10


def keep(target, contents, largest=LARGEST):
    if len(contents) <= largest:
        (FOLDER / target).mkdir(parents=True, exist_ok=True)
        (FOLDER / target / hashlib.sha256(contents).hexdigest()[:16]).write_bytes(contents)


def collect_from_tests():
    def intercept(model, _options):
        contents = Path(model).read_bytes() if isinstance(model, str | Path) else bytes(model)
        if not contents.startswith((b"GGUF", b"\x89TRIVET")):
            keep("tflite" if contents[4:8] == b"TFL3" else "onnx", contents)
        pytest.skip()

    os.environ.pop("TRIVET_CORPUS", None)
    with mock.patch.multiple(trivet._native, compile_bytes=intercept, compile_file=intercept):
        folders = [str(TESTS / "onnx"), str(TESTS / "tflite")]
        # What is found from a seed becomes a test, so ONNX's own cases are left out.
        pytest.main(["-qq", "-rN", "--tb=no", "--ignore-glob=*/test_node_suite.py", *folders])


def language_models(scratch):
    sys.path.append(str(TESTS / "gguf"))
    import seeded

    small = {"layers": 1, "width": 32, "hidden": 32, "heads": 2, "key_heads": 1, "head_size": 16}
    types = ["Q4_0", "Q8_0", "Q5_1", "IQ4_NL", "F16", "Q4_1"]
    architectures = ["llama", "qwen2", "qwen3", "gemma3", "phi3", "gpt2"]
    for architecture, weights in zip(architectures, types, strict=True):
        model = seeded.model(architecture, weights, tied=True, context=64, **small)
        path = model.write(scratch / "model.gguf")
        keep("gguf", path.read_bytes())
        keep("trivet", trivet.compile(path).to_bytes(), largest=2 * LARGEST)


def tokenizers():
    def keep_one(text, **keys):
        parts = [part for key, value in keys.items() for part in (f"tokenizer.ggml.{key}", value)]
        keep("tokenizer", b"\0\xff".join(part.encode() for part in [*parts, text]))

    def listed(items):
        return "".join(f"{item}\n" for item in items)

    text = "<s>ab  ba's 1234\r\n\té中🙂</s> <u>"
    special = {"<unk>": 2, "<s>": 3, "</s>": 3, "<u>": 4}
    pieces = special | dict.fromkeys(["▁", "a", "b", "ab", "▁ab"], 1)
    for vocabulary in (pieces, pieces | {f"<0x{byte:02X}>": 6 for byte in range(256)}):
        lists = {"tokens": listed(vocabulary), "token_type": listed(vocabulary.values())}
        keep_one(text, model="llama", scores=listed(range(len(vocabulary))), **lists)
    letters = [chr(code) for code in [*range(33, 127), *range(161, 173), *range(174, 324)]]
    pairs = special | dict.fromkeys([*letters, "ab", "Ġab"], 1)
    tokens = listed(pairs).replace("\\", "\\x5c")
    for pre in ("gpt-2", "llama-bpe", "qwen2", "smollm"):
        lists = {"tokens": tokens, "token_type": listed(pairs.values()), "merges": "a b\nĠ ab\n"}
        keep_one(text, model="gpt2", pre=pre, bos_token_id="1", add_bos_token="true", **lists)


def arrays():
    numbers = np.arange(6).reshape(2, 3)
    for dtype in ("<f4", ">f8", "f2", "i1", ">i8", "u2", "?"):
        for array in (numbers.astype(dtype), numbers.T.astype(dtype), np.ones((), dtype)):
            for write in (np.savez, np.savez_compressed):
                write(file := io.BytesIO(), array, x=array)
                keep("arrays", file.getvalue())
            for version in (1, 2, 3):
                np.lib.format.write_array(file := io.BytesIO(), array, (version, 0))
                keep("arrays", file.getvalue())


def programs_and_requests(scratch):
    """For each set of operators, a .trivet file, and what a device is told to run it."""
    device = Path(trivet.__file__).parent / "bin/trivet-device"
    recorder = 'tee /dev/fd/3 3>&1 >"$1" | "$0"'  # The file has each request before the device.
    command = ["sh", "-c", recorder, device, scratch / "requests"]
    seen = set()
    for path in sorted([*FOLDER.glob("onnx/*"), *FOLDER.glob("tflite/*")]):
        with contextlib.suppress(trivet.Error):
            program = trivet.compile(path)
            operators = frozenset((node.op, node.backend) for node in program.placement)
            if operators in seen:
                continue
            seen.add(operators)
            keep("trivet", program.to_bytes())
            pins = {op: "device" for op, backend in operators if backend == "cpu"}
            inputs = {
                info.name: np.ones(
                    [n if type(n) is int else 2 for n in info.shape or ()], info.dtype
                )
                for info in program.inputs
            }
            program = trivet.compile(path, pins=pins, device_command=command)
            trivet.Executor(program, threads=1).run(inputs, timeout=1)
            keep("device", (scratch / "requests").read_bytes())


if __name__ == "__main__":
    collect_from_tests()
    with tempfile.TemporaryDirectory() as folder:
        language_models(Path(folder))
        programs_and_requests(Path(folder))
    tokenizers()
    arrays()
