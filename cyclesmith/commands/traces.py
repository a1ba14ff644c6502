"""The commands that read a trace. They take the same options."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from typer import Argument

from cyclesmith.commands import options as o
from cyclesmith.commands.invocation import Invocation, exit_if_invalid


def command_for(name: str) -> Callable[..., None]:
    """The command that calls the function `name` of `fitting`."""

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
        exit_if_invalid(
            Invocation(settings, out, formats, json).call(getattr(fitting, name), file, gas=gas, **columns)
        )

    return command
