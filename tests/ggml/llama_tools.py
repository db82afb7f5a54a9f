"""Runs llama.cpp's tools, as scripts/build-ggml leaves them.

They print through a thread that they do not wait for as they exit. So a tool is kept alive until
what is wanted of it has been read.
"""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import gguf
import numpy as np
import seeded

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / "build/llama.cpp-tree/build/bin"
LIBRARY = ROOT / "build/ggml/libggml-trivet.so"

ENDLESS = ["--temp", 0, "--ignore-eos", "--no-conversation", "--context-shift"]


def environment(backend):
    return os.environ | {"GGML_BACKEND_PATH": str(LIBRARY), "TRIVET_GGML_BACKEND": backend}


@contextmanager
def started(tool, model, backend, *options, **streams):
    """With no backend, it runs on llama.cpp's plainest kernels."""
    placement = ["--device", "Trivet"] if backend else ["--device", "none", "--no-repack"]
    words = [TOOLS / tool, "--model", model, "--threads", 2, "--verbose", *placement, *options]
    settings = environment(backend) if backend else None
    with subprocess.Popen(
        list(map(str, words)), env=settings, stdin=subprocess.DEVNULL, **streams
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def completion(model, backend, length, *options):
    """So many bytes of greedy text, and the log up to there at least."""
    with tempfile.TemporaryFile() as log:
        streams = {"stdout": subprocess.PIPE, "stderr": log}
        with started("llama-completion", model, backend, *ENDLESS, *options, **streams) as process:
            text = process.stdout.read(length)
        log.seek(0)
        return text.decode(), log.read().decode(errors="replace")


def logits(model, backend, tokens, *options):
    """Those after each token, and the log. llama-results aborts unless 4 divides their count."""
    prompt = " ".join(np.random.default_rng(0).choice(seeded.WORDS, tokens - 1))
    with tempfile.TemporaryDirectory() as folder:
        pipe, results = Path(folder, "pipe"), Path(folder, "results.gguf")
        os.mkfifo(pipe)
        options = ["--prompt", prompt, "--output", pipe, "--ctx-size", 256, *options]
        with started("llama-results", model, backend, *options, stderr=subprocess.PIPE) as process:
            log = ""
            while "writing results" not in (line := process.stderr.readline().decode("latin-1")):
                assert line, log[-3000:]
                log += line
            results.write_bytes(pipe.read_bytes())
        found = {tensor.name: tensor.data for tensor in gguf.GGUFReader(results).tensors}
        return np.array(found["logits"]), log
