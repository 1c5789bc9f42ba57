"""Calibration, and reasons against exact Shapley values and LightGBM's contributions."""

import math
import re
import subprocess

import lightgbm
import numpy as np
import pandas as pd
from ours import BINARY, BOOST_300, scorelet, train
from tables import WORK, Table, Tables
from timing import clock, compare


def calibration(tables: Tables) -> None:
    usage = subprocess.run([BINARY, "train", "--help"], capture_output=True, text=True).stdout
    models = re.findall(r"[\w-]+", re.findall(r"possible values: (auto,[^]]*)", usage)[0])
    options = ["--calibration=none", "", "--balance=weights", "--balance=borderline-smote"]
    for table in [tables[name] for name in ["taiwan", "adult"] if name in tables]:
        print(f"{table.name}: calibration error without, with, and after each kind of balancing")
        for model in models:
            errors = [train(table, f"{model} {o}")["test"]["calibration_error"] for o in options]
            print(f"  {model:16}" + "".join(f"{error:8.4f}" for error in errors), flush=True)


def predictions(model: str, rows: pd.DataFrame, *options: str) -> pd.DataFrame:
    rows.to_csv(WORK / "rows.csv", index=False)
    scorelet("predict", model, WORK / "rows.csv", "-o", WORK / "predicted.csv", *options)
    return pd.read_csv(WORK / "predicted.csv")


def top_reason(table: Table) -> None:
    """Scores every mix of each risky applicant's values with the typical applicant's."""
    trained = train(table, "boost --bad=1")
    model, typical = trained["output"], {f["name"]: f["typical"] for f in trained["fields"]}
    rows = pd.read_csv(table.test, dtype=str, keep_default_na=False)[list(typical)]
    ours = predictions(model, rows, "--reasons", "1").nsmallest(len(rows) // 5, "points")
    count = len(typical)
    sets = (np.arange(2**count)[:, None] >> np.arange(count) & 1).astype(bool)
    mixes = np.where(sets, rows.to_numpy()[ours.index, None], np.array(list(typical.values())))
    mixed = pd.DataFrame(mixes.reshape(-1, count), columns=list(typical))
    points = predictions(model, mixed)["points"].to_numpy().reshape(len(ours), -1)
    weight = np.array([1 / count / math.comb(count - 1, size) for size in range(count)] + [0])
    sizes = sets.sum(axis=1, keepdims=True)
    costs = -points @ np.where(sets, weight[sizes - 1], -weight[sizes])
    same = np.mean(np.array(list(typical))[costs.argmax(axis=1)] == ours["reason_1"])
    print(f"{table.name}: the top reason is the exact one for {same:.1%} of {len(ours)} applicants")


def reasons(tables: Tables) -> None:
    if "hmeq" in tables:
        top_reason(tables["hmeq"])
    table = tables["taiwan"]
    rows, labels, test, _ = table.arrays()
    peer = lightgbm.LGBMClassifier(n_estimators=300, max_depth=6, verbose=-1).fit(rows, labels)
    trained = train(table, f"{BOOST_300} --bad=1")
    command = ["predict", trained["output"], table.test, "-o", WORK / "predicted.csv"]

    def contributions() -> object:
        return peer.booster_.predict(test[:1000], pred_contrib=True, num_threads=1)

    timers = {
        "scorelet, file to file": clock(
            lambda: scorelet(*command, "--reasons=4", "--threads=1"), 1e6 / len(test)
        ),
        "LightGBM": clock(contributions, 1e6 / 1000),
    }
    compare("taiwan: four reasons from 300 trees, microseconds a row on one thread", timers, 5)
    print(f"  the drift buffer has {trained['drift_bytes']} bytes")
