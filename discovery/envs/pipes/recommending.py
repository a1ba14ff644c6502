"""The settings with which agents learn the puzzle, unless the caller gives others."""

from typing import Any

from gymnasium.spaces import Box, Space, flatdim

# Observations grow with the board, so the replay memory is capped in numbers and not in steps.
MEMORY_NUMBERS = 60_000_000
SHARED = {"steps": 200_000, "environments": 256, "checks": 10, "check_episodes": 1000}
DEEP = SHARED | {
    "batch": 256,
    "gradient_steps": 3,
    "learning_rate": 5e-3,
    "discount": 0.85,
    "target_interval": 2000,
    "warm_up": 4000,
    "exploration_share": 0.1,
    "final_exploration": 0.1,
    # A greedy policy that errs once may turn the same tile for ever.
    "temperature": 0.1,
}


def recommendations(observations: Space) -> dict[str, Any]:
    """Entries for the environment's metadata."""
    dense = DEEP | {"memory": min(100_000, MEMORY_NUMBERS // flatdim(observations)), "width": 128}
    best = dense | {"network": "grid", "width": 32} if isinstance(observations, Box) else dense
    agents = {"q": SHARED, "double-q": SHARED, "dqn": best, "double-dqn": best, "satnet-dqn": dense}
    return {"finite_states": True, "agent_settings": agents}
