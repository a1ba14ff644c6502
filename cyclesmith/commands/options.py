"""The options that commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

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
Sweeps = Annotated[
    list[str] | None,
    Option("--sweep", metavar="NAME=4,6,8|NAME=LOW:HIGH:COUNT", help="Run at each value. One or two names."),
]

Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same result.")]
Agent = Annotated[str | None, Option(metavar="NAME", help="Who searches; see `cyclesmith list`.")]
Evaluations = Annotated[int | None, Option(metavar="N", help="The budget of the search.")]
Workers = Annotated[int | None, Option(metavar="N", help="Evaluate on this many local processes.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Evaluate on this Dask cluster.")]
Resume = Annotated[Path | None, Option(metavar="DIR", help="Go on with the run in this folder.")]
