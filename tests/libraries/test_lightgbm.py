"""LightGBM's text models score as LightGBM scores them."""

from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import pytest
from conftest import assert_scores, refusal, report, write
from graphs import assert_exports
from loans import NUMBERS, awkward, loans, with_unseen

IMPORT = ["import", "model.txt", "-o", "model.slm"]


def fit(rows: Any, labels: Any, rounds: int = 40, **settings: Any) -> lightgbm.Booster:
    data = lightgbm.Dataset(rows, labels, categorical_feature=settings.pop("codes", "auto"))
    defaults = {"objective": "binary", "verbose": -1, "min_data_per_group": 10}
    booster = lightgbm.train(defaults | settings, data, rounds)
    booster.save_model("model.txt")
    return booster


def thresholds(booster: lightgbm.Booster, frame: pd.DataFrame) -> list[tuple[str, float]]:
    names = dict(zip(booster.feature_name(), frame, strict=True))
    splits = booster.trees_to_dataframe().query("decision_type == '<='")
    return list(zip(splits["split_feature"].map(names), splits["threshold"], strict=True))


CASES: dict[str, tuple[int, dict[str, Any]]] = {
    "binary": (2, {"rounds": 200}),
    "many classes": (5, {"objective": "multiclass", "num_class": 5}),
    "two classes as many": (2, {"objective": "multiclass", "num_class": 2}),
    "one against the rest": (3, {"objective": "multiclassova", "num_class": 3, "sigmoid": 0.7}),
    "cross entropy": (2, {"objective": "cross_entropy"}),
    "steep sigmoid": (2, {"sigmoid": 2.5}),
    "zeros are gaps": (2, {"zero_as_missing": True}),
    "gaps are zeros": (2, {"use_missing": False}),
    "random forest": (2, {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.6}),
    "dart": (2, {"boosting": "dart"}),
    "large trees, fine bins": (
        2,
        {"num_leaves": 300, "min_data_in_leaf": 2, "max_bin": 2000, "min_data_in_bin": 1},
    ),
    "thousands of trees": (2, {"rounds": 2500, "num_leaves": 3}),
    "a rare class": (2, {"objective": "multiclass", "num_class": 3}),
}


@pytest.mark.parametrize("case", CASES)
def test_agrees_in_both_directions(case: str) -> None:
    classes, settings = CASES[case]
    frame, labels = loans(classes)
    booster = fit(frame, labels, **settings)
    imported = report(*IMPORT, "--data", write(frame.assign(bad=labels), "train.csv"))
    assert (imported["fields"], imported["target"]) == (list(frame), "bad")
    assert imported["bytes"] <= imported["source_bytes"] / 5
    rows = with_unseen(awkward(frame, thresholds(booster, frame)))
    expected = booster.predict(rows)
    if case == "one against the rest":
        assert "divided by their sum" in imported["warnings"][0]
        expected /= expected.sum(axis=1, keepdims=True)
    assert_scores(rows, expected)
    assert_exports(rows)


def test_an_array_gets_its_names_and_labels_from_the_table() -> None:
    frame, labels = loans()
    frame = frame[NUMBERS].assign(branch=frame["branch"].astype(int))
    booster = fit(frame.to_numpy(np.float32), labels, codes=[4])
    table = frame.assign(id=range(len(frame)), status=np.where(labels, "late", "Paid"))
    data = ["--data", write(table, "train.csv")]
    assert "--ignore" in refusal(*IMPORT, *data)
    imported = report(*IMPORT, *data, "--target", "status", "--ignore", "id")
    assert (imported["fields"], imported["classes"]) == (list(frame), ["Paid", "late"])
    assert report("eval", "model.slm", "train.csv")["auc"] > 0.9
    frame.loc[::3, "branch"] = np.resize([7, -1, 1000], len(frame[::3]))
    assert_scores(frame, booster.predict(frame.to_numpy(np.float32)))


def test_a_category_that_no_tree_uses_keeps_the_others_in_place() -> None:
    frame, labels = loans()
    frame.insert(0, "country", pd.Categorical(["Österreich"] * len(frame)))
    booster = fit(frame.drop(columns="annual income"), labels)
    report(*IMPORT)
    assert_scores(frame, booster.predict(frame.drop(columns="annual income")))


def test_a_wide_table_agrees() -> None:
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(600, 400)), dtype=np.float32).add_prefix("x")
    booster = fit(frame, frame.sum(axis=1) > 0, feature_fraction=0.1, min_data_in_leaf=5)
    report(*IMPORT)
    assert_scores(frame, booster.predict(frame))


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"linear_tree": True}, "linear trees"),
        ({"objective": "regression"}, '"regression"'),
        ({"objective": "cross_entropy_lambda"}, '"cross_entropy_lambda"'),
        ({"learning_rate": 1e5}, "--tolerance"),
    ],
)
def test_refuses_by_name(settings: dict[str, Any], cause: str) -> None:
    frame, labels = loans()
    fit(frame[NUMBERS], labels, 5, **settings)
    assert cause in refusal(*IMPORT)


def test_refuses_categories_that_it_cannot_tell_apart_or_place() -> None:
    frame, labels = loans()
    fit(frame.assign(home=frame["home"].cat.rename_categories(["a", "A ", "b"])), labels, 5)
    assert '"a" and "A "' in refusal(*IMPORT)
    fit(frame.assign(home=frame["home"].cat.as_ordered()), labels, 5)
    assert "unordered pandas category" in refusal(*IMPORT)
