import numpy as np
import pytest

from discovery.agents.genetic.network import Network


@pytest.mark.parametrize("network", [Network(2, 1024, 8, 2.5, 1.0), Network(3, 12, 1, 1.0, 32.0)])
def test_the_kernel_agrees_with_numpy(network):
    random = np.random.default_rng(0)
    weights = random.standard_normal((3, network.size)).astype(np.float32)
    features = random.uniform(-3, 3, (30, network.inputs)).astype(np.float32)
    owners = np.arange(30) % 3
    for owner, x, y in zip(owners, features, network.run(weights, owners, features), strict=True):
        rows = weights[owner, : -network.outputs].reshape(-1, network.hidden).astype(float)
        activity = np.tanh(network.gain * (rows[0] + x @ rows[1 : 1 + network.inputs]))
        expected = rows[1 + network.inputs :] @ activity + weights[owner, -network.outputs :]
        assert y / network.output_gain == pytest.approx(expected / np.sqrt(network.hidden), abs=2e-4)


def test_rows_start_on_cache_lines():
    rows = Network(2, 1024, 8, 1.0, 1.0).blank(3)
    assert [row.ctypes.data % 64 for row in rows] == [0, 0, 0]
