"""What becomes of runs, state and processes when a device or its host fails."""

import collections
import concurrent.futures
import functools
import os
import pickle
import random
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import samples
from device_processes import DEVICE, children, descriptors, garbler, has_ended, needs_hexagon, soon

import trivet
from trivet import ops

BACKENDS = ["device", pytest.param("hexagon", marks=needs_hexagon)]
ONE = {"x": np.ones(1, np.int32)}


@pytest.fixture(autouse=True)
def others():
    """The children that were there before. No test may leave another."""
    before = children()
    yield before
    assert children() <= before


def kill(others, number=signal.SIGKILL):
    for process in children() - others:
        os.killpg(process, number)


def counter(backend="device", **options):
    graph = trivet.Graph()
    x = graph.input("x", np.int32, [1])
    count = graph.state("count", np.zeros(1, np.int32))
    graph.assign(count, count + x)
    graph.output("y", count * x)
    return trivet.compile(graph, backends=[backend], **options)


def slow_counter():
    """A run takes as long as its batch is large."""
    graph = trivet.Graph()
    x = graph.input("x", np.float32, ["batch", 512])
    count = graph.state("count", np.zeros(1, np.float32))
    graph.assign(count, count + graph.constant(np.ones(1, np.float32)))
    weights = graph.constant(np.eye(512, dtype=np.float32))
    for _ in range(400):
        x = ops.matmul(x, weights)
    graph.output("y", x + count)
    return trivet.compile(graph, backends=["device"])


def failure(call, code):
    with pytest.raises(trivet.Error) as raised:
        call()
    found, text = raised.value.code, str(raised.value)
    del raised  # whose frames would keep the executor, and its process
    assert found == code, text
    return text


def test_200_faults_at_random_moments_give_no_wrong_result_and_leak_nothing(
    others, tmp_path, monkeypatch
):
    relay, order = garbler(tmp_path)
    monkeypatch.setenv("TRIVET_DEVICE", str(relay))
    model = samples.perceptron(width=256, layers=8)
    on_cpu = trivet.Executor(trivet.compile(model), threads=1)
    dice = random.Random(1)
    codes = collections.Counter()

    def run(executor, timeout):
        inputs = {"x": samples.random(dice.randrange(1, 40), 256, seed=dice.randrange(1000))}
        found = executor.run(inputs, timeout=timeout)["y"]
        assert np.array_equal(found, on_cpu.run(inputs)["y"])

    def garble():
        order.with_suffix(".new").write_text(str(dice.random()))
        order.with_suffix(".new").rename(order)

    def suffer(executor, fault):
        """Runs until the fault shows. A busy machine may also just miss the deadline."""
        timer = threading.Timer(dice.uniform(0, 0.004), fault)
        timer.start()
        for _ in range(100_000):
            try:
                run(executor, timeout=0.05)
            except trivet.Error as error:
                code, text = error.code, str(error)
                if code != "timeout" or "was killed" in text:
                    break
        timer.join()
        assert "device 'device', partition 0" in text
        codes[code] += 1

    open_before = descriptors()
    for command in [[], [relay]]:
        program = trivet.compile(model, backends=["device"], device_command=command)
        executor = trivet.Executor(program, threads=2, cached_plans=4)
        run(executor, timeout=None)
        open_while_running = descriptors()
        for _ in range(100):
            stop = functools.partial(kill, others, signal.SIGSTOP)
            suffer(executor, dice.choice([functools.partial(kill, others), stop, garble]))
            run(executor, timeout=None)
            assert len(children() - others) == 1
            assert descriptors() == open_while_running
        # A forged refusal may be one that a sound device could give, which is no loss.
        assert executor.statistics.devices.starts > 85
        del executor
    assert descriptors() == open_before
    assert codes["device_lost"] > 70
    assert codes["timeout"] > 40


