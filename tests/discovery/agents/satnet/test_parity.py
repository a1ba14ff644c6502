import pytest
import torch

from discovery.agents.satnet.parity import IS_INPUT, learn_parity


def run_link_by_link(layer, strings):
    carried = strings[:, 0]
    for bits in strings.T[1:]:
        carried = layer(torch.stack([carried, bits, 0 * bits], dim=1), IS_INPUT)[:, 2].round()
    return carried


@pytest.mark.parametrize("length", [20, 40])
def test_parity_is_learned_on_four_seeds_of_five(length):
    strings = torch.randint(2, (100, length), generator=torch.Generator().manual_seed(99)).float()
    learned = [learn_parity(length, seed) for seed in range(5)]
    layers = [layer for layer, errors in learned if errors[-1] == 0]
    assert len(layers) >= 4
    for layer in layers:
        assert torch.equal(run_link_by_link(layer, strings), strings.sum(dim=1) % 2)
