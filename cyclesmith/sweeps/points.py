"""One point of a sweep: the command is run, here or on a worker, and its totals are kept."""

import tempfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import cycles
from cycles.errors import InputError
from discovery.inputs import inputs_of

Row = dict[str, Any]


def row_at(command: str, subject: Any, inputs: Mapping[str, bytes], settings: Mapping[str, Any]) -> Row:
    """The totals, or an `error` that says why there are none.

    The user's file is run where it lies, beside any files that it needs. If a worker lacks it, or it was
    edited meanwhile, it is run from `inputs`.
    """
    with tempfile.TemporaryDirectory() as folder:
        for name, content in inputs.items() - inputs_of(subject).items():
            Path(folder, name).write_bytes(content)
            subject = f"{folder}/{name}{str(subject).rpartition(name)[2]}"
        try:
            row = COMMANDS[command](subject, **settings)
        except InputError as error:
            return {"error": str(error).replace(f"{folder}/", "")}
        except ImportError:  # It would be the same at every point.
            raise
        except Exception as error:  # Hours of other points are worth more than this one's traceback.
            return {"error": f"{type(error).__name__}: {error}"}
    if "cop_cooling" in row and row.get("goal") in (None, "cop_cooling"):  # A refrigerator has no efficiency.
        row.pop("efficiency", None)
    return row


def _derived(subject: Any, **settings: Any) -> Row:
    """Printing the formulas, as the JSON does, would take five times as long."""
    derived = cycles.derive(subject, **settings)
    totals = {name: float(x.value) for name, x in derived.totals_worked.items() if x.value is not None}
    if not totals:
        free = ", ".join(derived.cycle.free)
        raise InputError(f"Nothing has a value yet. Set or sweep what it needs of: {free}.")
    return totals | {"values": derived.cycle.known | derived.cycle.implied}


def _optimum(subject: Any, **settings: Any) -> Row:
    import discovery
    from discovery.shapes import shape_of

    best = discovery.optimum(subject, **settings)
    return _totals(best.to_json()) | {"goal": best.engine.goal.name, "cycle": shape_of(best.legs)}


def _discovered(subject: Any, seed: Any = 0, evaluations: Any = None, **settings: Any) -> Row:
    from cyclesmith.findings import discover
    from discovery.settings import typed

    budget = typed("evaluations", evaluations, int | None)
    found = discover(subject, seed=typed("seed", seed, int), evaluations=budget, **settings)
    if found.search.learned.interrupted:  # Ctrl-C ends the sweep, not just one point of it.
        raise KeyboardInterrupt
    content = found.search.to_json()
    del content["interrupted"]
    row = _totals(content) | {"found_by": content["found_by"], "valid": found.valid}
    if "optimum" not in content:
        return row | {"goal": "mean_reward"}
    goal = content["goal"]
    return row | {"optimum": content["optimum"][goal], "goal": goal, "cycle": content["shape"]}


def _totals(content: Mapping[str, Any]) -> Row:
    """The numbers and truth values at the top of a result's JSON."""
    return {name: x for name, x in content.items() if isinstance(x, int | float)}


COMMANDS: dict[str, Callable[..., Row]] = {"derive": _derived, "optimum": _optimum, "discover": _discovered}
