import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.func import functional_call

from cycles.errors import InputError
from discovery.agents.satnet.layer import SATNet


def problem(n, m, auxiliary, seed=0, batch=3, **options):
    torch.manual_seed(seed)
    layer = SATNet(n, m, auxiliary, **{"damping": 0, "sweeps": 20_000, "tolerance": 1e-13} | options).double()
    is_input = torch.rand(batch, n) < 0.5
    is_input[:, :2], is_input[:, -1] = True, False
    return layer, 0.1 + 0.8 * torch.rand(batch, n, dtype=torch.double), is_input


@pytest.mark.parametrize(("n", "m", "auxiliary"), [(3, 1, 0), (4, 7, 1), (6, 5, 2), (3, 13, 1)])
def test_gradients_for_weights_and_inputs_match_finite_differences(n, m, auxiliary):
    layer, z, is_input = problem(n, m, auxiliary)

    def outputs(clauses, z):
        return functional_call(layer, {"clauses": clauses}, (z, is_input))

    assert torch.autograd.gradcheck(outputs, (layer.clauses, z.requires_grad_()), atol=1e-6, rtol=1e-4)


def test_outputs_match_a_general_minimiser_of_the_relaxation():
    layer, z, is_input = problem(6, 9, 0, batch=1)
    angles = torch.pi * torch.cat([torch.ones(1), z[0]])[:, None]
    known = torch.cat([-angles.cos(), angles.sin() * layer.directions[..., 0]], dim=1)
    is_known = torch.cat([torch.tensor([True]), is_input[0]])[:, None]
    guess = torch.randn_like(known).requires_grad_()
    search = torch.optim.LBFGS([guess], max_iter=500, tolerance_change=0, line_search_fn="strong_wolfe")

    def vectors():
        return known.where(is_known, guess / guess.norm(dim=1, keepdim=True))

    def cost():
        search.zero_grad()
        value = (layer.clauses.detach().T @ vectors()).square().sum()
        value.backward()
        return value

    search.step(cost)
    torch.testing.assert_close(
        layer(z, is_input)[0], (-vectors()[1:, 0]).acos() / torch.pi, atol=1e-5, rtol=0
    )


def test_written_clauses_propagate_a_truth_value():
    """(not a or b), (a or not b), (not b or not c), (b or c) say that b = a and c = not b."""
    layer = SATNet(3, 4)
    layer.clauses.data = torch.tensor([[-1.0, -1, 1, 0], [-1, 1, -1, 0], [-1, 0, -1, -1], [-1, 0, 1, 1]]).T
    inferred = layer(torch.tensor([[1.0, 0, 0], [0, 0, 0]]), torch.tensor([1, 0, 0]))
    torch.testing.assert_close(inferred, torch.tensor([[1.0, 1, 0], [0, 0, 1]]), atol=1e-3, rtol=0)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(3, 8), st.integers(1, 9), st.integers(0, 3), st.integers(0, 1000))
def test_a_problem_is_solved_the_same_alone_and_in_a_batch(n, m, auxiliary, seed):
    layer, z, is_input = problem(n, m, auxiliary, seed, batch=19, sweeps=40, tolerance=1e-3)
    together = layer(z, is_input)
    torch.testing.assert_close(together[7:8], layer(z[7:8], is_input[7]))
    assert torch.equal(together[is_input], z[is_input])
    assert ((together >= 0) & (together <= 1)).all()


@pytest.mark.parametrize("scale", [0.0, 1.0])
def test_certain_inputs_and_empty_clauses_give_finite_gradients(scale):
    layer, z, is_input = problem(5, 4, 1, sweeps=200)
    layer.clauses.data *= scale
    z = z.round().requires_grad_()
    layer(z, is_input).sum().backward()
    assert z.grad.isfinite().all()
    assert layer.clauses.grad.isfinite().all()


def test_damping_shortens_the_gradient():
    def gradient_length(damping):
        layer, z, is_input = problem(4, 7, 1, damping=damping)
        layer(z, is_input).sum().backward()
        return layer.clauses.grad.norm()

    assert gradient_length(10) < gradient_length(0.1) < gradient_length(0)


@pytest.mark.parametrize(
    ("z", "is_input", "cause"),
    [
        ([[0.5, 0.5]], [1, 0], "shape"),
        ([[0.5, 0.5, 0.5]], [1, 0], "shape"),
        ([[1.5, 0.5, 0.5]], [1, 0, 0], "between 0 and 1"),
        ([[float("nan"), 0.5, 0.5]], [1, 0, 0], "between 0 and 1"),
    ],
)
def test_bad_inputs_are_refused(z, is_input, cause):
    with pytest.raises(InputError, match=cause):
        SATNet(3, 4)(torch.tensor(z), torch.tensor(is_input))


@pytest.mark.parametrize("change", [{"n": 0}, {"m": 0}, {"auxiliary": -1}, {"damping": -0.1}])
def test_bad_settings_are_refused(change):
    with pytest.raises(InputError, match="at least"):
        SATNet(**{"n": 3, "m": 4} | change)
