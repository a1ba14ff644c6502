"""Chained parity: can a SATNet layer learn XOR when it is told only the end of a long chain?

One layer is folded over a string of bits, with its output rounded between links. No link is
supervised, and a chain with any wrong link is right half the time.
"""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy, normalize

from discovery.agents.satnet.layer import SATNet

TRAINING_STRINGS, TEST_STRINGS, BATCH = 9000, 1000, 100
BIT_PAIRS = torch.tensor([[0.0, 0, 0], [0, 1, 0], [1, 0, 0], [1, 1, 0]])
IS_INPUT = torch.tensor([True, True, False])


def learn_parity(
    length: int, seed: int, epochs: int = 10, rescale: bool = True
) -> tuple[SATNet, list[float]]:
    """The trained layer, and its share of wrong test strings after each epoch.

    Training stops after the first epoch that leaves no training string wrong. Until the chain is
    right its inputs look like noise, and the optimiser may shrink a variable's weights to nothing,
    which is a dead end. `rescale` prevents that: after each step, their length is set back to 1.
    """
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        layer = SATNet(n=3, m=4, auxiliary=4, damping=0.1)
        training, test = torch.randint(2, (TRAINING_STRINGS + TEST_STRINGS, length)).split(TRAINING_STRINGS)
    optimiser = torch.optim.Adam(layer.parameters(), lr=0.1)
    errors = []
    for _ in range(epochs):
        for strings in training.split(BATCH):
            optimiser.zero_grad()
            binary_cross_entropy(chain(layer, strings), _parity(strings)).backward()
            optimiser.step()
            if rescale:
                layer.clauses.data = normalize(layer.clauses.data, dim=1)
        errors.append(_error(layer, test))
        if _error(layer, training) == 0:
            break
    return layer, errors


def chain(layer: SATNet, strings: Tensor) -> Tensor:
    """The last link's output for each string. A link sees one of four pairs, so each is solved once."""
    outputs = layer(BIT_PAIRS, IS_INPUT)[:, 2]
    rounded, bits = outputs.detach().round().long().numpy(), strings.numpy().T
    pairs = 2 * bits[0] + bits[1]
    for bit in bits[2:]:
        pairs = 2 * rounded[pairs] + bit
    return outputs[pairs]


def _parity(strings: Tensor) -> Tensor:
    return (strings.sum(dim=1) % 2).float()


def _error(layer: SATNet, strings: Tensor) -> float:
    return (chain(layer, strings).round() != _parity(strings)).float().mean().item()
