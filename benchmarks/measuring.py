"""Timing the product beside a peer in one run. Every speed benchmark prints its rows with this."""

import resource
import statistics
import subprocess
import sys
import time


def seconds(work):
    """The wall time of one call."""
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(label, ours, peer, *, repeats=5, ours_units=1, peer_units=1):
    """Print how many times faster `ours` is than `peer`, and return that ratio.

    The two take turns, so that a drifting machine slows both. Warm each up first where
    compiling should not count. The units say how much work (evaluations, steps) one call does.
    """
    pairs = [(ours_units / seconds(ours), peer_units / seconds(peer)) for _ in range(repeats)]
    return report_rates(label, *zip(*pairs, strict=True))


def report_rates(label, ours, peer):
    """As `compare`, for paired rates (work a second) that were measured elsewhere."""
    ratios = [mine / theirs for mine, theirs in zip(ours, peer, strict=True)]
    rates = f"ours {statistics.median(ours):,.4g}/s, peer {statistics.median(peer):,.4g}/s"
    return report(label, ratios, "x", detail=rates)


def report(label, samples, unit, *, detail=""):
    """Print the median of `samples` with their range and this process's peak memory so far."""
    middle = statistics.median(samples)
    parts = [f"{middle:,.4g} {unit} ({min(samples):,.4g} to {max(samples):,.4g})", detail]
    parts += [f"peak {peak_megabytes():.0f} MB"]
    print(f"{label}: {'; '.join(filter(None, parts))}", flush=True)
    return middle


def peak_megabytes():
    """The most memory that this process, or any one of its finished children, has held."""
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def command_seconds(*arguments, **options):
    """The wall time of a whole `cyclesmith` process."""
    command = [sys.executable, "-m", "cyclesmith", *map(str, arguments)]
    return seconds(lambda: subprocess.run(command, check=True, capture_output=True, **options))
