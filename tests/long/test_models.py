"""Whole models give ONNX Runtime's answers. Those not yet on disk are fetched or exported first."""

import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from public_files import corpus, needs_corpus

import inputs
import trivet
from agreement import TOLERANCE, errors
from models import MODELS, select
from runtimes import load_onnxruntime, load_trivet

THREADS = 2


def load_both(name):
    path = MODELS[name].get()
    return load_trivet(path, THREADS), load_onnxruntime(path, THREADS)


def assert_match(found, expected):
    assert list(found) == list(expected)
    wrong = {name: error for name, error in errors(found, expected).items() if error > TOLERANCE}
    assert not wrong


@pytest.mark.parametrize("name", [model.name for model in select(["core", "wild", "fused"])])
def test_matches_onnx_runtime_on_inputs_that_it_tells_apart(name, request):
    ours, peer = load_both(name)
    samples = [MODELS[name].sample(seed) for seed in (0, 1)]
    expected = [peer(sample) for sample in samples]
    assert min(errors(*expected).values()) >= 100 * TOLERANCE, "a match would show nothing"
    assert_match(ours(samples[0]), expected[0])
    if name == "piper":
        reason = "on this utterance, the peer is 1.2e-4 from itself without its optimisations"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=False))
    assert_match(ours(samples[1]), expected[1])


@pytest.mark.parametrize("name", [model.name for model in select(["core"])])
def test_core_model_leaves_no_node_on_the_reference_backend(name):
    placement = trivet.compile(str(MODELS[name].get())).placement
    assert placement
    assert [(entry.node, entry.reason) for entry in placement if entry.backend == "reference"] == []


def test_resnet_follows_a_changing_batch():
    ours, peer = load_both("resnet50")
    for seed, batch in enumerate([3, 1, 2]):
        sample = inputs.picture(seed, batch)
        assert_match(ours(sample), peer(sample))


@pytest.mark.parametrize("name", ["minilm", "minilm_fused"])
def test_minilm_follows_changing_batch_and_length(name):
    ours, peer = load_both(name)
    shapes = [(1, 128), (4, 17), (1, 1), (2, 512), (7, 33), (4, 17), (3, 64), (1, 128)]
    for seed, (batch, length) in enumerate(shapes):
        sample = inputs.sentences(seed, batch, length)
        assert_match(ours(sample), peer(sample))


def after(outputs, token):
    """The inputs that feed distilgpt2 one more token, with the cache from its last outputs."""
    cache = [outputs[name] for name in inputs.cache_names("present")]
    tokens = inputs.gpt2_tokens(np.array([[token]]), past=cache[0].shape[2])
    return tokens | dict(zip(inputs.cache_names("past"), cache, strict=True))


@pytest.mark.parametrize("name", [name for name in MODELS if name.startswith("distilgpt2")])
def test_gpt2_stays_in_step_for_fifty_tokens_on_its_own_cache(name):
    ours, peer = load_both(name)
    prompt = inputs.gpt2_step(seed=0, length=8, past=0)
    found, expected = ours(prompt), peer(prompt)
    assert_match(found, expected)
    for _ in range(50):
        token = expected["logits"][0, -1].argmax()
        found, expected = ours(after(found, token)), peer(after(expected, token))
        assert_match(found, expected)


@needs_corpus
def test_command_sees_a_macaw_in_the_parrot_picture():
    command = Path(sysconfig.get_path("scripts"), "trivet")
    picture, labels = corpus("coral/parrot.jpg"), corpus("onnx-models/synset.txt")
    arguments = [command, "run", MODELS["resnet50"].get(), picture, "--labels", labels]
    printed = subprocess.run(arguments, stdout=subprocess.PIPE, text=True, check=True).stdout
    names = [line.split(maxsplit=1)[1] for line in labels.read_text().splitlines()]
    ranking = [line for line in printed.splitlines() if any(name in line for name in names)]
    assert "macaw" in ranking[0]
