"""Runs a model as a camera application does: at a fixed rate, beside other work."""

import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from timing import PAUSE_SECONDS, WARM_UP_CALLS, Work

FRAMES_A_SECOND = 30


@dataclass
class Pacing:
    latencies: list[float] = field(default_factory=list)
    # Of all the process's threads, between frames too.
    cpu_seconds: float = 0


@contextmanager
def one_busy_core() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as process:
        try:
            yield
        finally:
            process.kill()


def run_for_a_second(work: Work, pacing: Pacing) -> None:
    time.sleep(PAUSE_SECONDS)
    cpu_start, due = time.process_time(), time.perf_counter()
    for _ in range(FRAMES_A_SECOND):
        start = time.perf_counter()
        work()
        pacing.latencies.append(time.perf_counter() - start)
        due += 1 / FRAMES_A_SECOND
        time.sleep(max(due - time.perf_counter(), 0))
    pacing.cpu_seconds += time.process_time() - cpu_start


def pace(contestants: Mapping[str, Work], seconds: int) -> dict[str, Pacing]:
    """The contestants take turns of a second."""
    for work in contestants.values():
        for _ in range(WARM_UP_CALLS):
            work()
    pacings = {name: Pacing() for name in contestants}
    with one_busy_core():
        for _ in range(seconds):
            for name, work in contestants.items():
                run_for_a_second(work, pacings[name])
    return pacings
