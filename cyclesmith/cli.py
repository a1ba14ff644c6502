"""The commands. Each is a thin call of a Python function, whose libraries load only when it runs."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

import cyclesmith
from cycles.errors import InputError
from cyclesmith import options as o
from cyclesmith.running import Run

app = typer.Typer(
    help="Derive, discover and fit thermodynamic cycles.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

Engine = Annotated[str, Argument(metavar="ENGINE|ENGINE.toml", help="See `cyclesmith list`.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"cyclesmith {cyclesmith.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None: ...


@app.command("list")
def list_names(json: o.Json = False) -> None:
    """Cycles, substances, engines, environments and agents."""
    Run(as_json=json).call(cyclesmith.offerings)


@app.command()
def derive(
    cycle: Annotated[str, Argument(metavar="NAME|CYCLE.toml", help="See `cyclesmith list`.")],
    settings: o.Settings = None,
    gas: o.Gas = None,
    working: Annotated[bool, Option("--working", help="Show every step.")] = False,
    reverse: Annotated[bool, Option("--reversed", help="Run the cycle backwards.")] = False,
    out: o.Out = None,
    formats: o.Formats = None,
    json: o.Json = False,
) -> None:
    """Closed forms, and values once the symbols are set."""
    import cycles

    Run(settings, out, formats, json).call(cycles.derive, cycle, gas=gas, working=working, reverse=reverse)


@app.command()
def discover(
    engine: Engine,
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
    run = Run(settings, out, formats, json)
    _exit_if_invalid(run.search(cyclesmith.discover, engine, resume, gas=gas, animate=animate, **search))


@app.command()
def optimum(
    engine: Engine,
    settings: o.Settings = None,
    gas: o.Gas = None,
    continuous: Annotated[bool, Option("--continuous", help="The best cycle as dV goes to 0.")] = False,
    front: Annotated[bool, Option("--front", help="Trade efficiency against work per step.")] = False,
    out: o.Out = None,
    formats: o.Formats = None,
    json: o.Json = False,
) -> None:
    """The certified best cycle of an engine."""
    import discovery

    Run(settings, out, formats, json).call(
        discovery.optimum, engine, gas=gas, continuous=continuous, front=front
    )


def _add_trace_command(name: str, summary: str) -> None:
    @app.command(name, help=summary)
    def command(
        file: Annotated[Path, Argument(metavar="FILE", help="CSV, TSV, text columns or a workbook.")],
        settings: o.Settings = None,
        gas: o.Gas = None,
        volume: o.Volume = None,
        pressure: o.Pressure = None,
        temperature: o.Temperature = None,
        time: o.Time = None,
        angle: o.Angle = None,
        length: o.Length = None,
        travel: o.Travel = None,
        sheet: o.Sheet = None,
        out: o.Out = None,
        formats: o.Formats = None,
        json: o.Json = False,
    ) -> None:
        import fitting

        columns = {"volume": volume, "pressure": pressure, "temperature": temperature, "time": time}
        columns |= {"angle": angle, "length": length, "travel": travel, "sheet": sheet}
        _exit_if_invalid(
            Run(settings, out, formats, json).call(getattr(fitting, name), file, gas=gas, **columns)
        )


_add_trace_command("fit", "Labelled equations for the legs of a trace.")
_add_trace_command("validate", "Check a trace against theory.")


@app.command()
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
    Run(settings, out, formats, json).search(discovery.train, environment, resume, gas=gas, **search)


@app.command()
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
    run = Run(None, out, formats, json, label=f"reproduce-{table}")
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


def _exit_if_invalid(result: object) -> None:
    if not getattr(result, "valid", True):
        raise typer.Exit(1)


def main() -> None:
    """The exit status is 0 when done, 1 when a trace failed validation, and 2 for bad input."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="cyclesmith")
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
