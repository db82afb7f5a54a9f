"""trivet generate, tokenize and perplexity, and the other commands on a language model."""

import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
import samples
import seeded
from public_files import corpus
from samples import COMMAND, assert_refused, command, report
from texts import greedy_story, stories

import trivet

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")

GREEDY = ["--temperature", "0"]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return seeded.model().write(tmp_path_factory.mktemp("seeded") / "model.gguf")


def test_generate_starts_from_bos_and_may_pass_the_trained_length():
    result = command("generate", stories(), "-n", "200", *GREEDY)
    assert result.stdout == greedy_story() + "\n"
    warning, rates = result.stderr.splitlines()
    assert "the 128 tokens that the model was trained on" in warning
    assert "generated: 200 tokens" in rates
    assert "tokens/s" in rates


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_generate_prints_the_prompt_and_stops_before_a_string(encoding):
    command("compile", stories(), "-o", "model.trivet")
    Path("prompt.txt").write_text("Once upon a time", encoding)
    result = command("generate", "--stop", "girl", "model.trivet", "-f", "prompt.txt", *GREEDY)
    assert result.stdout == "Once upon a time, there was a little \n"


def test_a_prompt_saved_on_windows_gives_the_same_text(model):
    Path("unix.txt").write_bytes(b"the cat\nsat\n")
    Path("windows.txt").write_bytes(b"\xef\xbb\xbfthe cat\r\nsat\r\n")
    unix, windows = (
        report("generate", model, "-f", name, "-n", "9", *GREEDY)["ids"]
        for name in ("unix.txt", "windows.txt")
    )
    assert unix == windows


def test_generate_says_when_the_context_is_full():
    result = command("generate", stories(), "-n", "50", "--context", "5", *GREEDY)
    assert result.stdout == "Once upon a time\n"
    assert "the context of 5 tokens is full" in result.stderr


def test_generate_samples_as_the_library_does(model):
    options = {"temperature": 1.5, "top_k": 9, "top_p": 0.8, "min_p": 0.2, "seed": 7}
    options |= {"repeat_penalty": 1.3, "repeat_window": 4}
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    found = report("generate", model, "-p", "the cat", "-n", "30", *flags)
    expected = trivet.LanguageModel(model).generate("the cat", max_tokens=30, **options)
    assert (found["ids"], found["text"]) == (expected.tokens, expected.text)
    assert (found["finish"], found["seed"]) == (expected.finish, 7)


def test_generate_ends_cleanly_on_ctrl_c():
    arguments = [COMMAND, "generate", stories(), "--context", "100000", *GREEDY]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.read(4) == b"Once"
        process.send_signal(signal.SIGINT)
        rest, errors = process.stdout.read(), process.stderr.read()
    assert process.returncode == 130
    assert rest.endswith(b"\n")
    assert b"tokens/s" in errors


def test_tokenize_needs_no_weights():
    Path("text.txt").write_bytes(b"Hello<s>\r\n")
    arguments = ["tokenize", corpus("llama.cpp/ggml-vocab-llama-spm.gguf"), "-f", "text.txt"]
    assert report(*arguments) == {"ids": [15043, 29966, 29879, 3238, 13]}
    assert report(*arguments, "--bos", "--control")["ids"][:3] == [1, 15043, 1]
    assert command(*arguments).stdout.splitlines()[::4] == [" 15043  ' Hello'", "    13  '\\x0a'"]


def test_tokenize_reads_standard_input(model):
    arguments = [COMMAND, "tokenize", model, "-f", "-"]
    assert subprocess.check_output(arguments, input=b"cat").endswith(b"' cat'\n")


def test_perplexity(model):
    text = "the cat sat on the mat " * 100
    expected = trivet.LanguageModel(model).perplexity(text)
    found = report("perplexity", model, "-p", text)
    assert (found["perplexity"], found["chunk"], found["chunks"]) == (expected, 512, 1)
    output = command("perplexity", model, "-p", text, "--chunk", "16", "--max-chunks", "3").stdout
    assert "21 tokens, in 3 chunks of 16" in output


def test_bench_gives_rates(model):
    found = report(
        "bench",
        model,
        "--prompt-tokens",
        "20",
        "--decode-tokens",
        "4",
        "--depth",
        "70",
        "--runs",
        "1",
    )
    assert (found["prompt_tokens"], found["decode_tokens"], found["depth"]) == (20, 4, 70)
    assert min(found["prompt_tokens_per_second"], found["decode_tokens_per_second"]) > 0
    assert command("bench", model, "--prompt-tokens", "0").stdout.count("tokens/s") == 1


def test_inspect_measures_the_arena_and_leaves_out_the_vocabulary(model):
    found = report("inspect", model)
    assert found["metadata"]["tokenizer.ggml.tokens"] == f"{len(seeded.VOCABULARY)} elements"
    assert found["arena_bytes"] > 0
    assert "<unk>" not in command("inspect", model).stdout


def test_profile_has_a_cache_that_holds_its_tokens(model):
    assert report("profile", model, "--shape", "tokens=1100", "--runs", "1")["commands"]


def test_run_has_a_cache(model):
    np.savez("in.npz", tokens=np.int32([1, 5]), position=np.int32(0), wanted=np.int32([1]))
    command("run", model, "in.npz", "-o", "out.npy")
    assert np.array_equal(np.load("out.npy")[0], trivet.LanguageModel(model).feed([1, 5]))


def test_refusals(model):
    other = samples.save(samples.perceptron())
    assert_refused("generate", other, saying=["is not a language model"])
    assert_refused("chat", model, "-n", "1", saying=["python -m trivet chat"])
    assert_refused("tokenize", other, "-p", "a", saying=["only a GGUF file"])
    assert_refused("bench", other, "--depth", "1", saying=["for language models"])
    assert_refused("generate", model, "-p", "a b c", "--context", "2", saying=["holds 2"])
    assert_refused("generate", model, "-f", "none.txt", saying=["none.txt"])
    assert_refused("perplexity", model, "-p", "cat", saying=["one chunk takes 512"])
    assert_refused("perplexity", model, saying=["--file"], status=2)
    assert_refused("generate", model, "--top-p", "2", saying=["top-p"], status=2)
    assert_refused("generate", model, "-n", "-1", saying=["--max-tokens"], status=2)
