"""The same arithmetic in forms that OpenVINO runs faster on x86 CPUs without VNNI."""

from typing import Any

import numpy as np

from memory_nodes.models.telemetry import import_openvino


def pays_here() -> bool:
    """Whether this CPU has AVX2 and lacks VNNI."""
    from llvmlite.binding import get_host_cpu_features

    features = get_host_cpu_features()
    return bool(features.get("avx2")) and not (features.get("avx512vnni") or features.get("avxvnni"))


def rewrite(model: Any) -> None:
    """Change an image tower in place."""
    _as_convolutions(model)
    _as_sigmoids(model)


def _as_sigmoids(model: Any) -> None:
    """GELU's (1 + tanh(y)) / 2 is the sigmoid of 2y, which takes a third of the time."""
    op = import_openvino().opset13
    linear = np.float32(2 * np.sqrt(2 / np.pi))
    for gelu in model.get_ordered_ops():
        if gelu.get_type_name() == "Gelu" and gelu.get_attributes()["approximation_mode"] == "TANH":
            x = gelu.input_value(0)
            slope = op.add(op.multiply(op.multiply(x, x), np.float32(0.044715 * linear)), linear)
            gelu.output(0).replace(op.multiply(x, op.sigmoid(op.multiply(x, slope))).output(0))


def _as_convolutions(model: Any) -> None:
    """An int8 product of (1, tokens, channels) values is no faster than a float one; a 1x1 convolution is twice so."""
    op = import_openvino().opset13
    for product in model.get_ordered_ops():
        if product.get_type_name() != "MatMul" or not product.get_attributes()["transpose_b"]:
            continue
        values, weights = product.input_values()
        kinds = values.get_node().get_type_name(), weights.get_node().get_type_name()
        if kinds != ("FakeQuantize", "Multiply") or (len(values.shape), len(weights.shape)) != (3, 2):
            continue
        widened, scales = (part.get_node() for part in weights.get_node().input_values())
        integers = widened.input_value(0).get_node()
        kernel = op.multiply(op.convert(_pointwise(integers), "f32"), _pointwise(scales))
        planes = op.transpose(op.unsqueeze(values, np.array([1])), np.array([0, 3, 1, 2]))
        planes = op.convolution(planes, kernel, [1, 1], [0, 0], [0, 0], [1, 1])
        product.output(0).replace(op.squeeze(op.transpose(planes, np.array([0, 2, 3, 1])), np.array([1])).output(0))


def _pointwise(constant: Any) -> Any:
    """With two more axes, and the same bytes."""
    return import_openvino().opset13.unsqueeze(constant, np.array([2, 3]))
