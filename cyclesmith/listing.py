"""The names that the commands take."""

from dataclasses import dataclass
from typing import Any

import gymnasium

from cycles.account import Account, Block, Heading, Result, Table
from cycles.catalogue import summaries
from cycles.substances import MODELS, summary_of
from discovery import ENGINE_IDS
from discovery.agents.registry import AGENTS
from discovery.engines import ENGINES

_OTHER_ENVIRONMENTS = {
    "cyclesmith/GridWorld-v0": "reach the goal and avoid the obstacle",
    "cyclesmith/Pipes-v0": "turn tiles until the water gets through",
    "cyclesmith/Water-v0": "steer a thermostat so that hydrogen and oxygen make water",
}


@dataclass(frozen=True, repr=False)
class Offerings(Result):
    """For each kind, its names, each with a line about it."""

    kinds: dict[str, dict[str, str]]

    def account(self) -> Account:
        blocks: list[Block] = []
        for kind, names in self.kinds.items():
            blocks += [Heading(kind.capitalize()), Table(("Name", "What it is"), list(names.items()))]
        return Account("cyclesmith", blocks)

    def to_json(self) -> dict[str, Any]:
        return self.kinds


def offerings() -> Offerings:
    """The names of the cycles, substances, engines, environments and agents, each with a line about it.

    >>> offerings().kinds["engines"]["stirling"]
    'no insulated moves'
    """
    about = {env_id: f"the {name} engine" for name, env_id in ENGINE_IDS.items()} | _OTHER_ENVIRONMENTS
    registered = [spec.id for spec in gymnasium.registry.values() if spec.namespace == "cyclesmith"]
    return Offerings(
        {
            "cycles": summaries(),
            "substances": {name: summary_of(name) for name in MODELS},
            "engines": {name: preset.summary for name, preset in ENGINES.items()},
            "environments": {env_id: about.get(env_id, "") for env_id in registered},
            "agents": {name: entry.summary for name, entry in AGENTS.items()},
        }
    )
