"""Threads that share numbered jobs through a board of counters, without the interpreter.

A generation can be over in less time than it takes to wake a thread, so a thread that has run
out of jobs stays awake for a moment. The leader takes jobs too, and waits only for those that
were begun, so a thread that gets no processor holds nobody up.
"""

import os
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np
from numba import types

from discovery.agents.genetic.atomics import add, claim, read
from discovery.kernels import kernel

# Each thread's counters on the board. The first three only rise, and a job is its ticket plus OFFSET.
POSTED, TAKEN, DONE, OFFSET = range(4)
WIDTH = 16  # keeps them out of the next thread's cache line
NO_JOB = -1
LOOKS = 2000  # for a job, before a thread goes back to sleep: about a millisecond

_give_way = types.ExternalFunction("SwitchToThread" if os.name == "nt" else "sched_yield", types.intc())


class Crew:
    """`work(board, thread)` is compiled, and takes jobs until `take` has none. Thread 0 leads."""

    def __init__(self, threads: int) -> None:
        self.board = np.zeros(threads * WIDTH, np.int64)
        self.threads, self.shifts = ThreadPoolExecutor(threads), dict[int, Future[None]]()

    def finish(self, work: Callable[[np.ndarray, int], None], threads: int) -> None:
        """Do the jobs that are posted, on so many threads. `work` must be the same until `close`."""
        for thread in range(1, threads):
            if thread not in self.shifts or self.shifts[thread].done():
                self.shifts[thread] = self.threads.submit(work, self.board, thread)
        work(self.board, 0)

    def close(self) -> None:
        self.threads.shutdown()


@kernel(_nrt=False)
def post(board: np.ndarray, thread: int, start: int, stop: int) -> None:
    """Queue this range of jobs for a thread. Those queued for it earlier must be done."""
    board[thread * WIDTH + OFFSET] = start - board[thread * WIDTH + POSTED]
    add(board, thread * WIDTH + POSTED, stop - start)


@kernel(_nrt=False)
def take(board: np.ndarray, thread: int) -> int:
    """A job from the thread's own queue, or else from another's.

    The leader gets NO_JOB once all are done, and the others once none has come for a while.
    """
    looks = 0
    while thread == 0 or looks < LOOKS:
        unfinished = 0
        for offset in range(0, len(board), WIDTH):
            queue = (thread * WIDTH + offset) % len(board)
            ticket, posted = read(board, queue + TAKEN), read(board, queue + POSTED)
            while ticket < posted:
                if claim(board, queue + TAKEN, ticket):
                    return ticket + board[queue + OFFSET]
                ticket = read(board, queue + TAKEN)
            unfinished += posted - read(board, queue + DONE)
        if thread == 0 and unfinished == 0:
            break
        looks += 1
        _give_way()
    return NO_JOB


@kernel(_nrt=False)
def hand_in(board: np.ndarray, thread: int) -> None:
    add(board, thread * WIDTH + DONE, 1)
