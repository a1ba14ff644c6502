"""The genetic search on Water with two worker processes against one.

The clock runs from the end of the first generation, by which time the workers have started.
"""

import time

from measuring import report_rates

from discovery.agents.interface import Options
from discovery.agents.registry import make_agent
from discovery.agents.task import Task

TASK = Task("cyclesmith/Water-v0")
SETTINGS = {"population": 16, "elites": 4, "episodes": 1, "check_episodes": 2}
GENERATIONS = 4


def search(workers):
    """Evaluations a second, and the winner's weights."""
    times = []
    options = Options(
        evaluations=GENERATIONS * SETTINGS["population"],
        workers=workers,
        progress=lambda *_: times.append(time.perf_counter()),
    )
    learned = make_agent("ga", TASK, SETTINGS).learn(TASK, options)
    rate = (GENERATIONS - 1) * SETTINGS["population"] / (times[-1] - times[0])
    return rate, learned.policy.arrays["weights"].tobytes()


if __name__ == "__main__":
    TASK.make().reset()  # compiles the kernel once, for all the workers
    rates, winners = zip(*[search(workers) for workers in (2, 1) * 3], strict=True)
    assert len(set(winners)) == 1, "the winner depends on the number of workers"
    report_rates("Water, two workers against one", rates[::2], rates[1::2])
