"""Linear layers as 1x1 convolutions, for x86 CPUs without VNNI.

On those, OpenVINO runs an int8 matrix product no faster than a float one, but an int8 convolution twice as fast.
"""

from typing import Any

import numpy as np

from memory_nodes.models.telemetry import import_openvino


def pays_here() -> bool:
    """Whether this CPU has AVX2 and lacks VNNI."""
    from llvmlite.binding import get_host_cpu_features

    features = get_host_cpu_features()
    return bool(features.get("avx2")) and not (features.get("avx512vnni") or features.get("avxvnni"))


def as_convolutions(model: Any) -> None:
    """Rewrite, in place, each product of quantised (1, tokens, channels) values with quantised weights."""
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
