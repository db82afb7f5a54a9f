"""What the commands print, and how they end."""

import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest
import samples
from samples import (
    assert_refused,
    command,
    difference,
    identity,
    model,
    node,
    perceptron,
    random,
    report,
    save,
    value,
)

import trivet

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")
COMMANDS = ["run", "inspect", "bench", "profile"]


def test_runs_as_a_module():
    printed = subprocess.check_output([sys.executable, "-m", "trivet", "--version"], text=True)
    assert printed == f"trivet {trivet.__version__}\n"


@pytest.mark.skipif(samples.COMMAND.is_symlink(), reason="the package is not installed")
def test_is_installed_beside_the_environments_other_commands():
    [script] = [f for f in metadata.files("trivet") if f.match("../bin/trivet")]
    printed = subprocess.check_output([script.locate(), "--version"], text=True)
    assert printed == f"trivet {metadata.version('trivet')}\n"


@pytest.mark.parametrize("words", [[], ["compile"], *([name] for name in COMMANDS)])
def test_help_has_examples(words):
    assert f"Examples:\n  trivet {''.join(words)}" in command(*words, "--help").stdout


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("fly", "fly"),
        ("run", "MODEL"),
        ("compile m", "--output"),
        ("run m --colour", "--colour"),
        ("run m --threads -1", "--threads"),
        ("run m --precision half", "half"),
        ("run m --mean nan", "--mean"),
        ("bench m --shape x=1xx2", "x=1xx2"),
        ("bench m --shape x=-1", "x=-1"),
        ("bench m --runs 0", "--runs"),
        ("inspect m --dot --json", "--dot"),
    ],
)
def test_wrong_usage_is_status_2(arguments, named):
    assert_refused(*arguments.split(), saying=[named], status=2)


def test_no_command_is_wrong_usage():
    assert "inspect" in command(status=2).stderr


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize("content", [None, b"", perceptron()[:500], b"Hello, world.\n"])
def test_missing_empty_cut_or_foreign_model_is_named(name, content):
    if content is not None:
        save(content, "bad.onnx")
    assert_refused(name, "bad.onnx", saying=["bad.onnx"])


def test_full_disk_is_a_failure():
    with Path("/dev/full").open("w") as full:
        arguments = [samples.COMMAND, "inspect", save(perceptron())]
        assert subprocess.run(arguments, stdout=full, stderr=subprocess.PIPE).returncode == 1


def test_run_lists_a_small_output_and_summarises_a_large_one():
    np.save("small.npy", np.array([2**62 + 1, -3]))
    result = command("run", save(identity([2], np.int64)), "small.npy")
    assert (result.stdout, result.stderr) == (f"y  int64[2]  {2**62 + 1} -3\n", "")

    np.save("large.npy", [*range(21), np.nan])
    result = command("run", save(identity([22])), "large.npy")
    assert result.stdout == "y  float32[22]  min 0  max 20 at 20  mean 10  1 NaN\n"
    [y] = report("run", "model.onnx", "large.npy")["outputs"]
    assert y == {
        "name": "y",
        "dtype": "float32",
        "shape": [22],
        "min": 0,
        "max": 20,
        "argmax": 20,
        "mean": 10,
        "nans": 1,
    }


def test_run_says_when_nodes_fell_to_the_reference_backend():
    np.save("x.npy", random(1, 16))
    arguments = ["run", save(perceptron(dtype=np.float64)), "x.npy"]
    [line] = command(*arguments).stderr.splitlines()
    assert "reference" in line
    assert command(*arguments, "--backends", "reference").stderr == ""
    assert_refused(*arguments, "--strict", saying=["m0_node"])


def ranking(scores, labels="a\nb\nc\nd\ne\nf\n"):
    np.save("scores.npy", scores)
    Path("labels.txt").write_text(labels)
    return ["run", save(identity(np.shape(scores))), "scores.npy", "--labels", "labels.txt"]


def test_labels_show_the_five_likeliest_after_a_softmax():
    logits = np.log([[1, 2, 40, 4, 3, 50]]) + 500
    assert command(*ranking(logits.reshape(1, 6, 1, 1))).stdout.splitlines() == [
        " 50.00%  f (5)",
        " 40.00%  c (2)",
        "  4.00%  d (3)",
        "  3.00%  e (4)",
        "  2.00%  b (1)",
    ]


def test_labels_leave_probabilities_alone_and_rank_each_item():
    top = report(*ranking([[0.25, 0.75], [0, -np.inf]], "background\nno\nyes"))["top"]
    assert [[tuple(entry.values()) for entry in item] for item in top] == [
        [(1, "yes", 0.75), (0, "no", 0.25)],
        [(0, "no", 1), (1, "yes", 0)],
    ]


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        (np.zeros(5), ["labels.txt", "6 labels for 5 scores"]),
        (np.zeros((1, 6, 6)), ["--labels", "[1, 6, 6]"]),
        ([0, 1, 2, np.nan, 4, 5], ["'y'", "NaN"]),
    ],
)
def test_labels_are_not_put_to_scores_that_they_do_not_fit(scores, words):
    assert_refused(*ranking(scores), saying=words)


