"""Logits from llama.cpp and from Trivet, and how near each other they must be."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import trivet

DRIVER = Path(__file__).with_name("llama_cpp_driver.py")
LIBRARY = Path(__file__).parents[3] / "build/llama.cpp/lib/libllama.so"
needs_llama_cpp = pytest.mark.skipif(
    not LIBRARY.exists(), reason="needs llama.cpp, which scripts/test installs with micromamba"
)

# llama.cpp rounds a context up to a multiple of this.
CONTEXT = 256

# Of max|a - b| / max|b|.
TOLERANCES = {
    # llama.cpp rounds queries and attention weights to f16, and activations to the weights' type.
    "F32": 0.004,
    "F16": 0.005,
    "BF16": 0.02,
    # Both round activations to 8 bits, by 32, and the least difference tips some of them over.
    **dict.fromkeys(["Q8_0", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "IQ4_NL"], 0.06),
    # llama.cpp rounds them by 256, which alone takes it up to 0.08 from the logits of floats.
    **dict.fromkeys(["Q2_K", "Q3_K", "Q4_K", "Q5_K", "Q6_K", "IQ4_XS"], 0.15),
}


def peer_logits(path, tokens, context=CONTEXT):
    """[tokens, vocabulary]"""
    arguments = [DRIVER, LIBRARY, path, context, *tokens]
    result = subprocess.run([sys.executable, "-S", *map(str, arguments)], capture_output=True)
    assert result.returncode == 0, result.stderr.decode(errors="replace")
    return np.frombuffer(result.stdout, np.float32).reshape(len(tokens), -1)


def logits(source, tokens, context=CONTEXT, *, step=None, threads=1):
    """Trivet's, from a path or a program that is fed `step` tokens at a time, or all at once."""
    model = trivet.LanguageModel(source, context=context, threads=threads)
    step = step or len(tokens)
    chunks = [tokens[start : start + step] for start in range(0, len(tokens), step)]
    return np.concatenate([model.feed(chunk, all_logits=True) for chunk in chunks])


def error(found, expected):
    assert found.shape == expected.shape
    return np.abs(found - expected).max() / np.abs(expected).max()


def assert_agrees(path, tokens, type="F32", context=CONTEXT):
    """As a prompt, and token by token. Gives llama.cpp's logits."""
    expected = peer_logits(path, tokens, context)
    program = trivet.compile(path)
    for step in (len(tokens), 1):
        found = error(logits(program, tokens, context, step=step), expected)
        assert found <= TOLERANCES[type], f"off by {found:.2g}, fed {step} at a time"
    return expected
