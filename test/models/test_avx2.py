"""The rewritten network computes what the plain one does, on any CPU."""

import numpy as np

from memory_nodes.models import avx2
from memory_nodes.models.telemetry import import_openvino


def test_gelu_as_a_sigmoid_is_the_same_function():
    openvino = import_openvino()
    x = np.float32([-1e4, -900, *np.linspace(-12, 12, 481), 900, 1e4])
    given = openvino.opset13.parameter([len(x)], np.float32)
    model = openvino.Model([openvino.opset13.gelu(given, "TANH")], [given])
    avx2.rewrite(model)
    assert "Gelu" not in {step.get_type_name() for step in model.get_ordered_ops()}
    found = openvino.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})([x])[0]
    np.testing.assert_allclose(found, x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))), 1e-5, 1e-5)