@pytest.mark.parametrize("backend", BACKENDS)
def test_lost_state_is_reported_until_it_is_set(others, backend):
    executor = trivet.Executor(counter(backend))
    assert [executor.run(ONE)["y"][0] for _ in range(3)] == [0, 1, 2]
    kill(others)
    text = failure(lambda: executor.run(ONE), "device_lost")
    assert f"device '{backend}', partition 0" in text
    assert "killed by SIGKILL" in text
    assert "state 'count' was lost" in failure(lambda: executor.run(ONE), "device_lost")
    assert "state 'count' was lost" in failure(lambda: executor.state("count"), "device_lost")
    executor.set_state("count", np.array([7], np.int32))
    assert [executor.run(ONE)["y"][0] for _ in range(2)] == [7, 8]


def test_state_that_was_read_since_its_last_run_is_not_lost(others):
    executor = trivet.Executor(counter())
    executor.run(ONE)
    assert executor.state("count") == 1
    kill(others)
    failure(lambda: executor.run(ONE), "device_lost")
    assert executor.run(ONE)["y"] == 1


@pytest.mark.parametrize("backend", BACKENDS)
def test_moves_to_the_cpu_on_request(others, backend):
    program = counter(backend)
    for each in [program, trivet.load(program.to_bytes())]:
        executor = trivet.Executor(each, on_device_loss="cpu")
        executor.run(ONE)
        assert not executor.statistics.moved_to_cpu
        kill(others)
        failure(lambda e=executor: e.run(ONE), "device_lost")
        assert "was lost" in failure(lambda e=executor: e.run(ONE), "device_lost")
        executor.reset()
        assert [executor.run(ONE)["y"][0] for _ in range(3)] == [0, 1, 2]
        assert executor.statistics.moved_to_cpu
        assert children() == others


def test_a_deadline_or_a_cancellation_ends_a_run_and_keeps_the_device_and_its_state():
    executor = trivet.Executor(slow_counter(), threads=2)
    short, long = ({"x": np.zeros((batch, 512), np.float32)} for batch in (1, 20_000))
    assert executor.run(short)["y"][0, 0] == 0
    assert "partition 0" in failure(lambda: executor.run(long, timeout=0.5), "timeout")
    future = executor.run_async(long)
    concurrent.futures.wait([future], 0.3)
    future.cancel()
    assert executor.run(short)["y"][0, 0] == 1
    assert executor.statistics.devices.starts == 1


@pytest.mark.parametrize("backend", ["cpu", "device"])
def test_a_deadline_ends_one_long_recurrence(backend):
    size = 2048
    constants = {"w": samples.random(1, size, 1), "r": samples.random(1, size, size) / size}
    node = samples.node("RNN", ["x", "w", "r"], "y", hidden_size=size)
    ends = [samples.value("x", ["steps", 64, 1])], [samples.value("y", None)]
    program = trivet.compile(samples.model([node], *ends, constants), backends=[backend])
    executor = trivet.Executor(program, threads=1)
    inputs = {"x": np.zeros((750, 64, 1), np.float32)}
    executor.run({"x": inputs["x"][:1]})
    assert "killed" not in failure(lambda: executor.run(inputs, timeout=0.6), "timeout")


def test_a_relative_command_starts_again_from_another_folder(others, monkeypatch):
    monkeypatch.chdir(DEVICE.parent)
    executor = trivet.Executor(counter(device_command=["./trivet-device"]))
    monkeypatch.chdir("/")
    kill(others)
    failure(lambda: executor.run(ONE), "device_lost")
    assert executor.run(ONE)["y"] == 0


