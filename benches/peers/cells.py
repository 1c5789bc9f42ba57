"""The cells of the scoring race: a table, and a model that a peer's library trains on it once."""

import hashlib
import pickle
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxmltools
import pandas as pd
import skl2onnx
from lightgbm import LGBMClassifier
from onnxmltools.convert.common.data_types import FloatTensorType
from ours import scorelet
from sklearn import datasets
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from tables import WORK, Floats, Tables
from xgboost import XGBClassifier

# Enough different rows that the branch predictor cannot learn them, in whole batches.
ROWS = 4000

# No learner or kernel was designed on these.
BUILT_IN: dict[str, Callable[[], Any]] = {
    "cancer": partial(datasets.load_breast_cancer, return_X_y=True),
    "digits": partial(datasets.load_digits, return_X_y=True),
    "wide": partial(datasets.make_classification, 14_000, 500, n_informative=200, random_state=0),
}


def lightgbm(rounds: int, leaves: int = 31, **settings: Any) -> Any:
    return LGBMClassifier(n_estimators=rounds, num_leaves=leaves, verbose=-1, **settings)


def forest(trees: int, depth: int | None) -> Any:
    return RandomForestClassifier(trees, max_depth=depth, random_state=0)


def network(activation: str) -> Any:
    return MLPClassifier((100, 85), activation, max_iter=10, random_state=0)


# A cell's name starts with its table's.
CELLS: dict[str, dict[str, Any]] = {
    "boost": {
        "taiwan-small": lightgbm(20, 8),
        "taiwan-lightgbm": lightgbm(300, max_depth=6),
        "taiwan-xgboost": XGBClassifier(n_estimators=200, max_depth=6, learning_rate=0.1),
        "hmeq-xgboost": XGBClassifier(n_estimators=100),
        "adult-lightgbm": lightgbm(100),
        "letter-lightgbm": lightgbm(40),
        "digits-xgboost": XGBClassifier(n_estimators=50),
        "wide-lightgbm": lightgbm(200, max_bin=63),
    },
    "forest": {
        "cancer-small": forest(10, 4),
        "taiwan-forest": forest(100, 10),
        "taiwan-deep": forest(25, None),
        "letter-forest": forest(30, 10),
    },
    "net": {
        "taiwan-logistic": make_pipeline(StandardScaler(), LogisticRegression()),
        "taiwan-net": make_pipeline(MinMaxScaler(), network("logistic")),
        "letter-net": make_pipeline(StandardScaler(), network("relu")),
    },
}
MODELS = {name: model for group in CELLS.values() for name, model in group.items()}


def has_table(name: str, tables: Tables) -> bool:
    return name.split("-")[0] in {*tables, *BUILT_IN}


def enough(rows: Floats) -> Floats:
    """ROWS different rows. A small table's are crossed with one another, field by field."""
    if len(rows) >= ROWS:
        return np.ascontiguousarray(rows[:ROWS])
    random = np.random.default_rng(0)
    first, second = rows[random.integers(len(rows), size=(2, ROWS))]
    return np.where(random.random(first.shape) < 0.8, first, second)


@dataclass
class Cell:
    """What is built for a cell stays in `folder`, which is named for all that it depends on."""

    name: str
    folder: Path
    model: Any
    train: Floats
    labels: Any
    rows: Floats
    # The fields that the model splits as categories.
    categories: list[int]

    @classmethod
    def load(cls, name: str, tables: Tables, model: Any = None) -> "Cell":
        model, table, categories = MODELS[name] if model is None else model, name.split("-")[0], []
        if table in BUILT_IN:
            rows, labels = BUILT_IN[table]()
            parts = train_test_split(np.float32(rows), labels, test_size=0.3, random_state=0)
            train, test, labels, _ = parts
        else:
            train, labels, test, _ = tables[table].arrays()
            if isinstance(model, LGBMClassifier):
                frame = pd.read_csv(tables[table].train, nrows=1000)
                frame = frame.drop(columns=["ID", tables[table].target], errors="ignore")
                categories = [
                    frame.columns.get_loc(name) for name in frame.select_dtypes(exclude="number")
                ]
        pins = Path(__file__).with_name("requirements.txt").read_bytes()
        digest = hashlib.sha256(pins + repr(model).encode() + train.tobytes()).hexdigest()
        folder = WORK / "cells" / f"{name}-{digest[:8]}"
        folder.mkdir(parents=True, exist_ok=True)
        saved = folder / "model.pickle"
        if not saved.exists():
            options = {"categorical_feature": categories} if categories else {}
            fitted = clone(model).fit(train, labels, **options)
            saved.write_bytes(pickle.dumps(fitted))
        return cls(
            name, folder, pickle.loads(saved.read_bytes()), train, labels, enough(test), categories
        )

    @property
    def fields(self) -> int:
        return int(self.rows.shape[1])

    @property
    def classes(self) -> int:
        return len(self.model.classes_)

    @property
    def outputs(self) -> int:
        return 1 if self.classes == 2 else self.classes

    @cached_property
    def expected(self) -> Any:
        """What the library that trained the model gives for `rows`."""
        return self.model.predict_proba(self.rows)[:, -self.outputs :]

    @cached_property
    def onnx_file(self) -> Path:
        path, inputs = self.folder / "model.onnx", [("input", FloatTensorType([None, self.fields]))]
        if path.exists():
            return path
        if isinstance(self.model, LGBMClassifier):
            graph = onnxmltools.convert_lightgbm(self.model, initial_types=inputs, zipmap=False)
        elif isinstance(self.model, XGBClassifier):
            graph = onnxmltools.convert_xgboost(self.model, initial_types=inputs)
        else:
            inputs = [("input", skl2onnx.common.data_types.FloatTensorType([None, self.fields]))]
            graph = skl2onnx.to_onnx(self.model, initial_types=inputs, options={"zipmap": False})
        onnx.save(graph, path)
        return path

    @cached_property
    def source(self) -> Path:
        """The file that Scorelet imports."""
        if isinstance(self.model, LGBMClassifier):
            self.model.booster_.save_model(path := self.folder / "model.txt")
        elif isinstance(self.model, XGBClassifier):
            self.model.save_model(path := self.folder / "model.json")
        else:
            path = self.onnx_file
        return path

    @cached_property
    def imported(self) -> Any:
        return scorelet("import", self.source, "-o", self.folder / "model.slm")
