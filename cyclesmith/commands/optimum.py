"""The command that finds an engine's best cycle."""

from typing import Annotated

from typer import Option

from cyclesmith.commands import options as o
from cyclesmith.commands.invocation import Invocation


def optimum(
    engine: o.EngineName,
    settings: o.Settings = None,
    gas: o.Gas = None,
    continuous: Annotated[bool, Option("--continuous", help="The best cycle as dV goes to 0.")] = False,
    front: Annotated[bool, Option("--front", help="Trade efficiency against work per step.")] = False,
    sweeps: o.Sweeps = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    resume: o.Resume = None,
    out: o.Out = None,
    formats: o.Formats = None,
    json: o.Json = False,
) -> None:
    """The certified best cycle of an engine."""
    import discovery

    sweeping = {"sweeps": sweeps, "workers": workers, "scheduler": scheduler, "resume": resume}
    Invocation(settings, out, formats, json).sweep_or_call(
        discovery.optimum, engine, sweeping, gas=gas, continuous=continuous, front=front
    )
