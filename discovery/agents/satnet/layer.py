"""The SATNet layer of Wang, Donti, Wilder and Kolter (2019), for PyTorch."""

import math
from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn.functional import normalize, pad

from cycles.errors import InputError
from discovery.agents.satnet.mixing import mix, solve_adjoint


class SATNet(nn.Module):
    """Completes a partial assignment of n variables so as to satisfy m learned clauses.

    Each variable is relaxed to a unit vector v_i, and is true with probability
    z_i = arccos(-v_i . v_0)/pi, where v_0 stands for truth. The given variables fix their
    vectors. The others minimise |S'V|^2, in which column j of S is clause j.

    `damping` is added to the diagonal of the backward pass's linear system. At 0 the gradient
    is exact. Above it the gradient stays bounded where the minimum is nearly flat.
    """

    directions: Tensor

    def __init__(
        self,
        n: int,
        m: int,
        auxiliary: int = 0,
        *,
        damping: float = 0.01,
        sweeps: int = 40,
        tolerance: float = 1e-4,
    ) -> None:
        super().__init__()
        if min(n, m, sweeps) < 1 or not all(x >= 0 for x in (auxiliary, damping, tolerance)):
            raise InputError(
                "n, m and sweeps must be at least 1, and auxiliary, damping and tolerance at least 0."
            )
        self.n, self.auxiliary = n, auxiliary
        self.damping, self.sweeps, self.tolerance = damping, sweeps, tolerance
        count = 1 + n + auxiliary
        # Rows of about unit length give `damping` the same meaning for any n and m.
        self.clauses = nn.Parameter(torch.randn(count, m) / math.sqrt(m))
        # With more than sqrt(2 count) components, the relaxation has no false minima.
        across_truth = torch.randn(count, math.isqrt(2 * count), 1)
        self.register_buffer("directions", normalize(across_truth, dim=1))

    def forward(self, z: Tensor, is_input: Tensor) -> Tensor:
        """Probabilities (batch, n): those of z where `is_input`, and inferred ones elsewhere.

        `is_input` has the shape of z, or (n,) if it is the same for the whole batch.
        """
        self._check(z, is_input)
        is_input = is_input.bool().expand_as(z)
        free = self._all_variables(~is_input, truth=False, auxiliary=True)
        start = self._all_variables(z.where(is_input, 0.5), truth=1.0, auxiliary=0.5)
        coupling = (self.clauses @ self.clauses.T).fill_diagonal_(0)
        vectors = _Minimum.apply(coupling, self._vectors(start), free, self)
        return z.where(is_input, _probabilities(vectors[1 : 1 + self.n]).T)

    def _check(self, z: Tensor, is_input: Tensor) -> None:
        if z.shape[1:] != (self.n,) or is_input.shape not in (z.shape, (self.n,)):
            raise InputError(
                f"z must have the shape (batch, {self.n}) and is_input that or ({self.n},), "
                f"not {tuple(z.shape)} and {tuple(is_input.shape)}."
            )
        if (is_input.bool() & ~((z >= 0) & (z <= 1))).any():
            raise InputError("The inputs in z are probabilities, and must lie between 0 and 1.")

    def _all_variables(self, visible: Tensor, truth: float, auxiliary: float) -> Tensor:
        """(batch, n) -> (1 + n + auxiliary, batch)."""
        with_truth = pad(visible.T, (0, 0, 1, 0), value=truth)
        return pad(with_truth, (0, 0, 0, self.auxiliary), value=auxiliary).contiguous()

    def _vectors(self, z: Tensor) -> Tensor:
        """v_i = -cos(pi z_i) v_0 + sin(pi z_i) d_i, with v_0 the first axis and d_i across it."""
        angles = math.pi * z.to(self.clauses.dtype)[:, None]
        return torch.cat([-angles.cos(), angles.sin() * self.directions], dim=1)


def _probabilities(vectors: Tensor) -> Tensor:
    """arccos(-v . v_0)/pi, in a form that keeps its digits and its gradient near 0 and 1."""
    across = vectors[:, 1:].square().sum(dim=1) + torch.finfo(vectors.dtype).tiny
    return torch.atan2(across.sqrt(), -vectors[:, 0]) / math.pi


class _Minimum(torch.autograd.Function):
    """The vectors that minimise sum_ij C_ij v_i . v_j, differentiated at the fixed point.

    There |g_i| v_i = -g_i. With adjoints u that solve the linearised equation for the load
    dL/dv, dL/dC_ij = -u_i . v_j, and a fixed vector's dL/dv_j gains -sum_i C_ij u_i.
    """

    @staticmethod
    def forward(ctx: Any, coupling: Tensor, start: Tensor, free: Tensor, layer: SATNet) -> Tensor:
        vectors = start.clone(memory_format=torch.contiguous_format)
        mix(*_arrays(coupling, vectors, free), layer.sweeps, layer.tolerance)
        ctx.save_for_backward(coupling, vectors, free)
        ctx.layer = layer
        return vectors

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, loads: Tensor) -> tuple[Tensor, Tensor, None, None]:
        coupling, vectors, free = ctx.saved_tensors
        layer = ctx.layer
        stiffness = _pulls(coupling, vectors).square().sum(dim=1).sqrt() + layer.damping
        # Loads of unit size make the tolerance relative, whatever the scale of the loss.
        sizes = loads.abs().amax(dim=(0, 1)).clamp(min=torch.finfo(loads.dtype).tiny)
        system = _arrays(coupling, vectors, free, stiffness, loads / sizes)
        adjoints = sizes * torch.from_numpy(solve_adjoint(*system, layer.sweeps, layer.tolerance))
        by_coupling = -adjoints.flatten(1) @ vectors.flatten(1).T
        by_start = (loads - _pulls(coupling, adjoints)) * ~free[:, None]
        return by_coupling, by_start, None, None


def _pulls(coupling: Tensor, vectors: Tensor) -> Tensor:
    return torch.tensordot(coupling, vectors, dims=1)


def _arrays(*tensors: Tensor) -> list[Any]:
    return [tensor.detach().contiguous().numpy() for tensor in tensors]
