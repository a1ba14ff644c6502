"""The `cyclesmith` program: its commands by name, and its exit status."""

import sys
from typing import Annotated

import typer
from typer import Option

import cyclesmith
from cycles.errors import InputError
from cyclesmith.commands import derive, optimum, search, traces
from cyclesmith.commands import options as o
from cyclesmith.commands.invocation import Invocation

app = typer.Typer(
    help="Derive, discover and fit thermodynamic cycles.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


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
    Invocation(as_json=json).call(cyclesmith.offerings)


app.command()(derive.derive)
app.command()(search.discover)
app.command()(optimum.optimum)
app.command("fit", help="Labelled equations for the legs of a trace.")(traces.command_for("fit"))
app.command("validate", help="Check a trace against theory.")(traces.command_for("validate"))
app.command()(search.train)
app.command()(search.reproduce)


def main() -> None:
    """The exit status is 0 when done, 1 when a trace failed validation, and 2 for bad input."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="cyclesmith")
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
