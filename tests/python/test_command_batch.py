"""`trivet run` on a folder or a list."""

import json
import os
import pty
import subprocess
from pathlib import Path

import numpy as np
import pytest
from samples import COMMAND, assert_refused, command, difference, identity, save

import trivet

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")


def write(path, number, rows=1):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    np.save(path, np.full((rows, 3), number, np.float32))
    return path


def records(*arguments, status=0):
    return [
        json.loads(line) for line in command("run", *arguments, status=status).stdout.splitlines()
    ]


def firsts(found):
    return [(each["input"], each["outputs"][0]["values"][0]) for each in found]


def test_a_bad_file_is_reported_and_the_rest_go_on():
    for number, name in enumerate(["in/a.npy", "in/c d/é=1.npy", "in/e.npy", "in/.hidden.npy"]):
        write(name, number, rows=number + 1)
    Path("in/b.npy").write_bytes(b"damaged")
    result = command("run", save(identity(["n", 3])), "in", "-o", "out", status=1)
    found = [json.loads(line) for line in result.stdout.splitlines()]
    assert "in/b.npy" in found.pop(1)["error"]
    assert firsts(found) == [("in/a.npy", 0), ("in/c d/é=1.npy", 1), ("in/e.npy", 2)]
    assert found[1]["saved"] == "out/c d/é=1.npy.npz"
    assert np.load(found[1]["saved"])["y"].shape == (2, 3)
    first, last = result.stderr.splitlines()
    assert "in/b.npy" in first
    assert last.endswith("1 of 4 inputs failed")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_list_is_read_as_editors_save_it(encoding):
    names = [write("x/é.npy", 1), write("y/é.npy", 2)]
    Path("list.txt").write_bytes(f"{names[0]}\r\n\r\n{names[1]}\r\n".encode(encoding))
    found = records(save(identity([1, 3])), "--list", "list.txt", "-o", "out")
    assert firsts(found) == [(names[0], 1), (names[1], 2)]
    assert [np.load(each["saved"])["y"][0, 0] for each in found] == [1, 2]


def test_the_other_inputs_hold_for_every_run():
    names, fixed = [write("in/1.npy", 5), write("in/2.npy", 7)], write("fixed.npy", 1)
    path = save(difference())
    assert firsts(records(path, "--each", *names, f"b={fixed}")) == list(
        zip(names, [4, 6], strict=True)
    )
    assert firsts(records(path, "b=in", fixed)) == list(zip(names, [-4, -6], strict=True))
    assert firsts(records(path, fixed, "in")) == list(zip(names, [-4, -6], strict=True))
    assert_refused("run", path, "a=in", "b=in", saying=["only one input"])
    assert_refused("run", path, "in", "in", saying=["only one input"])


def test_each_run_starts_afresh_and_takes_no_earlier_output():
    graph = trivet.Graph()
    total = graph.state("total", np.zeros((1, 3), np.float32))
    graph.assign(total, summed := total + graph.input("x", np.float32, [1, 3]))
    graph.output("y", summed)
    trivet.compile(graph).save("sum.trivet")
    names = [write("in/a.npy", 1), write("in/b.npy", 1)]
    for _ in range(2):
        assert firsts(records("sum.trivet", "in", "-o", "in/out")) == [(name, 1) for name in names]


def test_an_empty_folder_is_an_error():
    Path("empty").mkdir()
    assert_refused("run", save(identity([1, 3])), "empty", saying=["no files"])


def test_a_terminal_gets_a_progress_bar():
    names = "\n".join(write(f"{n}.npy", n) for n in range(3))
    ours, theirs = pty.openpty()
    arguments = [COMMAND, "run", save(identity([1, 3])), "--list", "-"]
    printed = subprocess.check_output(arguments, input=names, stderr=theirs, text=True)
    os.close(theirs)
    assert len(printed.splitlines()) == 3
    assert b"[##########--------------------] 1/3" in os.read(ours, 4096)
    os.close(ours)
