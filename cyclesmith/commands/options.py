"""The options that several commands take."""

from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any

from typer import Option


def _option(
    name: str, kind: Any, metavar: str, meaning: str, flag: str = "", default: Any = None
) -> Parameter:
    described = Annotated[kind | None, Option(flag or f"--{name}", metavar=metavar, help=meaning)]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=described)


def _column(name: str, meaning: str) -> Parameter:
    return _option(name, str, "COL[:UNIT]", f"The column of {meaning}.")


SETTINGS = (
    _option("settings", list[str], "NAME=VALUE", 'Such as T_h=500 or "T_c=20 degC". Repeatable.', "--set"),
    _option("gas", str, "NAME", "The substance; see `cyclesmith list`."),
)
AGENT = _option("agent", str, "NAME", "Who searches; see `cyclesmith list`.")
SEARCH = (
    _option("seed", int, "N", "The same seed gives the same result.", default=0),
    _option("evaluations", int, "N", "The budget of the search."),
)
SWEEP = _option(
    "sweeps", list[str], "NAME=4,6,8|NAME=LOW:HIGH:COUNT", "Run at each value. One or two names.", "--sweep"
)
LONG_RUN = (
    _option("workers", int, "N", "Evaluate on this many local processes."),
    _option("scheduler", str, "ADDRESS", "Evaluate on this Dask cluster."),
    _option("resume", Path, "DIR", "Go on with the run in this folder."),
)
TRACE = (
    _option("law", str, "EXPRESSION", "What a leg may keep constant, in P, V, T and symbols to fit."),
    _column("volume", "volume, by its name or its number from 1"),
    _column("pressure", "pressure; a range such as 2-61 for cycles side by side"),
    _column("temperature", "temperature, or none"),
    _column("time", "time, or none"),
    _column("angle", "crank angle; set bore, stroke, rod and compression_ratio"),
    _column("length", "the gas column's length; set bore"),
    _column("travel", "piston travel from the bottom; set bore and stroke"),
    _option("sheet", str, "NAME|NUMBER", "The sheet of a workbook."),
    _option("run", int, "N", "One of the runs that a file holds, from 1."),
)
JSON = _option("as_json", bool, "", "Print one JSON object, in SI units.", "--json", default=False)
OUTPUT = (
    _option("out", Path, "DIR", "Save the result, its figures and a report here."),
    _option("formats", list[str], "svg|pdf", "Save figures in this format as well as PNG.", "--format"),
    JSON,
)
