"""Feeding, generating and scoring, from Python."""

import concurrent.futures

import numpy as np
import pytest
import samples
import seeded
from texts import greedy_story, stories

import trivet

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return trivet.compile(seeded.model().write(tmp_path_factory.mktemp("seeded") / "model.gguf"))


@pytest.mark.parametrize("backend", ["cpu", "device"])
def test_tells_the_corpus_story(backend):
    model = trivet.LanguageModel(stories(), context=256, backends=[backend, "cpu"])
    generation = model.generate(max_tokens=200, temperature=0)
    assert (generation.text, generation.finish) == (greedy_story(), "max_tokens")
    assert model.tokenizer.decode(generation.tokens) == generation.text


def test_streams_up_to_a_stop_string_from_a_trivet_file():
    trivet.compile(stories()).save("model.trivet")
    model = trivet.LanguageModel("model.trivet")
    pieces = list(model.stream("Once upon a time", temperature=0, stop=["y. She", "ball"]))
    assert len(pieces) > 5
    assert "".join(pieces) == ", there was a little girl named Lil"


def test_a_seed_repeats_a_text(program):
    model = trivet.LanguageModel(program)
    first = model.generate("the cat", max_tokens=20)
    seed = first.statistics.seed
    assert model.generate("the cat", max_tokens=20, seed=seed).tokens == first.tokens
    texts = {model.generate("the cat", max_tokens=20, seed=seed).text for seed in range(4)}
    assert len(texts) > 1


def test_rewinds_and_gives_logits_from_several_runs(program):
    tokens = seeded.tokens(700)
    model = trivet.LanguageModel(program)
    logits = model.feed(np.array(tokens), all_logits=True)
    assert logits.shape == (700, len(seeded.VOCABULARY))
    model.rewind(600)
    model.feed(seeded.tokens(30, seed=1))
    model.rewind(600)
    assert np.array_equal(model.feed(tokens[600:610]), logits[609])
    assert model.tokens == tokens[:610]


def test_generations_may_take_turns_and_threads(program):
    model = trivet.LanguageModel(program)
    options = {"max_tokens": 30, "temperature": 0}
    prompts = ["the cat", "hello world"]
    expected = [model.generate(prompt, **options).text for prompt in prompts]
    generations = [model.stream(prompt, **options) for prompt in prompts]
    list(zip(*generations, strict=False))
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        list(pool.map(list, generations))
    assert [generation.text for generation in generations] == expected


@pytest.mark.parametrize(("trained", "expected"), [(100, 100), (131072, 4096)])
def test_the_default_context_is_bounded(trained, expected):
    path = seeded.model(context=trained).write("model.gguf")
    assert trivet.LanguageModel(path).context == expected


def test_a_table_of_positions_limits_the_context():
    with pytest.raises(trivet.Error, match="the model has 64 positions"):
        trivet.LanguageModel(seeded.model("gpt2", context=64).write("model.gguf"), context=65)


def test_a_model_whose_tokenizer_is_refused_can_still_be_fed():
    path = seeded.model(metadata={"tokenizer.ggml.model": "t5"}).write("model.gguf")
    model = trivet.LanguageModel(path)
    assert model.feed([1, 2]).shape == (len(seeded.VOCABULARY),)
    with pytest.raises(trivet.Error, match="'t5' is unknown"):
        model.generate("a")


@pytest.mark.parametrize(
    ("call", "error", "saying"),
    [
        (lambda model: model.feed([1] * 7), trivet.Error, "no room for 7 more"),
        (lambda model: model.feed([1, 9999]), trivet.Error, "no token 9999"),
        (lambda model: model.feed([]), trivet.Error, "no tokens to feed"),
        (lambda model: model.feed("the cat"), TypeError, "not text"),
        (lambda model: model.rewind(3), trivet.Error, "the model holds 2"),
        (lambda model: model.generate([1] * 9), trivet.Error, "the prompt has 9 tokens"),
        (lambda model: model.generate(top_k=-1), trivet.Error, "top_k cannot be -1"),
        (lambda model: model.generate(top_p=2), trivet.Error, "top-p must be from 0 to 1"),
        (lambda model: model.generate(stop=[b"x"]), trivet.Error, "stop cannot be"),
        (lambda model: model.generate(max_tokens=2.0), trivet.Error, "max_tokens cannot be 2.0"),
        (lambda model: model.generate(topk=1), TypeError, "no option called 'topk'"),
        (lambda model: model.perplexity("cat", chunk=9), trivet.Error, "context of 8"),
        (lambda _: trivet.LanguageModel(samples.save(samples.perceptron())), trivet.Error, "not a"),
    ],
)
def test_a_refusal_leaves_the_tokens(program, call, error, saying):
    model = trivet.LanguageModel(program, context=8)
    model.feed([5, 6])
    with pytest.raises(error, match=saying):
        call(model)
    assert model.tokens == [5, 6]


@pytest.mark.parametrize("chunk", [33, 700])
def test_perplexity_scores_the_second_half_of_each_chunk(program, chunk):
    model = trivet.LanguageModel(program)
    text = " ".join(np.random.default_rng(0).choice(seeded.WORDS, 2 * chunk + 5))
    tokens = model.tokenizer.encode(text, bos=True)
    surprises = []
    for start in (0, chunk):
        part = [seeded.BOS, *tokens[start + 1 : start + chunk]]
        model.rewind(0)
        logits = model.feed(part, all_logits=True).astype(np.float64)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        surprises += [-logits[at, part[at + 1]] for at in range(chunk // 2, chunk - 1)]

    calls = []
    found = model.perplexity(text, chunk=chunk, progress=lambda *call: calls.append(call))
    assert found == pytest.approx(np.exp(np.mean(surprises)), rel=1e-5)
    spread = np.std(surprises, ddof=1) / np.sqrt(len(surprises))
    assert found.standard_error == pytest.approx(found * spread, rel=1e-4)
    assert (found.chunks, found.scored_tokens) == (2, len(surprises))
    assert calls == [(0, 2), (1, 2), (2, 2)]
