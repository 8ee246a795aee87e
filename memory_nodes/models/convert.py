"""Converts a two-tower network for OpenVINO. A child process, run as `python -m ... FAMILY WEIGHTS` in the target."""

import json
import re
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import torch

from memory_nodes.errors import ModelError
from memory_nodes.models.calibration import dead_leaves
from memory_nodes.models.interfaces import Family
from memory_nodes.models.telemetry import import_openvino
from memory_nodes.models.towers import load_towers
from memory_nodes.models.weights import reading

_CALIBRATION_PICTURES = 24


def convert(family: Family, source: Path, target: Path) -> None:
    """Writes both towers, the tokenizer and the facts into the folder `target`."""
    openvino = import_openvino()
    import nncf

    with reading(source):
        towers = load_towers(family, source)
    side = towers.facts.side_px
    image = _exported(towers.image, torch.zeros(1, side, side, 3, dtype=torch.uint8), (1, 2) * (family == "owlvit"))
    openvino.save_model(
        _quantised(image, side, _ends(image, towers.image)), target / "image.xml", compress_to_fp16=False
    )
    text = _exported(towers.text, torch.tensor([towers.tokenizer.encode("a mug").ids]))
    openvino.save_model(nncf.compress_weights(text), target / "text.xml", compress_to_fp16=False)
    towers.tokenizer.save(str(target / "tokenizer.json"), pretty=False)
    (target / "facts.json").write_text(json.dumps(asdict(towers.facts)))


def _exported(tower: torch.nn.Module, example: torch.Tensor, free: tuple[int, ...] = ()) -> Any:
    """The input may have any size along the `free` axes."""
    shape = [-1 if axis in free else size for axis, size in enumerate(example.shape)]
    with torch.no_grad():
        axes = dict.fromkeys(free, torch.export.Dim.AUTO)
        program = torch.export.export(tower, (example,), dynamic_shapes=(axes,), strict=False)
        return import_openvino().convert_model(program, input=[shape])


def _ends(model: Any, tower: torch.nn.Module) -> list[str]:
    """The first layer, and all that follows the transformer's last product. Exporting loses the modules' names."""
    inner = (module for name, module in tower.named_modules() if re.search(r"vision\w*\.encoder\.", name))
    count, steps = sum(isinstance(module, torch.nn.Linear) for module in inner), model.get_ordered_ops()
    last = [n for n, step in enumerate(steps) if step.get_type_name() == "MatMul"][count - 1]
    return [s.get_friendly_name() for n, s in enumerate(steps) if n > last or s.get_type_name() == "Convolution"]


def _quantised(tower: Any, side_px: int, ends: list[str]) -> Any:
    """Weights and activations in int8. The `ends` cost little time, and stay in float."""
    import nncf

    return nncf.quantize(
        tower,
        nncf.Dataset([dead_leaves(side_px, seed)[None] for seed in range(_CALIBRATION_PICTURES)]),
        subset_size=_CALIBRATION_PICTURES,
        model_type=nncf.ModelType.TRANSFORMER,
        ignored_scope=nncf.IgnoredScope(names=ends, validate=False),
        advanced_parameters=nncf.AdvancedQuantizationParameters(
            # Seven-bit weights cannot overflow the 16-bit sums of CPUs without VNNI.
            overflow_fix=nncf.OverflowFix.ENABLE,
            # SmoothQuant (Xiao et al., 2023). NNCF's default of 0.95 moves SigLIP's vectors twice as far.
            smooth_quant_alphas=nncf.AdvancedSmoothQuantParameters(matmul=0.5),
        ),
    )


if __name__ == "__main__":
    try:
        convert(cast(Family, sys.argv[1]), Path(sys.argv[2]), Path())
    except ModelError as error:
        Path("error.txt").write_text(str(error))
        sys.exit(1)
