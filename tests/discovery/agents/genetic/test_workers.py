"""Every cluster here is started by the test, on the loopback address."""

import importlib
import os
import signal
import socket
import time
from contextlib import closing, suppress
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.envs.classic_control import CartPoleEnv

import cyclesmith
import discovery
from cycles.errors import InputError
from discovery import pools

train = partial(discovery.train, "GeneticMishap-v0", evaluations=350, test_episodes=2)


@pytest.fixture(scope="module", autouse=True)
def mishap_env():
    class Mishap(CartPoleEnv):
        """In the middle of a generation, one worker claims the file `claim`, and dies or hangs."""

        resets = 0

        def __init__(self, mishap=None, claim=None):
            super().__init__()
            self.mishap, self.claim = mishap, claim

        def reset(self, *, seed=None, options=None):
            self.resets += 1
            if self.mishap and self.resets == 2 and os.getpid() != driver:
                with suppress(FileExistsError), open(self.claim, "x"):
                    os.kill(os.getpid(), 9) if self.mishap == "death" else time.sleep(600)
            return super().reset(seed=seed, options=options)

    driver = os.getpid()
    gymnasium.register("GeneticMishap-v0", Mishap, max_episode_steps=30)
    yield
    del gymnasium.registry["GeneticMishap-v0"]


def cluster_of(**size):
    distributed = pytest.importorskip("distributed", reason="needs the cluster extra")
    status_page = {"dashboard_address": "127.0.0.1:0"}
    return distributed.LocalCluster(
        host="127.0.0.1", dashboard_address=None, scheduler_kwargs=status_page, **size
    )


@pytest.fixture(scope="module")
def scheduler():
    with cluster_of(n_workers=2, threads_per_worker=1) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(params=["workers", "scheduler"])
def elsewhere(request):
    return {request.param: 2 if request.param == "workers" else request.getfixturevalue("scheduler")}


def assert_same(first, second):
    assert (first.learned.history, first.learned.steps) == (second.learned.history, second.learned.steps)
    assert np.array_equal(first.policy.arrays["weights"], second.policy.arrays["weights"])


def test_an_engine_has_the_same_winner_wherever_it_is_scored(elsewhere):
    search = partial(discovery.discover, "carnot", evaluations=3000)
    assert_same(search(), search(**elsewhere))


def test_a_native_vector_environment_has_the_same_winner(scheduler):
    search = partial(
        discovery.train, "CartPole-v1", evaluations=210, max_episode_steps=30, episodes=60, ramp=0
    )
    assert_same(search(), search(scheduler=scheduler))


def test_a_worker_that_lacks_a_module_is_named_at_once(scheduler, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text(
        "import gymnasium\ndef make(): return gymnasium.make('CartPole-v1')"
    )
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=r"A worker cannot import.*only_here"):
        discovery.train(importlib.import_module("only_here").make, scheduler=scheduler)


def test_a_sweep_runs_on_a_cluster(scheduler):
    sweep = partial(cyclesmith.sweep, "derive", "otto", {"r": [4, 8, 0.5]}, gamma=1.4)
    assert sweep(scheduler=scheduler).rows == sweep().rows


def test_a_killed_workers_tasks_run_again(elsewhere, tmp_path):
    assert_same(train(), train(mishap="death", claim=str(tmp_path / "claim"), **elsewhere))
    assert (tmp_path / "claim").exists()


def test_an_overdue_task_is_queued_again(elsewhere, tmp_path, monkeypatch):
    """The clock jumps past the limit once the worker hangs, so the test need not wait."""
    claim, jumps = tmp_path / "claim", []

    class JumpingQueue(pools.SimpleQueue):
        def get(self, timeout):
            try:
                return super().get(timeout=timeout)
            except pools.Empty:
                if claim.exists() and not jumps:
                    jumps.append(1000)
                raise

    monkeypatch.setattr(pools, "SimpleQueue", JumpingQueue)
    monkeypatch.setattr(pools, "monotonic", lambda: time.monotonic() + sum(jumps))
    assert_same(train(), train(mishap="hang", claim=str(claim), **elsewhere))
    assert jumps


def test_a_task_that_never_finishes_in_time_ends_the_search():
    with pytest.raises(InputError, match=r"tried 4 times.*task_timeout"):
        train(workers=1, task_timeout=0.001)


def test_an_unreachable_scheduler_is_named_and_nothing_is_written(tmp_path, monkeypatch):
    pytest.importorskip("distributed", reason="needs the cluster extra")
    monkeypatch.setattr(pools, "CONNECT_SECONDS", 0.5)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        with pytest.raises(InputError, match=f"Cannot reach a Dask scheduler at '{address}'"):
            train(scheduler=address, out=tmp_path)
    assert not any(tmp_path.iterdir())


def test_a_scheduler_without_workers_is_refused(monkeypatch):
    monkeypatch.setattr(pools, "FIRST_WORKER_SECONDS", 0.2)
    with cluster_of(n_workers=0) as cluster, pytest.raises(InputError, match="has no workers"):
        train(scheduler=cluster.scheduler_address)


def test_a_search_that_loses_its_scheduler_can_be_resumed(tmp_path):
    with cluster_of(n_workers=1, threads_per_worker=1) as cluster, pytest.raises(InputError, match="Lost"):
        train(scheduler=cluster.scheduler_address, out=tmp_path, progress=lambda *_: cluster.close())
    assert_same(train(), train(resume=tmp_path))


def test_a_frozen_scheduler_is_named(monkeypatch):
    monkeypatch.setattr(pools, "ANSWER_SECONDS", 0.5)
    with (
        cluster_of(n_workers=1, threads_per_worker=1) as cluster,
        pytest.raises(InputError, match="not answered"),
    ):
        train(
            scheduler=cluster.scheduler_address, progress=lambda *_: cluster.loop.add_callback(time.sleep, 3)
        )


def test_a_cluster_that_loses_every_worker_says_so_and_waits():
    with cluster_of(n_workers=1, threads_per_worker=1, processes=False, protocol="tcp://") as cluster:

        def scale(count):
            cluster.scale(count)
            while len(cluster.scheduler.workers) != count:
                time.sleep(0.01)

        with closing(pools.pool_for(None, cluster.scheduler_address)) as pool:
            scale(0)
            with pytest.warns(UserWarning, match="lost all its workers"):
                pool.count_workers()
            scale(1)
            assert dict(pool.results([int])) == {0: 0}


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_does_not_break_into_a_worker_that_is_starting(capfd):
    with closing(pools.pool_for(1, None)) as pool:
        (future,) = pool.submit([os.getpid], is_retry=False)
        (worker,) = pool.executor._processes
        while not future.done():
            os.kill(worker, signal.SIGINT)
            time.sleep(0.01)
        assert future.result() == worker
    assert "Traceback" not in capfd.readouterr().err
