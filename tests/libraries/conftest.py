"""Runs the command line in a folder of the test's own."""

import io
import json
import subprocess
from pathlib import Path
from typing import Any

import numpy as np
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


@pytest.fixture(autouse=True)
def own_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
