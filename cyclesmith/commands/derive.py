"""The command that derives a cycle."""

from typing import Annotated

from typer import Argument, Option

from cycles.errors import InputError
from cyclesmith.commands import options as o
from cyclesmith.commands.invocation import Invocation


def derive(
    cycle: Annotated[str, Argument(metavar="NAME|CYCLE.toml", help="See `cyclesmith list`.")],
    settings: o.Settings = None,
    gas: o.Gas = None,
    working: Annotated[bool, Option("--working", help="Show every step.")] = False,
    reverse: Annotated[bool, Option("--reversed", help="Run the cycle backwards.")] = False,
    greatest: Annotated[str | None, Option(metavar="TOTAL:SYMBOLS", help="Optimise, as in work:r.")] = None,
    units: Annotated[str, Option(metavar="si|metric|english", help="Of the tables and figures.")] = "si",
    sweeps: o.Sweeps = None,
    workers: o.Workers = None,
    scheduler: o.Scheduler = None,
    resume: o.Resume = None,
    out: o.Out = None,
    formats: o.Formats = None,
    json: o.Json = False,
) -> None:
    """Closed forms, and values once the symbols are set."""
    import cycles

    if sweeps and units != "si":
        raise InputError("A sweep's table is in SI, so it takes no --units.")
    sweeping = {"sweeps": sweeps, "workers": workers, "scheduler": scheduler, "resume": resume}
    Invocation(settings, out, formats, json).sweep_or_call(
        cycles.derive,
        cycle,
        sweeping,
        gas=gas,
        working=working,
        reverse=reverse,
        units=units,
        greatest=greatest,
    )
