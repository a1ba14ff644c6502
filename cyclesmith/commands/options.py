"""The options that commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option


def _column(meaning: str) -> Any:
    return Option(metavar="COL[:UNIT]", help=f"The column of {meaning}.", show_default=False)


EngineName = Annotated[str, Argument(metavar="ENGINE|ENGINE.toml", help="See `cyclesmith list`.")]
Settings = Annotated[
    list[str] | None,
    Option("--set", metavar="NAME=VALUE", help='Such as T_h=500, T_h="226.85 degC" or dV=50mL. Repeatable.'),
]
Gas = Annotated[str | None, Option(metavar="NAME", help="The substance; see `cyclesmith list`.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="Save the result, its figures and a report here.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object, in SI units.")]
Formats = Annotated[
    list[str] | None,
    Option("--format", metavar="svg|pdf", help="Save figures in this format as well as PNG."),
]

Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same result.")]
Agent = Annotated[str, Option(metavar="NAME", help="Who searches; see `cyclesmith list`.")]
Evaluations = Annotated[int | None, Option(metavar="N", help="The budget of the search.")]
Workers = Annotated[int | None, Option(metavar="N", help="Evaluate on this many local processes.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Evaluate on this Dask cluster.")]
Resume = Annotated[Path | None, Option(metavar="DIR", help="Go on from the checkpoint in this folder.")]

Volume = Annotated[str | None, _column("volume, by its name or its number from 1")]
Pressure = Annotated[str | None, _column("pressure")]
Temperature = Annotated[str | None, _column("temperature")]
Time = Annotated[str | None, _column("time")]
Angle = Annotated[str | None, _column("crank angle; set bore, stroke, rod and compression_ratio")]
Length = Annotated[str | None, _column("the gas column's length; set bore")]
Travel = Annotated[str | None, _column("piston travel from the bottom; set bore and stroke")]
Sheet = Annotated[str | None, Option(metavar="NAME|NUMBER", help="The sheet of a workbook.")]
