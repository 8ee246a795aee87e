"""Keeps the libraries that run networks from reporting usage. Only this process and its children are affected."""

import sys
from typing import Any


def import_openvino() -> Any:
    """OpenVINO, which sends an event on import unless its telemetry package is missing. NNCF follows the same rule."""
    sys.modules.setdefault("openvino_telemetry", None)  # type: ignore[arg-type]
    import openvino

    return openvino
