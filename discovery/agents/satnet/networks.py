"""Q networks for the DQN agents. Each maps flat features to one value for each action."""

import math
from collections.abc import Callable
from functools import partial

import torch
from gymnasium.spaces import Box, Space, flatdim
from torch import Tensor, nn
from torch.nn.functional import pad

from cycles.errors import InputError
from discovery.agents.satnet.layer import SATNet

GIVEN, INFERRED, CLAUSES = 32, 16, 32
CONVOLUTIONS = 2


class GridNetwork(nn.Module):
    """For a grid with one action a cell. The cells share weights, so each teaches the others.

    Q = V + A - mean(A), where V values the whole grid and A is each cell's advantage.
    """

    def __init__(self, observations: Space, actions: int, width: int) -> None:
        super().__init__()
        self.shape = observations.shape if isinstance(observations, Box) else ()
        if len(self.shape) != 3 or math.prod(self.shape[:2]) != actions:
            raise InputError(
                "The network grid needs a box of (rows, columns, channels) and one action a cell: "
                "set network=mlp."
            )
        self.embed = nn.Linear(self.shape[2], width)
        self.convolutions = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(CONVOLUTIONS))
        self.summarise, self.compare = nn.Linear(width, width), nn.Linear(width, width)
        self.value, self.advantage = nn.Linear(width, 1), nn.Linear(width, 1)

    def forward(self, features: Tensor) -> Tensor:
        planes = self.embed(features.reshape(-1, *self.shape)).relu().permute(0, 3, 1, 2)
        for convolve in self.convolutions:
            planes = planes + convolve(planes).relu()
        cells = planes.permute(0, 2, 3, 1).flatten(1, 2)
        whole = self.summarise(cells.mean(dim=1)).relu()
        advantages = self.advantage((self.compare(cells) + whole[:, None]).relu())[..., 0]
        return self.value(whole) + advantages - advantages.mean(dim=1, keepdim=True)


class SatnetInference(nn.Module):
    """The probabilities of GIVEN variables, followed by those of INFERRED more."""

    def __init__(self) -> None:
        super().__init__()
        self.satnet = SATNet(GIVEN + INFERRED, CLAUSES, damping=0.1, sweeps=16, tolerance=0.02)

    def forward(self, given: Tensor) -> Tensor:
        return self.satnet(pad(given, (0, INFERRED)), torch.arange(GIVEN + INFERRED) < GIVEN)


class PlainInference(nn.Module):
    """The control for `SatnetInference`: two dense layers with as many weights as it has."""

    def __init__(self) -> None:
        super().__init__()
        hidden = round(((1 + GIVEN + INFERRED) * CLAUSES - INFERRED) / (GIVEN + 1 + INFERRED))
        self.dense = nn.Sequential(nn.Linear(GIVEN, hidden), nn.ReLU(), nn.Linear(hidden, INFERRED))

    def forward(self, given: Tensor) -> Tensor:
        return torch.cat([given, self.dense(given).sigmoid()], dim=1)


def inferring_network(inference: type[nn.Module], observations: Space, actions: int, width: int) -> nn.Module:
    """Dense layers squeeze the observation into probabilities, and others value what follows from them."""
    return nn.Sequential(
        nn.Linear(flatdim(observations), width),
        nn.ReLU(),
        nn.Linear(width, GIVEN),
        nn.LayerNorm(GIVEN),  # Without it every probability starts near 1/2, and says nothing.
        nn.Sigmoid(),
        inference(),
        nn.LayerNorm(GIVEN + INFERRED),
        nn.Linear(GIVEN + INFERRED, width),
        nn.ReLU(),
        nn.Linear(width, actions),
    )


NETWORKS: dict[str, Callable[[Space, int, int], nn.Module]] = {
    "grid": GridNetwork,
    "satnet": partial(inferring_network, SatnetInference),
    "satnet-control": partial(inferring_network, PlainInference),
}
