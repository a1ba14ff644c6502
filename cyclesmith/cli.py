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
from cyclesmith.commands import COMMANDS
from cyclesmith.commands.terminal import tell, unfailing_streams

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


for _name, _command in COMMANDS.items():
    app.command(_name)(_command)


def main() -> None:
    """Run the command line, and exit.

    The status is 0 when done, 1 when a trace failed validation, 2 for bad input or output that cannot be
    written, 3 for a fault in the program or in a user's environment, and 130 after Ctrl-C.
    """
    # Imports make many objects and no garbage. Walking them, then and at exit, is a fifth of a short command.
    gc.set_threshold(700_000)
    atexit.register(gc.freeze)
    os.environ.pop("MPLBACKEND", None)  # A notebook's may not be installed here, and no figure needs one.
    os.environ.setdefault("CYCLESMITH_LEAN_COOLPROP", "1")  # See cycles.substances.coolprop.
    with unfailing_streams() as output, warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: tell(f"Warning: {message}")
        status = _run()
        output.flush()
        # A reader who closed the pipe had read enough.
        if output.failure and not isinstance(output.failure, BrokenPipeError):
            tell(f"Error: Cannot print the result: {output.failure.strerror}.")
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
        tell(f"Error: {error}")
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
