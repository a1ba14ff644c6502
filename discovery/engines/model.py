"""An engine: a substance between two reservoirs, and the moves that its piston may make."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from operator import index
from typing import Any, ClassVar, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from sympy import Expr

from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import T, V, spelled_out, symbol
from cycles.errors import InputError, shown
from cycles.inputs.dimensions import ENERGY, KELVIN, PURE, VOLUME
from cycles.inputs.expressions import parse_expression
from cycles.inputs.parameters import Parameter
from cycles.processes import Path, Stroke
from cycles.processes.custom import Leaking
from cycles.processes.paths import Adiabatic
from cycles.source import Source, laws_source
from cycles.substances import Substance
from discovery import ENGINE_IDS
from discovery.engines import own_laws
from discovery.engines.goals import COOLING, EFFICIENCY, GOALS, Goal
from discovery.engines.lattice import Lattice, fitted_lattice, refrigerator_margin
from discovery.engines.moves import CONTACT, INSULATED, MOVES, Move, OwnMove, move_called
from discovery.engines.own_laws import LAWS, SPEED_OF_PISTON, TIMING, path_without_numbers, without_numbers
from discovery.engines.saving import exact_text, substance_from, substance_json

FORMAT_VERSION = 1
MAX_MOVES = 40
ROUNDING = 1e-10  # of an adiabat's steepness
NOISE_MARGIN = 6  # standard deviations of room for a noisy reading, which is clipped beyond


def setting(default: float | None, declared: Parameter) -> Any:
    """A field of `Engine` that users set by its name, as a number in SI or as text with a unit."""
    return field(default=default, metadata={"declared": declared})


@dataclass(frozen=True)
class Engine:
    """Made, and checked, by `discovery.engine`. Everything is in SI.

    `values` are the numbers of the substance's symbols. `sizes` are the steps dV to choose from;
    with none, any step will do. A step's reward is W - heat_price Q_in, or -idle_cost if nothing
    changed; with `reward="efficiency"` it is the episode's W/Q_in so far. With a `Q_budget`
    it is the work so far, paid on each return to the start. Another `goal` has its own gain, cost and
    `price`. `laws` are the expressions that were given, and `law_values` the numbers of their symbols.

    >>> import discovery
    >>> discovery.engine("otto").carnot_efficiency
    0.8
    """

    adiabat: ClassVar[Path] = Adiabatic()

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
    goal: Goal = EFFICIENCY
    price: float | None = setting(None, Parameter(None, at_least=0))
    laws: tuple[tuple[str, Expr], ...] = ()
    law_values: tuple[tuple[str, float], ...] = ()
    own_moves: tuple[tuple[str, OwnMove], ...] = ()

    def __hash__(self) -> int:
        """Of plain numbers only: it is quick, since `compiled` looks an engine up for every stroke."""
        return hash(
            (self.T_c, self.T_h, self.V_min, self.V_max, self.sizes, self.K, self.values, self.law_values)
        )

    @classmethod
    def declared(cls) -> dict[str, Parameter]:
        """The dimension and bounds of each setting that is one number."""
        return {each.name: each.metadata["declared"] for each in fields(cls) if each.metadata}

    @cached_property
    def span(self) -> float:
        return self.V_max - self.V_min

    @property
    def symbol_values(self) -> dict[str, float]:
        """The numbers of the substance's and the laws' symbols, of the limits and of K."""
        return dict(self.values + self.law_values) | {
            name: getattr(self, name) for name in ("T_c", "T_h", "V_min", "V_max", "K")
        }

    def value_of(self, expression: Expr) -> float:
        """The number for an expression in the names of `symbol_values`."""
        return float(spelled_out(expression).xreplace(self._by_symbol))

    @cached_property
    def _by_symbol(self) -> dict[Expr, float]:
        return {symbol(name): value for name, value in self.symbol_values.items()}

    @cached_property
    def excluded_volume(self) -> float:
        """The substance's, such as n b, in m^3."""
        return self.value_of(self.substance.excluded_volume)

    @property
    def divisions(self) -> int:
        """How many of the smallest step make up the span; 0 where any step will do."""
        return round(self.span / min(self.sizes)) if self.sizes else 0

    @property
    def carnot_efficiency(self) -> float:
        return 1 - self.T_c / self.T_h

    @property
    def carnot_bound(self) -> float:
        """The best score that the second law allows. It puts no limit on power."""
        bounds = {EFFICIENCY: self.carnot_efficiency, COOLING: self.T_c / (self.T_h - self.T_c)}
        return bounds.get(self.goal, math.inf)

    def has(self, *laws: str) -> bool:
        """Whether any of these laws was given."""
        return any(name in laws for name, _ in self.laws)

    @cached_property
    def is_timed(self) -> bool:
        """Whether strokes take time. Such an engine moves on its `lattice`."""
        return self.has(*TIMING)

    @property
    def middle(self) -> tuple[float, float]:
        """The geometric means of the limits of T and of V."""
        return math.sqrt(self.T_c * self.T_h), math.sqrt(self.V_min * self.V_max)

    @cached_property
    def lattice(self) -> Lattice:
        """A timed engine's states, fitted to the adiabat through the middle of its range."""
        exponent, floor = self.at(self._steepness, *self.middle), self.excluded_volume
        ratios = self.T_h / self.T_c, (self.V_max - floor) / (self.V_min - floor)
        return fitted_lattice(*ratios, float(exponent), self.divisions, self._T_margin)

    @cached_property
    def _steepness(self) -> Expr:
        """-d ln T / d ln(free volume) on an adiabat."""
        gas = self.substance
        return (V - gas.excluded_volume) * gas.pressure.diff(T) / gas.heat_capacity

    def off_diagonal(self, temperatures: Any, volumes: Any) -> np.ndarray:
        """How much steeper an insulated compression is than the lattice's diagonal; 0 if only by rounding."""
        gas = self.substance
        insulated = self._steepness - (V - gas.excluded_volume) * self.leak / (T * gas.heat_capacity)
        excess = self.at(insulated, temperatures, volumes) - self.at(self._steepness, *self.middle)
        return np.where(abs(excess) > ROUNDING, excess, 0.0)

    @cached_property
    def T_range(self) -> tuple[float, float]:
        """The lowest and highest temperature. A timed refrigerator must go beyond its reservoirs'."""
        return self.T_c / math.exp(self._T_margin), self.T_h * math.exp(self._T_margin)

    @cached_property
    def _T_margin(self) -> float:
        if not (self.is_timed and self.goal == COOLING):
            return 0.0
        return refrigerator_margin(self.T_c, self.T_h, self.law_at, np.geomspace(self.V_min, self.V_max, 5))

    @cached_property
    def budgeted(self) -> bool:
        return self.Q_budget is not None

    @cached_property
    def energy_scale(self) -> float:
        """The largest C_v T that the gas can have, in J. A real fluid's C_v is its mean over the range."""
        if self.substance.is_tabulated:
            heats = np.ptp(self.everywhere(self.substance.energy), axis=0)
            return float(heats.max()) / self.carnot_efficiency
        return float(self.everywhere(self.substance.heat_capacity * T).max())

    @property
    def start(self) -> tuple[float, float, float, float]:
        """T, V, heat taken in and work so far, as an episode begins."""
        return self.T_c, self.V_max, 0.0, 0.0

    @cached_property
    def grid(self) -> Sequence[np.ndarray]:
        """Temperatures and volumes that cover the engine's range, a row for each isotherm."""
        volumes, temperatures = np.geomspace(self.V_min, self.V_max, 65), np.linspace(*self.T_range, 5)
        return np.meshgrid(temperatures, volumes, indexing="ij")

    def everywhere(self, expression: Expr) -> np.ndarray:
        """A property of the substance on the grid."""
        return self.at(expression, *self.grid)

    def at(self, expression: Expr, temperatures: Any, volumes: Any, speeds: Any = 0.0) -> np.ndarray:
        """An expression in T, V and the piston's speed, for arrays of them."""
        states = {SPEED_OF_PISTON: speeds} | self._by_symbol | {T: temperatures, V: volumes}
        with np.errstate(all="ignore"):
            return evaluate(expression, states) + np.zeros(np.broadcast(temperatures, volumes, speeds).shape)

    def law(self, name: str) -> Expr:
        """One of `LAWS` in T, V and `speed`, or the number that holds without it."""
        return self._laws_in_state[name]

    @cached_property
    def _laws_in_state(self) -> dict[str, Expr]:
        laws = {name: law.absent for name, law in LAWS.items()} | dict(self.laws)
        return {name: own_laws.in_state(law, self.substance) for name, law in laws.items()}

    def law_at(self, name: str, *states: Any) -> np.ndarray:
        """The law of this name, for arrays of T, V and perhaps speed."""
        return self.at(self.law(name), *states)

    @cached_property
    def insulated(self) -> Path:
        """The path of an insulated stroke. With no loss it is the adiabat."""
        if self.has("loss"):
            return Leaking(self.law("loss"))
        return INSULATED if self.K else self.adiabat

    @cached_property
    def leak(self) -> Expr:
        """The heat that an insulated stroke loses for each m^3, as a function of T and V."""
        gas, stroke = self.substance, Stroke.anywhere(self.substance, 1)
        gap = self.adiabat.slope(stroke) - self.insulated.slope(stroke)
        return gas.heat_capacity * gap

    @cached_property
    def definitions(self) -> tuple[Move, ...]:
        """What each of `moves` is, at these settings."""
        moves = (move_called(name, dict(self.own_moves)) for name in self.moves)
        return tuple(move._replace(path=self.insulated) if move.path == INSULATED else move for move in moves)

    @cached_property
    def V_step(self) -> float:
        """The even step in ln V of an engine with a path of its own, and otherwise 0.

        On even steps in V, a loop of isobars and adiabats would close only by chance.
        """
        has_own = not self.is_timed and any(name not in MOVES for name in self.moves)
        return math.log(self.V_max / self.V_min) / self.divisions if has_own and self.sizes else 0.0

    @cached_property
    def paths(self) -> tuple[Path, ...]:
        """CONTACT, and the paths of the usual moves and of this engine's: the usual need no new code."""
        usual = [CONTACT, *(move.path for move in MOVES.values()), self.adiabat, self.insulated]
        own = [] if self.is_timed else [move.path for move in self.definitions]
        return tuple(dict.fromkeys(cast(list[Path], usual + own)))

    @cached_property
    def _generated(self) -> tuple[Source, dict[str, float]]:
        """The source, and the numbers that were taken out of its formulas."""
        found: dict[str, float] = {}
        paths = [path if path == INSULATED else path_without_numbers(path, found) for path in self.paths]
        laws = {name: without_numbers(self.law(name), found) for name in (*TIMING, "bypass") if self.is_timed}
        more = own_laws.timed_functions(self.substance, laws) if laws else ()
        return laws_source(self.substance, tuple(paths), more), found

    @property
    def constants(self) -> dict[str, float]:
        """The number for each field that `source` reads."""
        source, taken_out = self._generated
        return {
            name: taken_out[x.name] if x.name in taken_out else self.value_of(x)
            for name, x in source.constants.items()
        }

    @property
    def source(self) -> str:
        """The substance's properties and each path's laws as plain Python. No setting's value is in it."""
        return self._generated[0].text

    @property
    def labels(self) -> tuple[str, str]:
        """The substance's coordinate and its force, each with its unit, for a table or an axis."""
        own = self.substance.coordinate

        def label(name: str, role: str) -> str:
            unit = own.state[role].unit.replace("^3", "³")
            return f"{name} ({unit})" if unit else name

        return label(own.symbol, "V"), label(own.force, "P")

    @property
    def env_id(self) -> str:
        """The id to make this engine under, with `engine=self`."""
        return ENGINE_IDS.get(self.name, ENGINE_IDS["carnot"])

    def make(self, **options: Any) -> gymnasium.Env:
        """This engine as a Gymnasium environment. `options` are as for `gymnasium.make`."""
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
        low = [self.T_range[0] * (1 - margin), self.V_min * (1 - margin)]
        high = [self.T_range[1] * (1 + margin), self.V_max * (1 + margin)]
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
            "substance": substance_json(self.substance),
            "values": dict(self.values),
            "sizes": list(self.sizes),
            "moves": list(self.moves),
            "goal": self.goal.name,
            "laws": {name: exact_text(law) for name, law in self.laws},
            "law_values": dict(self.law_values),
            "own_moves": {name: dict(entries) for name, entries in self.own_moves},
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Engine":
        """The engine that `to_json` described. A setting that is newer than the file has its default."""
        settings = dict(saved)
        if settings.pop("format_version", None) != FORMAT_VERSION:
            raise InputError(f"This engine was not saved in format version {FORMAT_VERSION}.")
        settings["substance"] = substance_from(settings["substance"])
        settings["goal"] = GOALS[settings.get("goal", EFFICIENCY.name)]
        readers: dict[str, Any] = {
            "values": float,
            "law_values": float,
            "laws": parse_expression,
            "own_moves": _pairs,
        }
        for key, read in readers.items():
            settings[key] = _pairs({name: read(each) for name, each in settings.get(key, {}).items()})
        settings |= {key: tuple(settings[key]) for key in ("sizes", "moves")}
        return cls(**settings)


def _pairs(table: Mapping[str, Any]) -> tuple[tuple[str, Any], ...]:
    return tuple(sorted(table.items()))