def test_inspect_describes_the_program():
    path = save(perceptron(width=64))
    text = command("inspect", path).stdout
    for pattern in [
        r"x +float32\[batch, 64\]",
        "author +Zoë",
        "weights +3..* KiB",
        "cpu .*2 MatMul",
    ]:
        assert re.search(pattern, text), text

    found, program = report("inspect", path, "--shape", "x=100x64"), trivet.compile(path)
    assert found["inputs"] == [
        {
            "name": "x",
            "dtype": "float32",
            "shape": ["batch", 64],
            "quantization": None,
            "optional": False,
        }
    ]
    assert found["metadata"] == program.metadata
    assert [entry["node"] for entry in found["placement"]] == [n.node for n in program.placement]
    assert found["arena_bytes"] >= 100 * 64 * 4
    assert found["blockers"] == found["warnings"] == []


def test_inspect_warns_of_a_heavy_fallback_and_gives_its_reason():
    path = save(perceptron(dtype=np.float64))
    result = command("inspect", path)
    assert trivet.compile(path).placement[0].reason in result.stdout
    assert re.fullmatch(r"trivet: warning: MatMul .*'m0_node' and 1 more\n", result.stderr)


def test_inspect_goes_on_where_inputs_cannot_be_made_up():
    found = report("inspect", save(identity(None)))
    assert (found["arena_bytes"], found["inputs"][0]["shape"]) == (None, None)
    assert "--shape" in found["arena_note"]


def test_inspect_shows_a_size_without_a_name_as_unknown():
    path = save(identity([None, 2]))
    assert "x  float32[?, 2]" in command("inspect", path).stdout
    assert report("inspect", path)["inputs"][0]["shape"] == [None, 2]


def test_every_blocker_is_listed():
    path = save(samples.unsupported())
    text = command("inspect", path, status=1).stdout
    assert re.search(r"Frobnicate +2 times +first at 'a_node'\n.*Twiddle +1 time ", text)
    blockers = report("inspect", path, status=1)["blockers"]
    assert [(b["count"], b["first_node"]) for b in blockers] == [(2, "a_node"), (1, "y_node")]
    assert_refused("run", path, saying=["Frobnicate", "Twiddle"])


def test_dot_shows_the_optimised_graph():
    text = command("inspect", save(perceptron(layers=3)), "--dot").stdout
    assert text.startswith("digraph")
    assert (text.count("MatMul"), text.count(" -> ")) == (3, 4)


def test_hostile_names_stay_text():
    name = 'a"];\\N&lt;\n\x1b[2J\x9b#'
    nodes = [node("Neg", [name], name + "y")]
    proto = model(nodes, [value(name, [name])], [value(name + "y", None)], metadata={name: name})
    path = save(proto.replace(b"\x9b#", b"\x9b\xff"))
    np.save("x.npy", random(2))
    texts = [command(*words, path).stdout for words in (["inspect"], ["bench"], ["profile"])]
    texts += [command("run", path, "x.npy").stdout, command("run", path, status=1).stderr]
    for text in texts:
        assert r'a"];\N&lt;\x0a\x1b[2J\xc2\x9b\xff' in text
        assert all(line.isprintable() for line in text.split("\n"))
    assert report("inspect", path)["inputs"][0]["name"] == name.replace("#", "\ufffd")
    dot = command("inspect", path, "--dot").stdout
    assert r'label="a\"];\\N&amp;lt;\\x0a\\x1b[2J\\xc2\\x9b\\xff"' in dot


def test_bench_times_each_phase():
    found = report("bench", save(perceptron()), "--runs", "7", "--threads", "2")
    assert (found["runs"], found["threads"]) == (7, 2)
    assert 0 < found["best_seconds"] <= found["median_seconds"] < 1
    assert min(found[f"{phase}_seconds"] for phase in ("compile", "bind", "first_run")) > 0
    assert "assumed" in command("bench", "model.onnx", "--runs", "1").stdout


@pytest.mark.parametrize(
    ("arguments", "shape", "assumed"),
    [
        ("", [1, 128], True),
        ("--shape length=7", [1, 7], True),
        ("--shape a=2x7", [2, 7], False),
        ("b=b.npy", [3, 5], False),
    ],
)
def test_bench_settles_sizes_for_all_inputs_that_share_them(arguments, shape, assumed):
    np.save("b.npy", random(3, 5))
    path = save(difference(["batch", "length"]))
    found = report("bench", path, *arguments.split(), "--runs", "1")
    assert [entry["shape"] for entry in found["inputs"]] == [shape, shape]
    assert found["assumed_sizes"] == assumed


@pytest.mark.parametrize("name", COMMANDS)
@pytest.mark.parametrize(
    ("shape", "words"),
    [("c=1x3", ["'c'"]), ("a=1x4", ["'a'", "[batch, 3]", "[1, 4]"]), ("1x3", ["which input"])],
)
def test_shape_must_fit_an_input(name, shape, words):
    assert_refused(name, "--shape", shape, save(difference()), saying=words)
