"""An engine: a substance between two reservoirs, and the moves that its piston may make."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from operator import index
from typing import Any, ClassVar, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from sympy import Expr

from cycles.account.notation import as_text, rounded
from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import Abbreviation, T, V, symbol
from cycles.errors import InputError, shown
from cycles.inputs.dimensions import ENERGY, KELVIN, PURE, VOLUME
from cycles.inputs.expressions import parse_expression
from cycles.inputs.parameters import Parameter
from cycles.processes import Path
from cycles.source import Source, laws_source
from cycles.substances import Substance
from discovery import ENGINE_IDS
from discovery.engines.goals import EFFICIENCY, Goal
from discovery.engines.moves import CONTACT, INSULATED, MOVES

FORMAT_VERSION = 1
MAX_MOVES = 32
NOISE_MARGIN = 6  # standard deviations of room for a noisy reading, which is clipped beyond
_FORMULAS = ("helmholtz", "excluded_volume")


def setting(default: float | None, declared: Parameter) -> Any:
    """A field of `Engine` that users set by its name, as a number in SI or as text with a unit."""
    return field(default=default, metadata={"declared": declared})


@dataclass(frozen=True)
class Engine:
    """Made, and checked, by `discovery.engine`. Everything is in SI.

    `values` are the numbers of the substance's symbols. `sizes` are the steps dV to choose from;
    with none, any step will do. A step's reward is W - heat_price Q_in, or -idle_cost if nothing
    changed; with `reward="efficiency"` it is the episode's W/Q_in so far. With a `Q_budget`
    it is the work so far, paid on each return to the start.

    >>> import discovery
    >>> discovery.engine("otto").carnot_efficiency
    0.8
    """

    goal: ClassVar[Goal] = EFFICIENCY

    name: str
    substance: Substance = field(repr=False)
    values: tuple[tuple[str, float], ...]
    T_c: float = setting(300.0, Parameter(KELVIN, above=0))
    T_h: float = setting(500.0, Parameter(KELVIN, above=0))
    V_min: float = setting(2e-4, Parameter(VOLUME, above=0))
    V_max: float = setting(1e-3, Parameter(VOLUME, above=0))
    sizes: tuple[float, ...] = (5e-5,)
    K: float = setting(0.0, INSULATED.declared()["K"])
    moves: tuple[str, ...] = tuple(MOVES)
    Q_budget: float | None = setting(None, Parameter(ENERGY, above=0))
    steps: int = setting(200, Parameter(PURE, at_least=1, at_most=100_000))
    reward: str = "work"
    heat_price: float | None = setting(None, Parameter(PURE, at_least=0, at_most=1))
    idle_cost: float | None = setting(None, Parameter(ENERGY, at_least=0))
    noise: float = setting(0.0, Parameter(PURE, at_least=0, at_most=0.1))

    @classmethod
    def declared(cls) -> dict[str, Parameter]:
        """The dimension and bounds of each setting that is one number."""
        return {each.name: each.metadata["declared"] for each in fields(cls) if each.metadata}

    @cached_property
    def span(self) -> float:
        return self.V_max - self.V_min

    @property
    def symbol_values(self) -> dict[str, float]:
        """The numbers that a cycle on this engine has for its symbols: the substance's, the limits and K."""
        return dict(self.values) | {
            name: getattr(self, name) for name in ("T_c", "T_h", "V_min", "V_max", "K")
        }

    def value_of(self, expression: Expr) -> float:
        """The number for an expression in the names of `symbol_values`."""
        meant = expression.meaning if isinstance(expression, Abbreviation) else expression
        return float(meant.xreplace({symbol(name): value for name, value in self.symbol_values.items()}))

    @property
    def divisions(self) -> int:
        """How many of the smallest step make up the span; 0 where any step will do."""
        return round(self.span / min(self.sizes)) if self.sizes else 0

    @property
    def carnot_efficiency(self) -> float:
        return 1 - self.T_c / self.T_h

    @cached_property
    def budgeted(self) -> bool:
        return self.Q_budget is not None

    @cached_property
    def energy_scale(self) -> float:
        """The largest C_v T that the gas can have, in J."""
        return float(self.everywhere(self.substance.heat_capacity * T).max())

    @property
    def start(self) -> tuple[float, float, float, float]:
        """T, V, heat taken in and work so far, as an episode begins."""
        return self.T_c, self.V_max, 0.0, 0.0

    @cached_property
    def grid(self) -> Sequence[np.ndarray]:
        """Temperatures and volumes that cover the engine's range, a row for each isotherm."""
        volumes, temperatures = np.geomspace(self.V_min, self.V_max, 65), np.linspace(self.T_c, self.T_h, 5)
        return np.meshgrid(temperatures, volumes, indexing="ij")

    def everywhere(self, expression: Expr) -> np.ndarray:
        """A property of the substance on the grid."""
        numbers = {symbol(name): value for name, value in self.values}
        with np.errstate(all="ignore"):
            return evaluate(expression, numbers | dict(zip((T, V), self.grid, strict=True)))

    @cached_property
    def paths(self) -> tuple[Path, ...]:
        """CONTACT, and every path that any move can follow, so that a choice of moves compiles nothing."""
        named = [CONTACT, *(move.path for move in MOVES.values())]
        limits = [cast(Path, limit[1]) for path in named if (limit := path.singularity())]
        return tuple(dict.fromkeys(named + limits))

    @cached_property
    def move_paths(self) -> tuple[Path, ...]:
        """The path of each of `moves` at these settings. With K = 0, an insulated move's is the adiabat."""
        limits = {path: path.singularity() for path in self.paths}
        simpler = {path: cast(Path, x[1]) for path, x in limits.items() if x and self.value_of(x[0]) == 0}
        return tuple(simpler.get(MOVES[name].path, MOVES[name].path) for name in self.moves)

    @property
    def laws(self) -> Source:
        return laws_source(self.substance, self.paths)

    @property
    def source(self) -> str:
        """The substance's properties and each path's laws as plain Python. No setting's value is in it."""
        return self.laws.text

    @property
    def env_id(self) -> str:
        """The id to make this engine under, with `engine=self`."""
        return ENGINE_IDS.get(self.name, ENGINE_IDS["carnot"])

    def make(self, **options: Any) -> gymnasium.Env:
        return gymnasium.make(self.env_id, engine=self, **options)

    @property
    def action_space(self) -> spaces.Space:
        """A move; a move and the number of a size; or a move and a size in m^3."""
        if len(self.sizes) > 1:
            return spaces.MultiDiscrete([len(self.moves), len(self.sizes)])
        moves = spaces.Discrete(len(self.moves))
        return moves if self.sizes else spaces.Tuple((moves, spaces.Box(0, self.span, (1,), np.float64)))

    def decode(self, action: Any) -> tuple[int, float]:
        """An action as the number of its move and its size in m^3."""
        try:
            if len(self.sizes) == 1:
                move, size = action, self.sizes[0]
            elif self.sizes:
                move, choice = action
                size = self.sizes[choice] if choice >= 0 else math.nan
            else:
                move, size = action
                size = np.asarray(size, float).item()
            if 0 <= (move := index(move)) < len(self.moves) and 0 <= size <= self.longest_stroke:
                return move, size
        except (TypeError, ValueError, IndexError):
            pass
        raise InputError(f"The action {shown(action)} is outside the action space, {self.action_space}.")

    @cached_property
    def longest_stroke(self) -> float:
        """The span, with room for its rounding to single precision."""
        return self.span * (1 + 1e-6)

    @property
    def observation_space(self) -> spaces.Box:
        """T and V; with a budget, also the heat that is left and the work not yet paid."""
        margin = NOISE_MARGIN * self.noise
        low = [self.T_c * (1 - margin), self.V_min * (1 - margin)]
        high = [self.T_h * (1 + margin), self.V_max * (1 + margin)]
        if self.Q_budget is not None:
            # All heat leaves at T_h or below, and takes away entropy that was there or came in.
            entropy = np.ptp(self.everywhere(self.substance.entropy)) + self.Q_budget / self.T_c
            stored = np.ptp(self.everywhere(self.substance.energy))
            low += [0, self.Q_budget - self.T_h * entropy - stored]
            high += [self.Q_budget, self.Q_budget + stored]
        return spaces.Box(np.array(low), np.array(high), dtype=np.float64)

    def to_json(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)} | {
            "format_version": FORMAT_VERSION,
            "substance": _substance_json(self.substance),
            "values": dict(self.values),
            "sizes": list(self.sizes),
            "moves": list(self.moves),
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Engine":
        """The engine that `to_json` described. A setting that is newer than the file has its default."""
        settings = dict(saved)
        if settings.pop("format_version", None) != FORMAT_VERSION:
            raise InputError(f"This engine was not saved in format version {FORMAT_VERSION}.")
        settings["substance"] = _substance_from(settings["substance"])
        settings["values"] = tuple(sorted(settings["values"].items()))
        settings |= {key: tuple(settings[key]) for key in ("sizes", "moves")}
        return cls(**settings)


def _substance_json(gas: Substance) -> dict[str, Any]:
    entries = {
        role: asdict(declared) | {"entry": _text(entry), "dimension": _text(declared.dimension)}
        for role, (entry, declared) in gas.entries
    }
    formulas = {key: _text(getattr(gas, key)) for key in _FORMULAS}
    return {"name": gas.name, **formulas, "constants": dict(gas.constants), "entries": entries}


def _substance_from(saved: Mapping[str, Any]) -> Substance:
    entries = []
    for role, stored in saved.get("entries", {}).items():
        bounds = dict(stored)
        entry, dimension = (parse_expression(bounds.pop(key)) for key in ("entry", "dimension"))
        entries.append((role, (entry, Parameter(dimension, **bounds))))
    helmholtz, excluded_volume = (parse_expression(saved[key]) for key in _FORMULAS)
    return Substance(
        saved["name"], helmholtz, excluded_volume, tuple(saved["constants"].items()), tuple(entries)
    )


def _text(expression: Expr) -> str:
    return as_text(rounded(expression, digits=17))
