"""Whichever versions of LightGBM and XGBoost are installed, an import agrees or is refused."""

from typing import Any

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from conftest import assert_scores, refusal, report, write
from loans import NUMBERS, loans

LIGHTGBM = tuple(int(part) for part in lightgbm.__version__.split(".")[:3])
XGBOOST = tuple(int(part) for part in xgboost.__version__.split(".")[:2])
MANY = {"num_class": 3}


def table(classes: int) -> tuple[pd.DataFrame, Any]:
    """With a column of booleans, and names that no version changes."""
    frame, labels = loans(classes)
    frame = frame.rename(columns={"annual income": "income"})
    return frame.assign(retired=frame["age"] > 64), labels


def numbers(frame: pd.DataFrame) -> pd.DataFrame:
    return frame.select_dtypes(exclude="category")


@pytest.mark.parametrize(
    "settings",
    [
        {"objective": "binary"},
        {"objective": "multiclass"} | MANY,
        {"objective": "binary", "boosting": "dart"},
        {"objective": "binary", "zero_as_missing": True},
        {
            "objective": "binary",
            "boosting": "rf",
            "bagging_freq": 1,
            "bagging_fraction": 0.6,
            "feature_fraction": 0.8,
        },
    ],
)
def test_lightgbm_agrees(settings: dict[str, Any]) -> None:
    frame, labels = table(settings.get("num_class", 2))
    booster = lightgbm.train({"verbose": -1} | settings, lightgbm.Dataset(frame, labels), 20)
    booster.save_model("model.txt")
    arguments = ["import", "model.txt", "-o", "model.slm"]
    if settings.get("boosting") == "rf" and LIGHTGBM < (2, 2, 3):
        assert "random forest" in refusal(*arguments)
        return
    report(*arguments)
    assert_scores(frame, booster.predict(frame))


@pytest.mark.parametrize("name", ["model.json", "model.ubj"][: 1 + (XGBOOST >= (1, 6))])
@pytest.mark.parametrize(
    "settings",
    [
        {"objective": "binary:logistic"},
        {"objective": "binary:logistic", "base_score": 0.2},
        {"objective": "multi:softprob"} | MANY,
        {"objective": "binary:logistic", "booster": "dart", "rate_drop": 0.4},
        {"objective": "multi:softprob", "booster": "gblinear"} | MANY,
        {"objective": "multi:softprob", "num_parallel_tree": 3, "subsample": 0.5} | MANY,
    ],
)
def test_xgboost_agrees(name: str, settings: dict[str, Any]) -> None:
    frame, labels = table(settings.get("num_class", 2))
    frame = numbers(frame)
    matrix = xgboost.DMatrix(frame, labels)
    xgboost.train(settings, matrix, 15).save_model(name)
    report("import", name, "-o", "model.slm", "--data", write(frame, "train.csv"))
    assert_scores(frame, xgboost.Booster(model_file=name).predict(xgboost.DMatrix(frame)))


def test_a_classifier_with_a_number_for_missing_values_agrees() -> None:
    frame, labels = loans()
    frame = frame[NUMBERS].fillna(-999)
    model = xgboost.XGBClassifier(n_estimators=15, missing=-999).fit(frame, labels)
    model.save_model("model.json")
    saves_it = XGBOOST < (2, 0)
    options = ["--data", write(frame, "train.csv"), *([] if saves_it else ["--missing", "-999"])]
    report("import", "model.json", "-o", "model.slm", *options)
    assert_scores(frame, model.predict_proba(frame))


@pytest.mark.skipif(XGBOOST < (1, 6), reason="it has no categories")
@pytest.mark.parametrize("homes", [["Own", "Rent", "with parents"], ["Köln", "Ulm", "東京"]])
def test_xgboost_categories_agree_or_need_the_table(homes: list[str]) -> None:
    frame, labels = table(2)
    frame["home"] = frame["home"].cat.rename_categories(homes)
    matrix = xgboost.DMatrix(frame, labels, enable_categorical=True)
    booster = xgboost.train({"objective": "binary:logistic", "tree_method": "hist"}, matrix, 15)
    booster.save_model("model.json")
    arguments = ["import", "model.json", "-o", "model.slm"]
    if XGBOOST < ((3, 1) if homes[0].isascii() else (3, 4)):
        assert "--data" in refusal(*arguments)
        arguments += ["--data", write(frame, "train.csv")]
    report(*arguments)
    assert_scores(frame, np.asarray(booster.predict(matrix)))


@pytest.mark.skipif(XGBOOST < (3, 1), reason="it does not save the categories' names")
@pytest.mark.parametrize(("homes", "missing"), [([-999, 2, 3], -999), (["a", "b", "c"], 0)])
def test_a_number_for_missing_values_blanks_a_category_by_its_position(
    homes: list[Any], missing: int
) -> None:
    frame, labels = table(2)
    frame["home"] = frame["home"].cat.rename_categories(homes)
    model = xgboost.XGBClassifier(n_estimators=15, missing=missing, enable_categorical=True)
    model.fit(frame, labels).save_model("model.json")
    report("import", "model.json", "-o", "model.slm", f"--missing={missing}")
    assert_scores(frame, model.predict_proba(frame))
