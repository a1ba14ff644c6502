"""What a task costs beside its work, on local workers and on a Dask cluster on the loopback address."""

import pickle
import time
from contextlib import closing
from dataclasses import replace
from functools import partial

from distributed import LocalCluster
from measuring import report

import discovery
from discovery.agents.genetic.agents import GA
from discovery.agents.genetic.genomes import Genome
from discovery.agents.genetic.network import Network
from discovery.agents.genetic.population import Population, ask
from discovery.agents.genetic.scoring import ScoringTask
from discovery.agents.genetic.workers import RemoteScorer, score_task
from discovery.agents.task import Task
from discovery.pools import Cluster, Processes

TASKS = 300
TRIAL = ScoringTask(
    Task("cyclesmith/Carnot-v0", engine=discovery.engine()), Network(2, 1024, 8, 2.5, 1.0), 100
)
(ONE, *_) = ask(GA().breeding(TRIAL.task, TRIAL.network, seed=0), Population()).parts(1)


def task_cost(label, scorer):
    """CPU time in this process, which holds the driver and Dask's scheduler: what no worker can share."""

    def round_trips():
        start = time.process_time()
        for future in scorer.pool.submit([partial(score_task, scorer.briefing, ONE)] * TASKS, is_retry=False):
            future.result()
        return 1000 * (time.process_time() - start) / TASKS

    with closing(scorer):
        round_trips()
        report(f"a task on {label}", [round_trips() for _ in range(3)], "CPU ms")
    return scorer.briefing


if __name__ == "__main__":
    briefing = task_cost("two local workers", RemoteScorer(TRIAL, Processes(2, 600)))
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        task_cost("Dask", RemoteScorer(TRIAL, Cluster(cluster.scheduler_address, 600)))
    for depth in (1, 100, 1000):
        message = pickle.dumps((briefing, replace(ONE, parents=(Genome.of(ONE.genes.tobytes() * depth),))))
        print(f"a task of one network, {depth} mutations old: {len(message):,} bytes")
    print(f"that network's weights: {4 * TRIAL.network.size:,} bytes")
