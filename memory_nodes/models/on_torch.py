"""Runs a two-tower network with torch, which is how it runs on a GPU."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from tokenizers import Tokenizer

from memory_nodes.geometry.arrays import Array
from memory_nodes.models.interfaces import Facts, Family, Shape, Tower
from memory_nodes.models.weights import cache_key, find_weights, reading

if TYPE_CHECKING:
    from memory_nodes.models.towers import Towers

_AT_ONCE = 32


class TorchNetwork:
    """A `Network`. A tower moves to the device when it is first used."""

    def __init__(self, family: Family, weights: str, device: str) -> None:
        self._folder = find_weights(family, weights)
        self._family, self._device = family, device
        self.key = cache_key(family, weights, "torch")

    @cached_property
    def _towers(self) -> "Towers":
        with reading(self._folder):
            from memory_nodes.models.towers import load_towers

            return load_towers(self._family, self._folder)

    @property
    def facts(self) -> Facts:
        """Sizes and constants."""
        return self._towers.facts

    @property
    def tokenizer(self) -> Tokenizer:
        """Pads and cuts to the text tower's length."""
        return self._towers.tokenizer

    def run(self, tower: Tower, items: Sequence[Array]) -> list[list[Array]]:
        """The outputs of a tower for each item."""
        if not items:
            return []
        import torch

        from memory_nodes.models.precision import finite, inference

        module, outputs = getattr(self._towers, tower).to(self._device), list[list[Array]]()
        with inference(self._device):
            for batch in torch.from_numpy(np.stack(items)).split(_AT_ONCE):
                outputs += map(list, zip(*map(finite, module(batch.to(self._device))), strict=True))
        return outputs

    def expect(self, tower: Tower, shape: Shape) -> None:
        """Nothing has to be compiled."""

    def release(self, tower: Tower) -> None:
        """Takes a tower off the device."""
        getattr(self._towers, tower).cpu()
