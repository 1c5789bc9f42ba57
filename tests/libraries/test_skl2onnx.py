"""scikit-learn's classifiers, through skl2onnx, score as ONNX Runtime scores them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
import pandas as pd
import pytest
import skl2onnx
from conftest import assert_scores, refusal, report, write
from graphs import assert_exports, run_onnx
from loans import NUMBERS, awkward, loans, on_thresholds, with_unseen
from sklearn import ensemble, linear_model, preprocessing, svm
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

pytestmark = pytest.mark.filterwarnings("ignore")
IMPORT = ["import", "model.onnx", "-o", "model.slm"]

TREES: dict[str, Callable[[], Any]] = {
    "tree": DecisionTreeClassifier,
    "forest": lambda: ensemble.RandomForestClassifier(40, min_samples_leaf=3, random_state=0),
    "extra trees": lambda: ensemble.ExtraTreesClassifier(10, random_state=0),
    "boosting": lambda: ensemble.GradientBoostingClassifier(n_estimators=30),
    "histograms": lambda: ensemble.HistGradientBoostingClassifier(max_iter=30),
}
DENSE: dict[str, Callable[[], Any]] = {
    "lda": LinearDiscriminantAnalysis,
    "sgd": lambda: linear_model.SGDClassifier(loss="log_loss", random_state=0),
    **{
        activation: lambda activation=activation: MLPClassifier(  # type: ignore[misc]
            (20, 9), activation, learning_rate_init=0.02, max_iter=15, random_state=0
        )
        for activation in ["relu", "logistic", "tanh", "identity"]
    },
    "logistic regression": linear_model.LogisticRegression,
}
SCALERS = [
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.RobustScaler,
    preprocessing.MaxAbsScaler,
]


def convert(model: Any, rows: Any, labels: Any, **options: Any) -> None:
    graph = skl2onnx.to_onnx(model.fit(rows, labels), rows[:1], options=options or None)
    onnx.save(graph, "model.onnx")


def import_array(frame: pd.DataFrame, labels: Any) -> Any:
    return report(
        *IMPORT, "--data", write(frame.assign(bad=labels), "train.csv"), "--target", "bad"
    )


def thresholds(frame: pd.DataFrame) -> list[tuple[str, float]]:
    nodes = onnx.load("model.onnx").graph.node
    trees = next(node for node in nodes if node.op_type == "TreeEnsembleClassifier")
    lists = {given.name: onnx.helper.get_attribute_value(given) for given in trees.attribute}
    return list(zip(frame.columns[lists["nodes_featureids"]], lists["nodes_values"], strict=True))


@pytest.mark.parametrize("classes", [2, 7])
@pytest.mark.parametrize("kind", TREES)
def test_trees_agree_in_both_directions(kind: str, classes: int) -> None:
    frame, labels = loans(classes)
    frame = frame[NUMBERS].fillna(0) if kind == "boosting" else frame[NUMBERS]
    grades = np.char.add("grade ", labels.astype(str))
    convert(TREES[kind](), frame.to_numpy(), grades)
    imported = import_array(frame, grades)
    assert imported["classes"] == sorted(set(grades))
    assert kind == "tree" or imported["bytes"] <= imported["source_bytes"] / 5
    rows = awkward(frame, thresholds(frame))
    assert_scores(rows, run_onnx("model.onnx", {"X": rows.to_numpy()}))
    assert_exports(rows)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("scaler", SCALERS)
def test_thresholds_pass_back_through_a_scaler(scaler: Any, dtype: Any) -> None:
    frame, labels = loans()
    frame = frame[NUMBERS].fillna(1)
    model = make_pipeline(scaler(), TREES["forest"]())
    convert(model, frame.to_numpy(dtype), labels, zipmap="columns")
    import_array(frame, labels)
    raw = [
        (name, model[0].inverse_transform(np.full((1, 4), value))[0, NUMBERS.index(name)])
        for name, value in thresholds(frame)[:2000]
    ]
    rows = on_thresholds(frame, raw)
    assert_scores(rows, run_onnx("model.onnx", {"X": rows.to_numpy(dtype)}))


@pytest.mark.parametrize(
    ("classes", "dtype"), [(2, np.float32), (4, np.float32), (2, np.float64), (3, np.float64)]
)
@pytest.mark.parametrize("kind", DENSE)
def test_dense_models_agree_in_both_directions(kind: str, classes: int, dtype: Any) -> None:
    frame, labels = loans(classes)
    # A mean far above the spread would cancel if the scaler were folded into the weights.
    frame = frame[NUMBERS].fillna(1).assign(age=frame["age"] + np.float32(1e6))
    scaler = SCALERS[list(DENSE).index(kind) % 2 * 2]
    convert(make_pipeline(scaler(), DENSE[kind]()), frame.to_numpy(dtype), labels, zipmap=False)
    import_array(frame, labels)
    rows = pd.concat([frame, frame.assign(balance=frame["balance"] * 30)])
    assert_scores(rows, run_onnx("model.onnx", {"X": rows.to_numpy(dtype)}))
    assert_exports(
        awkward(frame)
        .clip(-1e7, 1e9)
        .assign(age=np.float32(1e6), balance=np.float32(1), ratio=np.nan)
    )


@pytest.mark.parametrize("kind", ["forest", "boosting", "logistic regression", "relu"])
@pytest.mark.parametrize("scaler", SCALERS[:2])
def test_named_columns_are_filled_scaled_and_encoded(kind: str, scaler: Any) -> None:
    frame, labels = loans(3)
    frame = frame.assign(home=frame["home"].fillna("Own"), age=frame["age"] // 20)
    types = {"home": object, "branch": np.int64, "age": np.int64}
    columns = make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), scaler()), NUMBERS[:3]),
        (preprocessing.OneHotEncoder(handle_unknown="ignore"), ["home", "branch"]),
        remainder="passthrough",
        sparse_threshold=0,
    )
    convert(make_pipeline(columns, (TREES | DENSE)[kind]()), frame.astype(types), labels)
    imported = report(*IMPORT, "--data", write(frame.assign(bad=labels), "train.csv"))
    assert (imported["fields"], imported["target"]) == (list(frame), "bad")
    rows = with_unseen(frame).astype(types)
    inputs = {name.replace(" ", "_"): rows[[name]].to_numpy() for name in rows}
    assert_scores(rows, run_onnx("model.onnx", inputs))
    assert_exports(rows)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (svm.SVC(), '"SVMClassifier"'),
        (svm.LinearSVC(), "not class probabilities"),
        (linear_model.LinearRegression(), '"LinearRegressor"'),
        (ensemble.RandomForestRegressor(2), '"TreeEnsembleRegressor"'),
        (ensemble.AdaBoostClassifier(n_estimators=3), "does not support"),
        (make_pipeline(preprocessing.Normalizer(), DecisionTreeClassifier()), '"Normalizer"'),
        (make_pipeline(PCA(), DecisionTreeClassifier()), "does not support"),
    ],
)
def test_refuses_by_name(model: Any, cause: str) -> None:
    frame, labels = loans(rows=200)
    convert(model, frame[NUMBERS].fillna(0).to_numpy(), labels)
    assert cause in refusal(*IMPORT)
