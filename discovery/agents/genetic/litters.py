"""A brood cut into jobs for threads. A job is a litter: one parent and some of its children.

Moving a network from one core's cache to another's can cost as much as scoring it. So each
thread has its own part of the pool, and is first offered the parents that come from there.
"""

import numpy as np

from discovery.agents.genetic.crew import post
from discovery.agents.genetic.genomes import GENE
from discovery.kernels import kernel

# The parent is row `source` of the pool with `gene` added, and is kept in `row`.
# Its children are places `start` to `stop` of the line-up.
LITTER = np.dtype([("source", int), ("row", int), ("start", int), ("stop", int), ("gene", GENE)], align=True)


@kernel
def post_litters(
    board: np.ndarray,
    threads: int,
    pool_rows: int,
    sources: np.ndarray,
    parent_genes: np.ndarray,
    parent_of: np.ndarray,
    genes: np.ndarray,
    litters: np.ndarray,
    lineup: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Fill in the last two and post the litters. Returns each parent's row, and each member's place.

    Parent i is row sources[i] with parent_genes[i] added. Litters shrink towards the end of a
    thread's share, so that the threads can finish together. Those with one parent each grow it,
    to the same bits, and so need not wait for one another.
    """
    rows, is_used = sources.copy(), np.zeros(pool_rows, np.int64)
    is_used[0] = 1  # BLANK's
    for source in sources:
        is_used[source] = 1
    ranks, _ = _sorted_places(sources, np.arange(pool_rows))
    places, ends = _sorted_places(parent_of, ranks)
    in_order, firsts = sources.copy(), np.zeros(threads + 1, np.int64)
    for parent, rank in enumerate(ranks):
        in_order[rank] = parent
    for member, place in enumerate(places):
        lineup[place] = genes[member]
    count = start = thread = free = 0
    for rank, parent in enumerate(in_order):
        is_due = parent_genes[parent].step != 0
        if is_due:
            while is_used[free]:
                free = (free + 1) % pool_rows
            rows[parent], is_used[free] = free, 1
        while is_due or start < ends[rank]:
            litter, is_due, share_end = litters[count], False, (thread + 1) * len(genes) // threads
            litter.source, litter.row, litter.gene = sources[parent], rows[parent], parent_genes[parent]
            litter.start, litter.stop = start, min(ends[rank], start + 1 + (share_end - start) // 2)
            count, start = count + 1, litter.stop
            firsts[thread + 1] = count
            if start == share_end < len(genes):
                thread += 1
                free = thread * pool_rows // threads
    for thread in range(threads - 1, -1, -1):
        post(board, thread, firsts[thread], firsts[thread + 1])
    return rows, places


@kernel
def _sorted_places(items: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each item goes when they are sorted by ranks[item], and where each rank ends."""
    ends, places = np.zeros(len(ranks) + 1, np.int64), items.copy()
    for item in items:
        ends[ranks[item] + 1] += 1
    for rank in range(len(ranks)):
        ends[rank + 1] += ends[rank]
    for number, item in enumerate(items):
        places[number] = ends[ranks[item]]
        ends[ranks[item]] += 1
    return places, ends
