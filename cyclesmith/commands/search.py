"""The commands that let an agent search."""

from typing import Annotated, Any

from typer import Argument, Option

import cyclesmith
from cycles.errors import InputError
from cyclesmith.commands import options as o
from cyclesmith.commands.invocation import Invocation, exit_if_invalid


def discover(
    engine: Annotated[
        str, Argument(metavar="ENGINE|ENGINE.toml|GYMNASIUM_ID|FILE.py:NAME", help="See `cyclesmith list`.")
    ],
    settings: o.Settings = None,
    gas: o.Gas = None,
    agent: o.Agent = None,
    seed: o.Seed = 0,
    evaluations: o.Evaluations = None,
    sweeps: o.Sweeps = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    resume: o.Resume = None,
    animate: Annotated[bool, Option("--animate", help="Save an animation of the piston too.")] = False,
    out: o.Out = None,
    formats: o.Formats = None,
    json: o.Json = False,
) -> None:
    """Search an engine, then fit, derive, validate and draw its loop."""
    search = _search(agent, seed, evaluations, workers, scheduler)
    run = Invocation(settings, out, formats, json)
    if not sweeps:
        exit_if_invalid(run.search(cyclesmith.discover, engine, resume, gas=gas, animate=animate, **search))
    elif animate:
        raise InputError("--animate is for one search, and not for --sweep.")
    else:  # A seed that was not given may be swept.
        run.sweep("discover", engine, sweeps, resume=resume, gas=gas, **search | {"seed": seed or None})


def train(
    environment: Annotated[str, Argument(metavar="GYMNASIUM_ID|FILE.py:NAME", help="Such as CartPole-v1.")],
    settings: o.Settings = None,
    gas: o.Gas = None,
    agent: o.Agent = None,
    seed: o.Seed = 0,
    evaluations: o.Evaluations = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    resume: o.Resume = None,
    out: o.Out = None,
    formats: o.Formats = None,
    json: o.Json = False,
) -> None:
    """Train any agent on any environment that suits it."""
    import discovery

    search = _search(agent, seed, evaluations, workers, scheduler)
    Invocation(settings, out, formats, json).search(discovery.train, environment, resume, gas=gas, **search)


def reproduce(
    table: Annotated[
        str, Argument(metavar="[TABLE]", help="heat-engines, heat-loss, control, pipes or water.")
    ] = "heat-engines",
    seed: o.Seed = 0,
    evaluations: o.Evaluations = None,
    out: o.Out = None,
    formats: o.Formats = None,
    json: o.Json = False,
) -> None:
    """The theses' results beside ours."""
    run = Invocation(None, out, formats, json, label=f"reproduce-{table}")
    run.call(cyclesmith.reproduce, table, seed=seed, evaluations=evaluations, announce=run.note)


def _search(
    agent: str | None, seed: int, evaluations: int | None, workers: int | None, scheduler: str | None
) -> dict[str, Any]:
    return {
        "agent": agent,
        "seed": seed,
        "evaluations": evaluations,
        "workers": workers,
        "scheduler": scheduler,
    }
