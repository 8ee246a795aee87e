"""Fits a few weights by gradient descent."""

from collections.abc import Callable

import torch
from torch import Tensor

from memory_nodes.geometry.arrays import Array


def descend(loss: Callable[[Tensor], Tensor], start: Array, spread: Array | float, steps: int) -> Array:
    """Minimises a negative log likelihood, under a normal prior round `start`.

    This is Adam, written out because torch.optim takes over a second to import.
    """
    with torch.enable_grad():
        prior, width = torch.from_numpy(start), torch.as_tensor(spread)
        weights, mean, square = prior.clone(), torch.zeros_like(prior), torch.zeros_like(prior)
        for step in range(1, steps + 1):
            weights.requires_grad_()
            (slope,) = torch.autograd.grad(loss(weights) + ((weights - prior) / width).square().sum() / 2, weights)
            mean, square = mean.lerp(slope, 0.3), square.lerp(slope.square(), 0.1)
            rate = 0.4 * width * (1 - step / (steps + 1))
            weights = weights.detach() - rate * mean / (1 - 0.7**step) / ((square / (1 - 0.9**step)).sqrt() + 0.1)
    return weights.numpy()
