"""ggml's own tests and llama.cpp's own tools, unmodified."""

import os
import re
import signal
import subprocess

import numpy as np
import pytest
import seeded
from device_processes import children
from llama_cpp_agreement import TOLERANCES, error
from llama_tools import ENDLESS, ROOT, TOOLS, completion, environment, logits, started
from texts import greedy_story, stories


def assert_agrees(model, backend, type, *options, tokens=48):
    """Gives the log. llama.cpp's flash attention sums in f16, so the peer runs without it."""
    found, log = logits(model, backend, tokens, *options)
    expected, _ = logits(model, None, tokens, "--flash-attn", "off")
    assert error(found, expected) <= TOLERANCES[type]
    assert f"; {backend} runs" in log
    assert "reference runs" not in log
    return log


def assert_keeps_whole_layers(log):
    # llama.cpp itself looks the tokens up.
    assert set(re.findall(r"splits = (\d+)", log)) == {"2"}


def run(tool, backend, *arguments, **settings):
    words = [TOOLS / tool, *arguments]
    return subprocess.run(
        words, env=environment(backend) | settings, capture_output=True, text=True
    )


def test_passes_every_case_of_test_backend_ops_that_it_claims():
    result = run("test-backend-ops", "cpu", "test", "-b", "Trivet")
    passed, claimed = re.search(r"(\d+)/(\d+) tests passed", result.stdout).groups()
    assert (result.returncode, passed) == (0, claimed), re.findall(".*FAIL.*", result.stdout)
    assert f"{int(claimed):,} cases" in (ROOT / "docs/ggml.md").read_text()


@pytest.mark.parametrize("backend", ["cpu", "device"])
def test_passes_llama_cpps_test_of_every_architecture(backend):
    loader = str(ROOT / "build/ggml/tests/ggml/libload_backends.so")
    result = run("test-llama-archs", backend, "-s", "1", "-b", "Trivet", LD_PRELOAD=loader)
    assert result.returncode == 0, result.stdout + result.stderr
    assert len(re.findall(rf"on {backend} .*OK", result.stdout)) > 100


@pytest.mark.parametrize("backend", ["cpu", "device"])
@pytest.mark.parametrize(
    "options",
    ["", "--flash-attn off", "--no-kv-offload", "--load-mode none", "--n-gpu-layers 3", "-np 2"],
)
def test_tells_the_corpus_story(backend, options):
    story = greedy_story()
    text, log = completion(stories(), backend, len(story) + 1, "-c", 512, *options.split())
    assert text.strip() == story.strip()
    assert f"; {backend} runs" in log


def test_decoding_compiles_nothing_for_a_token():
    text, log = completion(stories(), "cpu", 5000, "--ctx-size", 256)
    assert len(text) == 5000
    # The warm-up, a token, and the shift of the context.
    assert log.count("trivet: compiled") == 3


def test_a_full_context_is_shifted_as_on_the_cpu():
    options = ["--ctx-size", 256, "--flash-attn", "off"]
    found, log = completion(stories(), "cpu", 1000, *options)
    assert "applying K-shift" in log
    assert found == completion(stories(), None, 1000, *options)[0]


@pytest.mark.parametrize("flash", ["on", "off"])
@pytest.mark.parametrize("type", ["F32", "F16", "Q8_0", "Q4_0", "Q4_K"])
@pytest.mark.parametrize("architecture", seeded.ARCHITECTURES)
def test_keeps_whole_layers_and_gives_llama_cpps_logits(architecture, type, flash, tmp_path):
    model = seeded.model(architecture, type).write(tmp_path / "model.gguf")
    assert_keeps_whole_layers(assert_agrees(model, "cpu", type, "--flash-attn", flash))


@pytest.mark.parametrize(
    ("architecture", "names"),
    [("llama", ["rope_freqs"]), ("phi3", ["rope_factors_short", "rope_factors_long"])],
)
def test_keeps_whole_layers_that_have_frequency_factors(architecture, names, tmp_path):
    factors = {f"{name}.weight": seeded.Tensor.of(np.linspace(1.25, 8, 32)) for name in names}
    model = seeded.model(architecture, tensors=factors).write(tmp_path / "model.gguf")
    assert_keeps_whole_layers(assert_agrees(model, "cpu", "F32"))


@pytest.mark.parametrize("backend", ["cpu", "device"])
@pytest.mark.parametrize("options", ["--ubatch-size 1", "--ubatch-size 7", "-ctk q8_0 -ctv q8_0"])
def test_gives_them_in_pieces_and_with_a_cache_that_it_declines(backend, options, tmp_path):
    model = seeded.model("qwen2", "Q8_0").write(tmp_path / "model.gguf")
    assert_agrees(model, backend, "Q8_0", *options.split())


def test_hexagon_runs_every_product_with_weights(tmp_path):
    model = seeded.model("llama", "Q8_0", layers=2).write(tmp_path / "model.gguf")
    log = assert_agrees(model, "hexagon", "Q8_0", tokens=8)
    # Seven in each layer, and the output's.
    assert set(re.findall(r"hexagon runs \d+ \((\d+) heavy\)", log)) == {"15"}


def test_a_wrong_setting_is_named():
    result = run("llama-bench", "gpu", "--model", stories(), "--verbose")
    assert result.returncode == 1
    assert "TRIVET_GGML_BACKEND must be cpu, device or hexagon, not 'gpu'" in result.stderr


def test_killing_the_device_in_mid_generation_is_an_error():
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with started("llama-completion", stories(), "device", *ENDLESS, **streams) as process:
        assert b"Once upon a time" in process.stdout.read(50)
        (device,) = children(process.pid)
        os.kill(device, signal.SIGKILL)
        process.communicate(timeout=30)
        assert process.returncode == 1
