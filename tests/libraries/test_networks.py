"""Networks in the form that PyTorch exports score as ONNX Runtime scores them."""

from typing import Any

import numpy as np
import onnx
import pandas as pd
import pytest
from conftest import assert_scores, refusal, report, write
from graphs import run_onnx
from onnx import TensorProto, helper, numpy_helper

IMPORT = ["import", "model.onnx", "-o", "model.slm"]


def save(outputs: int, **first_layer: Any) -> None:
    """Flatten, Linear, BatchNorm1d, ReLU, Linear, and a sigmoid or a softmax."""
    random = np.random.default_rng(outputs)
    shapes = {"w1": (8, 4), "b1": (8,), "w2": (outputs, 8), "b2": (outputs,)}
    shapes |= dict.fromkeys(["scale", "shift", "mean"], (8,))
    values = {name: random.normal(size=shape) for name, shape in shapes.items()}
    values["variance"] = random.random(8) + 0.5
    nodes = [
        helper.make_node("Flatten", ["x"], ["flat"], axis=1),
        helper.make_node("Gemm", ["flat", "w1", "b1"], ["sums"], transB=1, **first_layer),
        helper.make_node(
            "BatchNormalization",
            ["sums", "scale", "shift", "mean", "variance"],
            ["even"],
            epsilon=0.01,
        ),
        helper.make_node("Relu", ["even"], ["hidden"]),
        helper.make_node("Gemm", ["hidden", "w2", "b2"], ["logits"], transB=1),
        helper.make_node("Softmax" if outputs > 1 else "Sigmoid", ["logits"], ["y"]),
    ]
    graph = helper.make_graph(
        nodes,
        "network",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["rows", 4])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, ["rows", outputs])],
        [numpy_helper.from_array(own.astype(np.float32), name) for name, own in values.items()],
    )
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=8), "model.onnx")


@pytest.mark.parametrize("outputs", [1, 2, 3])
def test_agrees(outputs: int) -> None:
    save(outputs, alpha=0.5, beta=2.0)
    rows = pd.DataFrame(
        np.random.default_rng(0).normal(size=(200, 4)), columns=[*"abcd"], dtype=np.float32
    )
    report(*IMPORT, "--data", write(rows, "train.csv"))
    expected = run_onnx("model.onnx", {"x": rows.to_numpy()})
    assert_scores(rows, expected[:, 0] if outputs == 1 else expected)


def test_refuses_an_unknown_attribute_by_name() -> None:
    save(2, gamma=3.0)
    assert '"gamma"' in refusal(*IMPORT)
