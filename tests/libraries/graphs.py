"""Runs ONNX graphs, and holds Scorelet's exports against its own scores."""

from typing import Any

import numpy as np
import onnx
import onnxruntime
import pandas as pd
from conftest import assert_scores, run


def run_onnx(path: str, inputs: dict[str, Any]) -> Any:
    """The probabilities that ONNX Runtime gives, in whichever form the graph has them."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    outputs = onnxruntime.InferenceSession(path, options).run(None, inputs)
    if isinstance(outputs[-1], list):
        return pd.DataFrame(outputs[-1]).to_numpy()
    return np.stack(outputs[1:], axis=1) if outputs[-1].ndim == 1 else outputs[-1]


def assert_exports(rows: pd.DataFrame) -> None:
    """ONNX Runtime scores model.slm's export as Scorelet scores model.slm."""
    run("export", "model.slm", "--to", "onnx", "-o", "export.onnx")
    onnx.checker.check_model("export.onnx", full_check=True)
    inputs = {}
    for given in onnx.load("export.onnx").graph.input:
        column = rows[given.name]
        if given.type.tensor_type.elem_type == onnx.TensorProto.STRING:
            column = column.astype(object).map(lambda cell: "" if pd.isna(cell) else str(cell))
            inputs[given.name] = column.to_numpy(object)[:, None]
        else:
            inputs[given.name] = column.to_numpy(np.float32)[:, None]
    assert_scores(rows, run_onnx("export.onnx", inputs))
