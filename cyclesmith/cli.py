"""The `cyclesmith` program: its commands by name, and its exit status."""

import atexit
import gc
import os
import signal
import sys
import traceback
import warnings
from typing import Annotated

import typer
from typer import Option

import cyclesmith
from cycles.errors import InputError
from cyclesmith.commands import derive, optimum, search, traces
from cyclesmith.commands import options as o
from cyclesmith.commands.invocation import Invocation
from cyclesmith.commands.terminal import unfailing_streams

_INTERRUPTED = 130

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
    """The exit status is 0 when done, 1 when a trace failed validation, 2 for bad input or output that
    cannot be written, 3 for a fault in the program or in a user's environment, and 130 after Ctrl-C."""
    # Imports make many objects and no garbage. Walking them, then and at exit, is a fifth of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    os.environ.pop("MPLBACKEND", None)  # A notebook's may not be installed here, and no figure needs one.
    with unfailing_streams() as output, warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print(f"Warning: {message}", file=sys.stderr)
        status = _run()
        output.flush()
        if output.failure and not isinstance(
            output.failure, BrokenPipeError
        ):  # Whoever left had read enough.
            print(f"Error: Cannot print the result: {output.failure.strerror}.", file=sys.stderr)
            status = status or 2
    if status == _INTERRUPTED:  # Another Ctrl-C, while Python shuts down, would print a traceback.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(status)


def _run() -> int:
    try:
        app(prog_name="cyclesmith")
    except SystemExit as stop:
        return int(stop.code or 0)
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    except (KeyboardInterrupt, Exception) as error:
        if _was_interrupted(error):
            return _INTERRUPTED
        traceback.print_exc()
        return 3
    return 0


def _was_interrupted(error: BaseException | None) -> bool:
    """Compiled code and imports turn Ctrl-C into errors of other kinds."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _was_interrupted(error.__context__))
