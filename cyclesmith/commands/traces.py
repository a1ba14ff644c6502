"""The commands that read a trace. They take the same options."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from cyclesmith.commands import options as o
from cyclesmith.commands.invocation import Invocation, exit_if_invalid


def _column(meaning: str) -> Any:
    return Option(metavar="COL[:UNIT]", help=f"The column of {meaning}.", show_default=False)


Volume = Annotated[str | None, _column("volume, by its name or its number from 1")]
Pressure = Annotated[str | None, _column("pressure; a range such as 2-61 for cycles side by side")]
Temperature = Annotated[str | None, _column("temperature, or none")]
Time = Annotated[str | None, _column("time, or none")]
Angle = Annotated[str | None, _column("crank angle; set bore, stroke, rod and compression_ratio")]
Length = Annotated[str | None, _column("the gas column's length; set bore")]
Travel = Annotated[str | None, _column("piston travel from the bottom; set bore and stroke")]
Law = Annotated[
    str | None,
    Option(metavar="EXPRESSION", help="What a leg may keep constant, in P, V, T and symbols to fit."),
]
Sheet = Annotated[str | None, Option(metavar="NAME|NUMBER", help="The sheet of a workbook.")]
Run = Annotated[int | None, Option(metavar="N", help="One of the runs that a file holds, from 1.")]


def command_for(name: str) -> Callable[..., None]:
    """The command that calls the function `name` of `fitting`."""

    def command(
        file: Annotated[Path, Argument(metavar="FILE", help="CSV, TSV, text columns or a workbook.")],
        settings: o.Settings = None,
        gas: o.Gas = None,
        law: Law = None,
        volume: Volume = None,
        pressure: Pressure = None,
        temperature: Temperature = None,
        time: Time = None,
        angle: Angle = None,
        length: Length = None,
        travel: Travel = None,
        sheet: Sheet = None,
        run: Run = None,
        out: o.Out = None,
        formats: o.Formats = None,
        json: o.Json = False,
    ) -> None:
        import fitting

        columns: dict[str, object] = {"volume": volume, "pressure": pressure, "temperature": temperature}
        columns |= {"time": time, "angle": angle, "length": length, "travel": travel}
        columns |= {"sheet": sheet, "run": run, "law": law}
        exit_if_invalid(
            Invocation(settings, out, formats, json).call(getattr(fitting, name), file, gas=gas, **columns)
        )

    return command
