"""The commands. Each is a thin call of a Python function, whose libraries load only when it runs."""

from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

import cycles
import cyclesmith
from cycles.errors import InputError
from cyclesmith.commands.invocation import Invocation, taking
from cyclesmith.commands.options import AGENT, JSON, LONG_RUN, OUTPUT, SEARCH, SETTINGS, SWEEP, TRACE
from cyclesmith.commands.terminal import tell

if TYPE_CHECKING:
    from cycles.account import Result

_SEE_LIST = "See `cyclesmith list`."
_TraceFile = Annotated[Path, Argument(metavar="FILE", help="CSV, TSV, text columns or a workbook.")]


@taking(JSON)
def list_names(invocation: Invocation) -> None:
    """Cycles, substances, engines, environments and agents."""
    invocation.call(cyclesmith.offerings)


@taking(*SETTINGS, SWEEP, *LONG_RUN, *OUTPUT)
def derive(
    invocation: Invocation,
    cycle: Annotated[str, Argument(metavar="NAME|CYCLE.toml", help=_SEE_LIST)],
    working: Annotated[bool, Option("--working", help="Show every step.")] = False,
    reverse: Annotated[bool, Option("--reversed", help="Run the cycle backwards.")] = False,
    greatest: Annotated[str | None, Option(metavar="TOTAL:SYMBOLS", help="Optimise, as in work:r.")] = None,
    units: Annotated[str, Option(metavar="si|metric|english", help="Of the tables and figures.")] = "si",
) -> None:
    """Closed forms, and values once the symbols are set."""
    if invocation.sweeps and units != "si":
        raise InputError("A sweep's table is in SI, so it takes no --units.")
    invocation.sweep_or_call(
        cycles.derive, cycle, working=working, reverse=reverse, units=units, greatest=greatest
    )


@taking(*SETTINGS, AGENT, *SEARCH, SWEEP, *LONG_RUN, *OUTPUT)
def discover(
    invocation: Invocation,
    engine: Annotated[str, Argument(metavar="ENGINE|ENGINE.toml|GYMNASIUM_ID|FILE.py:NAME", help=_SEE_LIST)],
    animate: Annotated[bool, Option("--animate", help="Save an animation of the piston too.")] = False,
) -> None:
    """Search an engine, then fit, derive, validate and draw its loop."""
    if not invocation.sweeps:
        invocation.search(cyclesmith.discover, engine, animate=animate)
    elif animate:
        raise InputError("--animate is for one search, and not for --sweep.")
    else:  # A seed that was not given may be swept.
        invocation.sweep("discover", engine, seed=invocation.options["seed"] or None)


@taking(*SETTINGS, SWEEP, *LONG_RUN, *OUTPUT)
def optimum(
    invocation: Invocation,
    engine: Annotated[str, Argument(metavar="ENGINE|ENGINE.toml", help=_SEE_LIST)],
    continuous: Annotated[bool, Option("--continuous", help="The best cycle as dV goes to 0.")] = False,
    front: Annotated[bool, Option("--front", help="Trade efficiency against work per step.")] = False,
) -> None:
    """The certified best cycle of an engine."""
    import discovery

    invocation.sweep_or_call(discovery.optimum, engine, continuous=continuous, front=front)


@taking(*SETTINGS, *TRACE, *OUTPUT)
def fit(invocation: Invocation, file: _TraceFile) -> None:
    """Labelled equations for the legs of a trace."""
    import fitting

    invocation.call(fitting.fit, file)


@taking(*SETTINGS, *TRACE, *OUTPUT)
def validate(invocation: Invocation, file: _TraceFile) -> None:
    """Check a trace against theory."""
    import fitting
    from cyclesmith.results.saved import as_first_told

    @wraps(fitting.validate)
    def validated(trace: Path, **given: Any) -> "Result":
        if (settings := as_first_told(trace, given)) != given:
            tell(f"The gas, and any limits, are those of {trace.with_name('result.json')}.")
        return fitting.validate(trace, **settings)

    invocation.call(validated, file)


@taking(*SETTINGS, AGENT, *SEARCH, *LONG_RUN, *OUTPUT)
def train(
    invocation: Invocation,
    environment: Annotated[str, Argument(metavar="GYMNASIUM_ID|FILE.py:NAME", help="Such as CartPole-v1.")],
) -> None:
    """Train any agent on any environment that suits it."""
    import discovery

    invocation.search(discovery.train, environment)


@taking(*SEARCH, *OUTPUT)
def reproduce(
    invocation: Invocation,
    table: Annotated[
        str, Argument(metavar="[TABLE]", help="heat-engines, heat-loss, control, pipes or water.")
    ] = "heat-engines",
) -> None:
    """The theses' results beside ours."""
    invocation.always_saved(f"reproduce-{table}").call(cyclesmith.reproduce, table, announce=tell)


COMMANDS = {"list": list_names} | {
    each.__name__: each for each in (derive, discover, optimum, fit, validate, train, reproduce)
}
