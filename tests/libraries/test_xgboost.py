"""XGBoost's JSON models score as XGBoost scores them."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytest
import xgboost
from conftest import assert_scores, refusal, report, write
from graphs import assert_exports
from loans import NUMBERS, awkward, loans

IMPORT = ["import", "model.json", "-o", "model.slm"]


def fit(rows: Any, labels: Any, **settings: Any) -> xgboost.XGBClassifier:
    model = xgboost.XGBClassifier(**{"n_estimators": 40, "enable_categorical": True} | settings)
    model.fit(rows, labels, eval_set=[(rows[:300], 1 - labels[:300] % 2)], verbose=False)
    model.save_model("model.json")
    return model


def thresholds(frame: pd.DataFrame) -> list[tuple[str, float]]:
    booster = json.loads(Path("model.json").read_text())["learner"]["gradient_booster"]
    keys = ["split_indices", "split_conditions", "split_type", "left_children"]
    return [
        (frame.columns[field], value)
        for tree in booster.get("gbtree", booster)["model"]["trees"]
        for field, value, kind, child in zip(*(tree[key] for key in keys), strict=True)
        if kind == 0 and child != -1
    ]


CASES: dict[str, tuple[int, dict[str, Any]]] = {
    "binary": (2, {"n_estimators": 200}),
    "many classes": (5, {}),
    "softmax": (3, {"objective": "multi:softmax"}),
    "base score": (2, {"base_score": 0.1}),
    "dart": (3, {"booster": "dart", "rate_drop": 0.3, "n_estimators": 15}),
    "parallel trees": (3, {"num_parallel_tree": 4, "subsample": 0.5, "n_estimators": 5}),
    "large trees, fine bins": (2, {"max_depth": 14, "min_child_weight": 0, "max_bin": 2000}),
    "stopped early": (2, {"early_stopping_rounds": 5, "num_parallel_tree": 2}),
}


@pytest.mark.parametrize("case", CASES)
def test_agrees_in_both_directions(case: str) -> None:
    classes, settings = CASES[case]
    frame, labels = loans(classes)
    model = fit(frame, labels, **settings)
    imported = report(*IMPORT)
    assert imported["fields"] == list(frame)
    assert imported["bytes"] <= imported["source_bytes"] / 5
    assert bool(imported["warnings"]) == (case == "stopped early")
    rows = awkward(frame, thresholds(frame))
    assert_scores(rows, model.predict_proba(rows))
    assert_exports(rows)


@pytest.mark.parametrize(
    "settings",
    [
        {"multi_strategy": "multi_output_tree"},
        {"tree_method": "exact", "gamma": 2},
        {"booster": "gblinear"},
    ],
)
def test_kinds_without_categories_agree(settings: dict[str, Any]) -> None:
    frame, labels = loans(3)
    frame = frame[NUMBERS]
    model = fit(frame, labels, enable_categorical=False, **settings)
    report(*IMPORT)
    rows = frame if "booster" in settings else awkward(frame, thresholds(frame))
    assert_scores(rows, model.predict_proba(rows))


def test_a_booster_keeps_all_its_trees_and_takes_unseen_codes() -> None:
    frame, labels = loans()
    frame = frame[NUMBERS].assign(branch=frame["branch"].astype(int))

    def matrix(labels: Any) -> xgboost.DMatrix:
        rows, types = frame.to_numpy(np.float32), [*"qqqq", "c"]
        return xgboost.DMatrix(rows, labels, feature_types=types, enable_categorical=True)

    stopping = {"evals": [(matrix(1 - labels), "test")], "early_stopping_rounds": 10}
    booster = xgboost.train({"objective": "binary:logistic"}, matrix(labels), 50, **stopping)
    booster.save_model("model.json")
    data = write(frame.assign(bad=labels), "train.csv")
    assert "kept all 11 trees" in report(*IMPORT, "--data", data, "--target", "bad")["warnings"][-1]
    frame.loc[::3, "branch"] = np.resize([7, 1000], len(frame[::3]))
    assert_scores(frame, booster.predict(matrix(labels)))


def test_refuses_by_name() -> None:
    frame, labels = loans()
    fit(frame, labels, objective="binary:hinge")
    assert '"binary:hinge"' in refusal(*IMPORT)
    fit(frame.assign(home=frame["home"].cat.rename_categories(["Éa", "b", "c"])), labels)
    assert "outside ASCII" in refusal(*IMPORT)
    xgboost.XGBClassifier(n_estimators=2).fit(frame[NUMBERS], np.c_[labels, labels]).save_model(
        "model.json"
    )
    assert "several targets" in refusal(*IMPORT)


@pytest.mark.parametrize("booster", ["gbtree", "gblinear"])
def test_a_number_for_missing_values_agrees_in_both_directions(booster: str) -> None:
    frame, labels = loans()
    frame = frame[["ratio", "balance", "age"]].fillna(-999)
    model = fit(frame, labels, enable_categorical=False, missing=-999, booster=booster)
    report(*IMPORT, "--missing", "-999")
    assert_scores(frame, model.predict_proba(frame))
    assert_exports(frame)
