"""An engine: a substance between two reservoirs, and the moves that its piston may make."""

import inspect
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache, cached_property
from operator import index
from types import ModuleType
from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium import spaces
from sympy import Expr

from cycles.account.notation import as_text, rounded
from cycles.algebra.evaluation import evaluate
from cycles.algebra.symbols import T, V, symbol
from cycles.errors import InputError, shown
from cycles.inputs.expressions import parse_expression
from cycles.source import parameters_of, substance_source
from cycles.substances import Substance
from discovery import ENGINE_IDS, kernels
from discovery.engines import rules, strokes

FORMAT_VERSION = 1
NOISE_MARGIN = 6  # standard deviations of room for a noisy reading, which is clipped beyond
LEAST_HEAT = 1e-6  # of the energy scale: below it, rounding could pass for work
_FORMULAS = ("helmholtz", "excluded_volume")


class Move(NamedTuple):
    """The reservoir in contact ("T_c", "T_h" or none) and the sign of dV."""

    contact: str | None
    direction: int


MOVES = {
    "insulated-compression": Move(None, -1),
    "insulated-expansion": Move(None, 1),
    "hot-compression": Move("T_h", -1),
    "hot-expansion": Move("T_h", 1),
    "cold-compression": Move("T_c", -1),
    "cold-expansion": Move("T_c", 1),
    "heating": Move("T_h", 0),
    "cooling": Move("T_c", 0),
}


@dataclass(frozen=True)
class Engine:
    """Made, and checked, by `discovery.engine`. Everything is in SI.

    `values` are the numbers of the substance's symbols. `sizes` are the steps dV to choose from;
    with none, any step will do. A step's reward is W - heat_price Q_in, or -idle_cost if nothing
    changed; with `reward="efficiency"` it is the episode's W/Q_in so far. With a `Q_budget`
    it is the work so far, paid on each return to the start.
    """

    name: str
    substance: Substance = field(repr=False)
    values: tuple[tuple[str, float], ...]
    T_c: float = 300.0
    T_h: float = 500.0
    V_min: float = 2e-4
    V_max: float = 1e-3
    sizes: tuple[float, ...] = (5e-5,)
    K: float = 0.0
    moves: tuple[str, ...] = tuple(MOVES)
    Q_budget: float | None = None
    steps: int = 200
    reward: str = "work"
    heat_price: float | None = None
    idle_cost: float | None = None
    noise: float = 0.0

    @cached_property
    def span(self) -> float:
        return self.V_max - self.V_min

    @property
    def symbol_values(self) -> dict[str, float]:
        """The numbers that a cycle on this engine has for its symbols: the substance's, the limits and K."""
        return dict(self.values) | {
            name: getattr(self, name) for name in ("T_c", "T_h", "V_min", "V_max", "K")
        }

    @property
    def leak(self) -> float:
        """k = -ln(1 - K)/span, in 1/m^3."""
        return -math.log1p(-self.K) / self.span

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
    def start(self) -> rules.State:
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
    def numbers(self) -> np.ndarray:
        """Every setting, as the kernels read it."""
        # The Curzon-Ahlborn efficiency: a price at which good loops pay and poor ones do not.
        price = 1 - math.sqrt(self.T_c / self.T_h) if self.heat_price is None else self.heat_price
        idling = 0.01 * self.carnot_efficiency * self.energy_scale
        slots = {
            rules.COLD: self.T_c,
            rules.HOT: self.T_h,
            rules.SMALLEST: self.V_min,
            rules.LARGEST: self.V_max,
            rules.LATTICE: self.span / self.divisions if self.sizes else 0,
            rules.LEAK: self.leak,
            rules.LEAST_HEAT: LEAST_HEAT * self.energy_scale,
            rules.BUDGET: self.Q_budget or math.inf,
            rules.HEAT_PRICE: price,
            rules.IDLE_COST: idling if self.idle_cost is None else self.idle_cost,
            rules.PAYS_EFFICIENCY: self.reward == "efficiency",
        }
        for number, (contact, direction) in enumerate(MOVES[name] for name in self.moves):
            slots[rules.CONTACTS + number] = getattr(self, contact) if contact else 0
            slots[rules.DIRECTIONS + number] = direction
        own = [dict(self.values)[name.name] for name in parameters_of(self.substance)]
        return np.array([slots.get(slot, 0) for slot in range(rules.SUBSTANCE)] + own, float)

    @cached_property
    def source(self) -> str:
        """Plain Python that defines the step. It depends on the substance's formula alone."""
        generated = substance_source(self.substance, rules.SUBSTANCE)
        return "\n\n".join([generated, _text(strokes), _text(rules)])

    @property
    def kernels(self) -> ModuleType:
        """The functions of `strokes` and `rules`, compiled for this substance."""
        # They allocate nothing, and counting references to `numbers` would slow every call.
        return kernels.load(self.source, _nrt=False, forceinline=True)

    def load(self, source: str | ModuleType, **options: Any) -> ModuleType:
        """Compile more source, which may call this engine's kernels."""
        text = source if isinstance(source, str) else _text(source)
        return kernels.load(f"from {self.kernels.__name__} import *\n{text}", **options)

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
        gas = self.substance
        formulas = {key: as_text(rounded(getattr(gas, key), digits=17)) for key in _FORMULAS}
        return {setting.name: getattr(self, setting.name) for setting in fields(self)} | {
            "format_version": FORMAT_VERSION,
            "substance": {"name": gas.name, **formulas, "constants": dict(gas.constants)},
            "values": dict(self.values),
            "sizes": list(self.sizes),
            "moves": list(self.moves),
        }

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Engine":
        """The engine that `to_json` described."""
        settings = dict(saved)
        if settings.pop("format_version", None) != FORMAT_VERSION:
            raise InputError(f"This engine was not saved in format version {FORMAT_VERSION}.")
        gas = settings["substance"]
        formulas = {key: parse_expression(gas[key]) for key in _FORMULAS}
        settings["substance"] = Substance(gas["name"], **formulas, constants=tuple(gas["constants"].items()))
        settings["values"] = tuple(sorted(settings["values"].items()))
        settings |= {key: tuple(settings[key]) for key in ("sizes", "moves")}
        return cls(**settings)


@cache
def _text(module: ModuleType) -> str:
    return inspect.getsource(module)
