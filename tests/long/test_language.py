"""A trained language model against llama.cpp, on a whole book."""

import os

import pytest
from public_files import corpus

import language_models
import llama_peer
import trivet

WINDOW = 512


@pytest.fixture(scope="module")
def book():
    return corpus("text/alice29.txt").read_bytes().decode()


def peer(path):
    return llama_peer.LanguageModel(path, context=WINDOW, threads=len(os.sched_getaffinity(0)))


def peer_perplexity(path, book):
    """It takes minutes, so it is kept beside the model."""
    kept = path.with_suffix(".alice29.perplexity")
    if not kept.exists() or kept.stat().st_mtime < path.stat().st_mtime:
        kept.write_text(str(peer(path).perplexity(book, WINDOW)))
    return float(kept.read_text())


def test_gives_llama_cpps_tokens(book):
    path = language_models.get("smollm2", "Q8_0")
    assert trivet.LanguageModel(path).tokenizer.encode(book) == peer(path).encode(book)


@pytest.mark.parametrize("mixture", language_models.TYPES)
def test_has_llama_cpps_perplexity(mixture, book):
    path = language_models.get("smollm2", mixture)
    expected = peer_perplexity(path, book)
    found = trivet.LanguageModel(path, context=WINDOW).perplexity(book)
    print(f"{mixture}: {found:.4f}, against llama.cpp's {expected:.4f}")
    assert found == pytest.approx(expected, rel=0.01)
