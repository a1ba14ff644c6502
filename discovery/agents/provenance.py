"""Whether the settings that a checkpoint or a policy was saved with are the present ones."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from cycles.errors import shown

if TYPE_CHECKING:
    from discovery.engines import Engine


def first_change(then: Mapping[str, Any], now: Mapping[str, Any], defaults: Mapping[str, Any]) -> str | None:
    """The first setting that differs, in words, or None. One that `then` lacks is taken from `defaults`."""
    then, now = ({name: defaults.get(name) for name in now} | dict(then)), dict(now)
    then, now = (_comparable(each) for each in json.loads(json.dumps([then, now], default=repr)))
    for name in now | then:
        if then.get(name) != now.get(name):
            return f"{name} was {shown(then.get(name))}, and is now {shown(now.get(name))}"
    return None


def plain_settings(engine: "Engine") -> dict[str, Any]:
    """The settings of an engine on which nothing was set."""
    return type(engine)(engine.name, engine.substance, engine.values).to_json()


def _comparable(settings: dict[str, Any]) -> dict[str, Any]:
    """A substance is its formula: its name may change between releases."""
    substance = settings.get("substance")
    if isinstance(substance, dict) and "helmholtz" in substance:
        return settings | {"substance": substance["helmholtz"]}
    return settings
