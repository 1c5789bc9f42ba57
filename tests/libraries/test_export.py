"""ONNX Runtime scores Scorelet's own models as Scorelet does."""

import json

import numpy as np
import onnx
import pytest
from conftest import report, run, write
from graphs import assert_exports
from loans import awkward, loans, with_unseen

MODELS = [
    "auto",
    "logistic",
    "lda",
    "cart",
    "forest",
    "forest --set=trees=300 --set=depth=5",
    "boost",
    "boost --max-size=4KiB",
    "deep-forest --set=layers=3 --set=trees=20",
    "mlp --set=epochs=5",
    "mlp --set=epochs=5 --set=hidden=30,9 --max-size=5KiB",
    "ssae-lda --set=epochs=3 --set=numbers=minmax",
]


def thresholds(fields: list[str]) -> list[tuple[str, float]]:
    """Every threshold of the export's trees, tried on every number field."""
    run("export", "model.slm", "--to", "onnx", "-o", "export.onnx")
    nodes = onnx.load("export.onnx").graph.node
    lists = [given for node in nodes for given in node.attribute if given.name == "nodes_values"]
    return [(name, value) for name in fields for value in {*(lists[0].floats if lists else [])}]


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("model", MODELS)
def test_agrees(model: str, classes: int) -> None:
    frame, labels = loans(classes)
    data = write(frame.assign(grade=labels), "train.csv")
    options = ["--target", "grade", "--type", "branch=category", "-o", "model.slm"]
    report("train", data, *options, "--model", *model.split())
    rows = with_unseen(awkward(frame, thresholds(list(frame.select_dtypes("float32")))))
    rows["home"] = rows["home"].cat.rename_categories({"Rent": "RENT"})
    assert_exports(rows)
    exported = onnx.load("export.onnx")
    assert [given.name for given in exported.graph.input] == list(frame)
    assert [output.name for output in exported.graph.output] == ["probabilities"]
    labelled = {entry.key: entry.value for entry in exported.metadata_props}
    assert json.loads(labelled["classes"]) == [str(label) for label in range(classes)]


@pytest.mark.parametrize("model", ["boost", "mlp"])
def test_special_codes_and_other_spellings_export(model: str) -> None:
    frame, labels = loans()
    frame.loc[::5, "age"], frame.loc[1::9, "age"], frame.loc[::7, "ratio"] = -8, -7, np.inf
    table = write(frame.assign(bad=labels), "train.csv")
    run(
        "train", table, "--target", "bad", "--model", model, "--special=-7,-8,-9", "-o", "model.slm"
    )
    rows = frame[:300].astype({"home": object})
    rows.loc[2::11, "age"], rows.loc[::4, "home"] = -9, "N/A"
    assert_exports(rows)
