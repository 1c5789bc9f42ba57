"""Trains DF21 with its defaults on saved arrays, and prints its figures. It runs on Python 3.9."""

import json
import pickle
import sys
import time

import numpy as np
from deepforest import CascadeForestClassifier
from sklearn.metrics import roc_auc_score


def main() -> None:
    rows, labels, test, test_labels = (
        np.nan_to_num(a, nan=-1) for a in np.load(sys.argv[1]).values()
    )
    model = CascadeForestClassifier(n_jobs=-1, random_state=0, verbose=0)
    start = time.perf_counter()
    model.fit(rows, labels)
    seconds = time.perf_counter() - start
    for layer in model.layers_.values():
        for forest in layer.estimators_.values():
            forest.estimator_.n_jobs = 1
    start = time.perf_counter()
    probabilities = model.predict_proba(test)
    batch_ns = (time.perf_counter() - start) * 1e9 / len(test)
    scores = probabilities[:, 1] if probabilities.shape[1] == 2 else probabilities
    figures = {
        "seconds": seconds,
        "batch_ns": batch_ns,
        "bytes": len(pickle.dumps(model)),
        "auc": roc_auc_score(test_labels, scores, multi_class="ovr"),
        "accuracy": float(np.mean(probabilities.argmax(axis=1) == test_labels)),
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