def test_a_silent_device_is_killed_but_not_one_that_works_for_longer(others, monkeypatch):
    monkeypatch.setenv("TRIVET_DEVICE_TIMEOUT", "2")
    executor = trivet.Executor(slow_counter(), threads=1)
    inputs = {"x": np.zeros((20_000, 512), np.float32)}
    assert "killed" not in failure(lambda: executor.run(inputs, timeout=3.5), "timeout")
    kill(others, signal.SIGSTOP)
    assert "silent for 2 seconds" in failure(lambda: executor.run(inputs), "device_lost")
    assert children() == others


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["no-such-program"], "cannot run 'no-such-program': No such file or directory"),
        (["echo x; true"], "cannot run 'echo x; true'"),
        (["sh", "-c", "echo 'No route' >&2; exit 255"], 'status 255, having said "No route"'),
        (["sh", "-c", "echo Welcome to the board, and goodbye; sleep 9"], "Welcome to the board"),
        (["sh", "-c", "seq 99999 >&2; echo the cause >&2; exit 3"], 'said "the cause"'),
        (["cat"], "garbled"),
    ],
)
def test_a_device_that_cannot_start_is_an_error(command, cause):
    text = failure(lambda: counter(device_command=command), "device_lost")
    assert "device 'device' cannot start" in text
    assert cause in text


def test_a_command_is_never_a_string_and_never_in_a_file():
    with pytest.raises(TypeError, match="list of arguments"):
        counter(device_command="ssh board trivet-device")
    program = counter(device_command=["env", "MARK=1", DEVICE])
    assert b"MARK" not in program.to_bytes()
    assert b"MARK" in pickle.dumps(program)
    assert trivet.Executor(pickle.loads(pickle.dumps(program))).run(ONE)["y"] == 0


def test_outlives_the_thread_that_started_it():
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        executor = pool.submit(trivet.Executor, counter()).result()
    time.sleep(0.1)
    assert executor.run(ONE)["y"] == 0
    assert executor.statistics.devices.starts == 1


HOST = """
import os, signal, sys, time, trivet
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits it ignored.
executor = trivet.Executor(trivet.load(sys.argv[1]))
run = lambda: print(executor.run({"x": __import__("numpy").ones(1, "int32")})["y"][0], flush=True)
"""


def host(tmp_path, backend, script):
    counter(backend).save(tmp_path / "counter.trivet")
    return subprocess.Popen(
        [sys.executable, "-c", HOST + script, tmp_path / "counter.trivet"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


@pytest.mark.parametrize("backend", BACKENDS)
def test_outlives_a_ctrl_c_that_the_host_handles(tmp_path, backend):
    script = "try:\n run()\n time.sleep(60)\nexcept KeyboardInterrupt:\n time.sleep(0.2)\n run()"
    with host(tmp_path, backend, script) as process:
        assert process.stdout.readline() == "0\n"
        time.sleep(0.1)
        os.killpg(process.pid, signal.SIGINT)
        assert process.stdout.readline() == "1\n"


@pytest.mark.parametrize("backend", BACKENDS)
def test_exits_when_its_host_dies_though_a_fork_holds_the_socket(tmp_path, backend):
    with host(tmp_path, backend, "run()\ninput()\nos.fork()\nprint(flush=True)\ninput()") as p:
        p.stdout.readline()
        [device] = children(p.pid)
        print(file=p.stdin, flush=True)
        p.stdout.readline()
        p.kill()
        assert soon(lambda: has_ended(device))
        os.killpg(p.pid, signal.SIGKILL)


def test_a_fork_starts_a_device_of_its_own_and_leaves_its_parents_alone(tmp_path):
    script = """
run()
if os.fork() == 0:
    try:
        run()
    except trivet.Error as error:
        print(error.code)
    executor.reset()
    run()
    del executor
    os._exit(0)
os.wait()
run()
"""
    with host(tmp_path, "device", script) as process:
        assert process.stdout.read().split() == ["0", "device_lost", "0", "1"]


def test_a_fork_does_not_wait_for_a_device_that_its_parent_was_using():
    threads = trivet.Threads(1)
    busy, program = trivet.Executor(slow_counter(), threads=threads), counter()
    future = busy.run_async({"x": np.zeros((20_000, 512), np.float32)})
    concurrent.futures.wait([future], 0.5)
    if (child := os.fork()) == 0:
        try:
            found = trivet.Executor(program, threads=threads).run(ONE, timeout=10)["y"][0]
            os._exit(found)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
    future.cancel()
    busy.reset()
