"""`load`: a result that this release or an earlier one saved."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from zipfile import BadZipFile

import numpy as np

import fitting
from cycles.account import Account, Block, Heading, Result, Table
from cycles.diagrams import DPI, PV_LABELS, new_figure
from cycles.errors import DAMAGE, InputError, shown
from cycles.saving import read_at_most
from cyclesmith.results.files import FORMAT_VERSION
from cyclesmith.results.folders import results_in

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from cycles import Trace
    from discovery import Engine
    from discovery.agents.policies import Policy

Found = TypeVar("Found")

MAX_BYTES = 2**27
_LEFT_OUT = ("format_version", "latex")


def _naming_damage(method: Callable[["Saved"], Found]) -> Callable[["Saved"], Found]:
    """For a method that relies on the shape of what was saved."""

    @wraps(method)
    def guarded(saved: "Saved") -> Found:
        try:
            return method(saved)
        except InputError:
            raise
        except (*DAMAGE, OSError, EOFError, BadZipFile, SyntaxError) as error:  # Pillow raises the last.
            raise InputError(f"The result in {saved.folder} is damaged: {shown(error)}") from error

    return guarded


@dataclass(frozen=True, repr=False, eq=False)
class Saved(Result):
    """What `load` returns. Each key of its JSON is an attribute, and an item: `saved.work`, `saved["legs"]`.

    `engine`, `trace`, `policy` and `learning_curve` are None where the result has none.
    """

    folder: Path
    content: dict[str, Any]

    def __getitem__(self, key: str) -> Any:
        return self.content[key]

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("content", ()):
            raise AttributeError(f"This saved result has no {name!r}.")
        return self.content[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.content]

    @cached_property
    @_naming_damage
    def engine(self) -> "Engine | None":
        """Release 0.1.1 kept a search's engine only with its optimum."""
        described = self.content.get("engine") or (self.content.get("optimum") or {}).get("engine")
        if not described:
            return None
        from discovery import Engine

        return Engine.from_json(described)

    @cached_property
    def trace(self) -> "Trace | None":
        return fitting.read(path) if (path := self.folder / "trace.csv").exists() else None

    @cached_property
    def policy(self) -> "Policy | None":
        from discovery import load_policy

        return load_policy(path) if (path := self.folder / "policy.npz").exists() else None

    @cached_property
    @_naming_damage
    def learning_curve(self) -> dict[str, list[float]] | None:
        """The `best` score after so many `evaluations`. Release 0.1.1 kept it only in the checkpoint."""
        if "learning_curve" in self.content or not (self.folder / "checkpoint.npz").exists():
            return self.content.get("learning_curve")
        with np.load(self.folder / "checkpoint.npz", allow_pickle=False) as archive:
            curve = archive["curve"].reshape(-1, 4)
        return {"evaluations": curve[:, 0].tolist(), "best": curve[:, 1].tolist()}

    def validate(self, **settings: Any) -> "fitting.Validation":
        """Validate the saved trace again, with the gas and limits that it had, or with `settings`."""
        if self.trace is None:
            raise InputError(f"{self.folder} holds no trace.csv.")
        return fitting.validate(self.trace, **as_first_told(self.folder / "trace.csv", settings))

    def to_json(self) -> dict[str, Any]:
        return {
            key: x for key, x in self.content.items() if key not in ("format_version", "version", "command")
        }

    @_naming_damage
    def account(self) -> Account:
        return Account(f"The result in {self.folder}", _blocks(self.content))

    def __repr__(self) -> str:
        """What was printed at the time. Release 0.1.1 did not keep that, so there it is the JSON laid out."""
        path = self.folder / "result.txt"
        if not path.exists():
            return super().__repr__()
        return read_at_most(path, MAX_BYTES).decode(errors="replace").removesuffix("\n")

    @_naming_damage
    def figure(self) -> "Figure | None":
        """The trace and the learning curve, or a sweep's rows, drawn anew. Otherwise the saved picture."""
        if "swept" in self.content:
            from cyclesmith.sweeps import Sweep

            return Sweep.from_json(self.content).figure()
        if not (curve := self.learning_curve):
            return next(iter(self.figures().values()), None)
        figure, panels = new_figure(2 if self.trace else 1, self.folder.name)
        if self.trace:
            labels = self.engine.labels if self.engine else PV_LABELS
            sign = self.engine.substance.coordinate.sign if self.engine else 1
            panels[0].plot(self.trace.V, sign * self.trace.P, linewidth=2)
            panels[0].set(xlabel=labels[0], ylabel=labels[1])
        panels[-1].step(*np.array([curve["evaluations"], curve["best"]], float), where="post", linewidth=2)
        panels[-1].set(xlabel="evaluations", ylabel="best score", title="Learning curve")
        return figure

    @_naming_damage
    def figures(self) -> "dict[str, Figure]":
        """The saved pictures, by the stems of their files' names."""
        return {path.stem: _picture(path) for path in results_in(self.folder) if path.suffix == ".png"}


