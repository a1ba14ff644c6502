"""The commands that let an agent search."""

from typing import Annotated, Any

from typer import Argument, Option

import cyclesmith
from cyclesmith.commands import options as o
from cyclesmith.commands.invocation import Invocation, exit_if_invalid


def discover(
    engine: o.EngineName,
    settings: o.Settings = None,
    gas: o.Gas = None,
    agent: o.Agent = "ga",
    seed: o.Seed = 0,
    evaluations: o.Evaluations = None,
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
    exit_if_invalid(run.search(cyclesmith.discover, engine, resume, gas=gas, animate=animate, **search))


def train(
    environment: Annotated[str, Argument(metavar="GYMNASIUM_ID", help="Such as CartPole-v1.")],
    settings: o.Settings = None,
    gas: o.Gas = None,
    agent: o.Agent = "ga",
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
    agent: str, seed: int, evaluations: int | None, workers: int | None, scheduler: str | None
) -> dict[str, Any]:
    return {
        "agent": agent,
        "seed": seed,
        "evaluations": evaluations,
        "workers": workers,
        "scheduler": scheduler,
    }
