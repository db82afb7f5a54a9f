"""Compares speeds on a noisy machine by short, paired turns. docs/performance.md says why."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

WARM_UP_CALLS = 3
TURN_SECONDS = 0.08
# Long enough for the last runtime's workers to stop spinning.
PAUSE_SECONDS = 0.06

Work = Callable[[], object]


@dataclass(frozen=True)
class Timing:
    """One contestant's best time in each round, in seconds."""

    rounds: list[float]

    @property
    def best(self) -> float:
        return min(self.rounds)

    def ratio_to(self, other: "Timing") -> float:
        """The median over rounds of this time divided by the other's in the same round."""
        pairs = zip(self.rounds, other.rounds, strict=True)
        return statistics.median(ours / theirs for ours, theirs in pairs)


def best_of_turn(work: Work) -> float:
    time.sleep(PAUSE_SECONDS)
    durations: list[float] = []
    deadline = time.perf_counter() + TURN_SECONDS
    while (start := time.perf_counter()) < deadline or not durations:
        work()
        durations.append(time.perf_counter() - start)
    return min(durations)


def race(
    contestants: Mapping[str, Work], rounds: int, warm_up_calls: int = WARM_UP_CALLS
) -> dict[str, Timing]:
    """Gives each contestant one turn a round, reversing the order from round to round."""
    for work in contestants.values():
        for _ in range(warm_up_calls):
            work()
    timings = {name: Timing([]) for name in contestants}
    order = list(contestants)
    for _ in range(rounds):
        for name in order:
            timings[name].rounds.append(best_of_turn(contestants[name]))
        order.reverse()
    return timings