def load(folder: str | os.PathLike[str]) -> Saved:
    """The result that any command, or `save`, left in `folder`: to print, to plot and to read figures from.

    >>> import cycles, cyclesmith, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = cyclesmith.save(cycles.derive("carnot"), folder)
    ...     load(folder).efficiency["formula"]
    '1 - T_c/T_h'
    """
    path = Path(folder) if Path(folder).name == "result.json" else Path(folder, "result.json")
    stored = read_at_most(path, MAX_BYTES)
    try:
        content = json.loads(stored)
        version = content["format_version"]
    except DAMAGE as error:
        raise InputError(f"{path} is damaged, or is not a result of cyclesmith.") from error
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {shown(version)}, and this release reads {FORMAT_VERSION}."
        )
    return Saved(path.parent, content)


def as_first_told(trace: Path, settings: dict[str, Any]) -> dict[str, Any]:
    """`settings` for `validate`, with the gas and limits of any result that saved this trace."""
    if trace.name != "trace.csv" or "gas" in settings:
        return settings
    try:
        saved = load(trace.parent)
    except InputError:
        return settings
    return _first_told(saved) | settings


@_naming_damage
def _first_told(saved: Saved) -> dict[str, Any]:
    if saved.engine is not None:
        from cyclesmith.fitter_settings import fitter_settings  # It loads the engines.

        return fitter_settings(saved.engine)
    gas = saved.content.get("told_gas")
    return {"gas": gas} if gas else {**saved.content.get("told", {})}


def _picture(path: Path) -> "Figure":
    from matplotlib.figure import Figure
    from matplotlib.image import imread

    height, width, _ = (pixels := imread(path)).shape
    figure = Figure(figsize=(width / DPI, height / DPI), dpi=DPI)
    axes = figure.add_axes((0, 0, 1, 1))
    axes.imshow(pixels)
    axes.axis("off")
    return figure


def _blocks(content: dict[str, Any]) -> list[Block]:
    """A table of the plain entries, then a section for each of the others."""
    kept = {key: x for key, x in content.items() if key not in _LEFT_OUT and x not in (None, [], {})}
    plain = [(key, _text(x)) for key, x in kept.items() if not _is_section(x)]
    blocks: list[Block] = [Table(("Name", "Value"), plain)] if plain else []
    for key, x in kept.items():
        if isinstance(x, dict) and _is_section(x):
            blocks += [Heading(key), *_blocks(x)]
        elif _is_section(x):
            names = [name for name in {name: None for row in x for name in row} if name not in _LEFT_OUT]
            rows = [[_text(row.get(name)) for name in names] for row in x]
            blocks += [Heading(key), Table(names, rows)] if names else []
    return blocks


def _is_section(entry: Any) -> bool:
    if isinstance(entry, list):
        return all(isinstance(each, dict) for each in entry)
    return isinstance(entry, dict) and "value" not in entry


def _text(entry: Any) -> str:
    match entry:
        case {"formula": formula, "value": value}:
            return " = ".join(dict.fromkeys(_text(part) for part in (value, formula) if part is not None))
        case {"value": value}:
            return _text(value)
        case dict():
            return ", ".join(f"{key} = {_text(value)}" for key, value in entry.items())
        case list():
            return "; ".join(map(_text, entry))
        case float():
            return f"{entry:.10g}"
    return "" if entry is None else str(entry)
