"""Executors among processes: forked, idle, and interrupted from the terminal."""

import multiprocessing
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from onnx import helper
from samples import COMMAND, model, node, perceptron, random, save, value

import trivet

pytestmark = pytest.mark.usefixtures("_in_scratch_folder")
INPUTS = {"x": random(64, 256)}


def run_on(executor, results):
    results.put(executor.run(INPUTS)["y"])


def run_anew(program):
    return trivet.Executor(program, threads=2).run(INPUTS)["y"]


@pytest.fixture
def executor():
    return trivet.Executor(trivet.compile(perceptron(256)), threads=2)


def test_a_forked_worker_uses_its_parents_executor(executor):
    expected = executor.run(INPUTS)["y"]
    context = multiprocessing.get_context("fork")
    results = context.Queue()
    workers = [context.Process(target=run_on, args=(executor, results)) for _ in range(3)]
    for worker in workers:
        worker.start()
    for _ in workers:
        assert np.array_equal(results.get(timeout=60), expected)
    for worker in workers:
        worker.join()
        assert worker.exitcode == 0
    assert np.array_equal(executor.run(INPUTS)["y"], expected)


@pytest.mark.parametrize("bound", [False, True])
def test_an_executor_that_is_busy_at_the_fork_is_refused_but_its_resources_serve(bound):
    shared = {"threads": trivet.Threads(2), "arena": trivet.Arena()}
    busy = trivet.Executor(trivet.compile(endless_loop()), **shared)
    inputs = {"start": np.ones((), np.float32)}
    if bound:
        inputs = trivet.Bindings(busy.program)
        inputs.bind_input("start", np.ones((), np.float32))
    program = trivet.compile(perceptron(256))
    expected = run_anew(program)

    def in_the_child():
        with pytest.raises(trivet.Error, match=r"in use when th.* process was forked"):
            busy.run(inputs)
        assert np.array_equal(trivet.Executor(program, **shared).run(INPUTS)["y"], expected)

    future = busy.run_async(inputs)
    time.sleep(0.3)
    child = multiprocessing.get_context("fork").Process(target=in_the_child, daemon=True)
    child.start()
    future.cancel()
    child.join(60)
    assert child.exitcode == 0


def test_a_pool_is_sent_a_program(executor):
    expected = executor.run(INPUTS)["y"]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for found in pool.map(run_anew, [executor.program] * 4):
            assert np.array_equal(found, expected)


def test_idle_workers_sleep(executor):
    def others_seconds():
        return time.process_time() - time.thread_time()

    executor.run(INPUTS)
    time.sleep(0.3)
    before = others_seconds()
    time.sleep(0.5)
    assert others_seconds() - before < 0.01


def endless_loop():
    ends = [value("more", [], bool), value("x", [])]
    nodes = [node("Identity", ["more"], "again"), node("Neg", ["x"], "next")]
    results = [value("again", [], bool), value("next", [])]
    body = helper.make_graph(nodes, "body", [value("turn", [], np.int64), *ends], results)
    loop = node("Loop", ["", "true", "start"], "y", body=body)
    return save(model([loop], [value("start", [])], [value("y", [])], {"true": np.array(True)}))


def interrupted(arguments):
    """Its exit status and what it printed, after a Ctrl-C in the middle of its work."""
    with subprocess.Popen(
        arguments,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        if arguments[0] == sys.executable:
            process.stdout.readline()
        time.sleep(0.3)
        process.send_signal(signal.SIGINT)
        try:
            return process.wait(20), process.stdout.read()
        finally:
            process.kill()


def test_ctrl_c_ends_an_endless_loop_in_the_command():
    np.save("start.npy", np.float32(1))
    assert interrupted([COMMAND, "run", endless_loop(), "start.npy"])[0] == -signal.SIGINT


@pytest.mark.parametrize(
    "call", ["trivet.Executor(program).run", "partial(trivet.verify, program)", "session"]
)
def test_ctrl_c_ends_an_endless_loop_in_python(call):
    script = f"""
import numpy, trivet, trivet.onnxruntime
from functools import partial
program = trivet.compile("{endless_loop()}")
session = partial(trivet.onnxruntime.InferenceSession("model.onnx").run, None)
try:
    print(flush=True)
    {call}({{"start": numpy.ones((), "float32")}})
except KeyboardInterrupt:
    print("stopped")
"""
    assert interrupted([sys.executable, "-c", script]) == (0, "stopped\n")
