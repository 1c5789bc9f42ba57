"""Runs the command line in a folder of the test's own."""

import io
import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest

BINARY = Path(__file__).resolve().parents[2] / "target" / "debug" / "scorelet"
TOLERANCE = 1e-4


def run(*arguments: str) -> str:
    done = subprocess.run([BINARY, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def report(*arguments: str) -> Any:
    return json.loads(run(*arguments, "--json"))


def refusal(*arguments: str) -> str:
    done = subprocess.run([BINARY, *arguments], capture_output=True, text=True)
    assert done.returncode == 1, done.stdout + done.stderr
    return done.stderr


def write(frame: pd.DataFrame, path: str) -> str:
    """As doubles, so that the text holds each f32 exactly."""
    frame.astype(dict.fromkeys(frame.select_dtypes(np.float32), np.float64)).to_csv(
        path, index=False
    )
    return path


def predict(rows: pd.DataFrame) -> Any:
    lines = run("predict", "model.slm", write(rows, "rows.csv"))
    return pd.read_csv(io.StringIO(lines)).filter(regex="^p_").to_numpy()


def assert_scores(rows: pd.DataFrame, expected: Any) -> None:
    """`expected` has a column for each class, or only the second class's."""
    expected = np.asarray(expected, np.float64)
    if expected.ndim == 1:
        expected = np.stack([1 - expected, expected], axis=1)
    assert expected.std(axis=0).max() > 1e-3, "a constant model would prove nothing"
    np.testing.assert_allclose(predict(rows), expected, rtol=0, atol=TOLERANCE, equal_nan=False)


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


@pytest.fixture(autouse=True)
def own_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
