import pytest
import torch

from memory_nodes.errors import ModelError
from memory_nodes.models import devices


@pytest.mark.parametrize(
    ("driver", "usable", "wanted", "chosen"),
    [
        (True, True, "auto", "cuda"),
        (True, True, "cpu", "cpu"),
        (True, False, "auto", "cpu"),
        (False, True, "auto", "cpu"),
    ],
)
def test_a_gpu_is_taken_if_it_has_a_driver_and_torch_can_use_it(monkeypatch, tmp_path, driver, usable, wanted, chosen):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(devices, "_DRIVER_FILES", [tmp_path if driver else tmp_path / "missing"])
    monkeypatch.setattr(torch.cuda, "is_available", lambda: usable)
    assert devices.choose_device(wanted) == chosen


def test_asking_for_a_missing_gpu_is_an_error(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    with pytest.raises(ModelError, match="no NVIDIA GPU"):
        devices.choose_device("cuda")
