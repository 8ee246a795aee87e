import numpy as np
import pytest

from memory_nodes.models.on_torch import TorchNetwork
from memory_nodes.models.phrases import embed_phrases


@pytest.fixture
def embed(tiny_siglip, cache):
    """Embeds phrases with a new network, and also returns how many went through the text tower."""

    def embed(phrases, remember):
        network, runs = TorchNetwork("siglip", str(tiny_siglip), "cpu"), []
        network._towers.text.register_forward_hook(lambda tower, given, output: runs.extend(given[0]))
        return embed_phrases(network, "a {}", phrases, remember), len(runs)

    return embed


def test_a_new_word_costs_only_that_word(embed):
    first, runs = embed(["mug", "sofa", "mug"], remember=True)
    assert runs == 2
    second, runs = embed(["sofa", "widget", "mug"], remember=True)
    assert runs == 1
    np.testing.assert_array_equal(second[[2, 0]], first[:2])
    assert embed(["widget", "mug"], remember=False)[1] == 0


def test_the_phrase_of_a_question_is_never_written(embed, cache):
    embed(["my diary"], remember=False)
    assert not cache.exists()
    embed(["mug"], remember=True)
    assert embed(["my diary"], remember=False)[1] == 1


@pytest.mark.parametrize("kept", [0, 0.5])
def test_a_cut_off_cache_of_words_heals(embed, cache, kept):
    expected, _ = embed(["mug"], remember=True)
    [path] = cache.glob("*.npz")
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    np.testing.assert_array_equal(embed(["mug"], remember=True)[0], expected)
    assert embed(["mug"], remember=True)[1] == 0


def test_words_are_embedded_even_if_they_cannot_be_cached(embed, cache):
    cache.write_text("a file in the folder's place")
    assert embed(["mug"], remember=True)[0].shape == (1, 32)
