"""Weights that cannot be had give one error, and nothing else on the terminal."""

import shutil

import pytest
from safetensors.numpy import load_file, save_file

from memory_nodes.errors import ModelError
from memory_nodes.models.loading import load_detector, load_encoder
from memory_nodes.models.on_torch import TorchNetwork
from memory_nodes.models.weights import identity
from memory_nodes.settings import ModelSettings
from test.models.tiny import save_siglip


@pytest.fixture
def folder(tiny_siglip, tmp_path, cache):
    return shutil.copytree(tiny_siglip, tmp_path / "weights")


def load(weights):
    return load_encoder(ModelSettings(device="cpu", encoder_weights=str(weights)))


@pytest.mark.parametrize(
    "weights", ["", "/no/such/folder", "./missing", "two words", "a/b/c", "x" * 5000, "a\0", __file__]
)
def test_what_is_neither_folder_nor_hub_name(weights):
    with pytest.raises(ModelError, match="neither a folder nor a hub name"):
        load(weights)


@pytest.mark.parametrize(("lost", "message"), [("config.json", "no readable config"), ("model.safetensors", "pickles")])
def test_an_incomplete_folder(folder, lost, message):
    (folder / lost).unlink()
    with pytest.raises(ModelError, match=message):
        load(folder)


@pytest.mark.parametrize("detector", ["owlvit", "grounding-dino"])
def test_another_kind_of_model(folder, detector):
    with pytest.raises(ModelError, match=f"of type siglip. Give weights of type {detector}"):
        load_detector(ModelSettings(device="cpu", detector=detector, detector_weights=str(folder)), ["mug"])


@pytest.mark.slow
def test_cut_off_weights_leave_nothing_in_the_cache(folder, cache, capfd):
    tensors = folder / "model.safetensors"
    tensors.write_bytes(tensors.read_bytes()[:-1000])
    with pytest.raises(ModelError, match=r"cannot be loaded .* get them again"):
        load(folder)
    assert [path for path in cache.iterdir() if path.suffix != ".lock"] == []
    assert capfd.readouterr() == ("", "")


def test_a_missing_tensor_is_not_left_at_random(folder, capfd):
    tensors = load_file(folder / "model.safetensors")
    del tensors["logit_bias"]
    save_file(tensors, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(ModelError, match="logit_bias"):
        _ = TorchNetwork("siglip", str(folder), "cpu").facts
    assert capfd.readouterr() == ("", "")


def test_a_cache_that_cannot_be_written(folder, cache):
    cache.write_text("a file in the folder's place")
    with pytest.raises(ModelError, match="set SPATIAL_MEMORY_CACHE"):
        load(folder)


def test_a_folder_is_known_by_its_contents(tiny_siglip, folder, tmp_path):
    assert identity(str(folder)) == identity(str(tiny_siglip))
    assert identity(str(folder)) != identity(str(save_siglip(tmp_path / "other", seed=1)))
