"""Keeps the libraries that run networks from reporting usage. Only this process and its children are affected."""

import os
import sys
from typing import Any


def import_openvino() -> Any:
    """OpenVINO, which sends an event on import unless its telemetry package is missing. NNCF follows the same rule."""
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    import openvino

    return openvino


def silence_hub() -> None:
    """Switches off the hub client's usage reports, whether or not it has been imported."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    if constants := sys.modules.get("huggingface_hub.constants"):
        constants.HF_HUB_DISABLE_TELEMETRY = True  # type: ignore[attr-defined]
