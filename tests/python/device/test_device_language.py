"""A language model whose cache lies on a device, and is lost with it."""

import os
import signal

import pytest
from device_processes import DEVICE, children
from public_files import corpus

import trivet

MODEL = "stories260K/stories260Ktok512.gguf"


def kill(processes):
    for process in processes:
        os.killpg(process, signal.SIGKILL)


def test_a_lost_cache_is_rebuilt_from_the_tokens():
    others = children()
    model = trivet.LanguageModel(corpus(MODEL), context=256, backends=["device", "cpu"])
    generation = model.stream(max_tokens=200, temperature=0)
    for count, _ in enumerate(generation):
        if count in (0, 70, 71):
            kill(children() - others)
    assert generation.text == corpus("stories260K/expected_greedy_200.txt").read_text()
    assert model.statistics.devices.losses == 3


def test_a_device_that_stays_away_is_an_error_until_it_is_back(tmp_path):
    others = children()
    program = tmp_path / "device"
    program.symlink_to(DEVICE)
    model = trivet.LanguageModel(corpus(MODEL), backends=["device"], device_command=[program])
    expected = model.feed([1, 403, 407])
    model.rewind(2)
    program.unlink()
    kill(children() - others)
    with pytest.raises(trivet.Error) as failure:
        model.feed([407])
    assert (failure.value.code, model.tokens) == ("device_lost", [1, 403])
    program.symlink_to(DEVICE)
    assert (model.feed([407]) == expected).all()
