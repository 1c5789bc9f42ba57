"""Training races at equal settings, on all cores, from rows in memory to a finished model."""

import os
import re
import subprocess

import lightgbm
import numpy as np
import pandas as pd
import ydf
from ours import BINARY, NET, train, train_arguments
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import minmax_scale
from tables import WORK, Table, Tables
from timing import Timer, clock, compare

EPOCHS = 20
# LightGBM's defaults.
BOOST = "boost trees=100 leaves=31 min-leaf=20 rate=0.1 features=1 bins=255 penalty=0.001"


def ours(table: Table, model: str, scale: float = 1e3) -> Timer:
    return lambda: scale * float(train(table, f"{model} --calibration=none")["seconds"])


def net(table: Table) -> None:
    rows, labels, _, _ = table.arrays()
    rows = minmax_scale(rows).astype(np.float32)
    options = {"batch_size": 128, "max_iter": EPOCHS, "n_iter_no_change": EPOCHS}
    peer = MLPClassifier((100, 85), "logistic", **options)
    timers = {
        "scorelet": ours(table, f"{NET} epochs={EPOCHS} patience=0 dropout=0", 1e3 / EPOCHS),
        "scikit-learn": clock(lambda: peer.fit(rows, labels), 1e3 / EPOCHS),
    }
    compare(f"{table.name}: an epoch of the 100-85 sigmoid net, ms", timers, 5)


def forest(table: Table) -> None:
    rows, labels, _, _ = table.arrays()
    columns = {f"f{field}": column.copy() for field, column in enumerate(rows.T)}
    options = {"num_trees": 100, "max_depth": 16, "min_examples": 5, "num_threads": os.cpu_count()}
    peer = ydf.RandomForestLearner(label="label", compute_oob_performances=False, **options)
    timers = {
        "scorelet": ours(table, "forest trees=100 depth=16 min-leaf=5"),
        "YDF": clock(lambda: peer.train(columns | {"label": labels}, verbose=0), 1e3),
    }
    compare(f"{table.name}: a forest of 100 trees, depth 16, ms", timers, 3)


def boost(table: Table, rounds: int) -> None:
    rows, labels, _, _ = table.arrays()

    def peer(layout: str) -> Timer:
        model = lightgbm.LGBMClassifier(verbose=-1).set_params(**{f"force_{layout}_wise": True})
        return clock(lambda: model.fit(rows, labels), 1e3)

    timers = {"scorelet": ours(table, BOOST)}
    timers |= {f"LightGBM, {layout}-wise": peer(layout) for layout in ["col", "row"]}
    compare(f"{table.name}: 100 rounds of 31 leaves, ms", timers, rounds)
    # Both stop splitting where nothing gains, so the work done is not quite the same.
    shapes = " ".join(stage["shape"] for stage in train(table, BOOST)["stages"])
    splits = sum(int(count) for count in re.findall(r"(\d+) split", shapes))
    trees = lightgbm.LGBMClassifier(verbose=-1).fit(rows, labels).booster_.dump_model()["tree_info"]
    print(f"  splits: {splits}, LightGBM {sum(tree['num_leaves'] - 1 for tree in trees)}")


def race(tables: Tables) -> None:
    net(tables["taiwan"])
    for table in tables.values():
        forest(table)
        boost(table, 5)


def million(tables: Tables) -> None:
    """Taiwan's rows, drawn a million times with their amounts jittered."""
    taiwan = tables["taiwan"]
    frame = pd.read_csv(taiwan.train).drop(columns="ID").sample(10**6, replace=True, random_state=0)
    amounts = frame.filter(regex="AMT|LIMIT")
    jitter = np.random.default_rng(0).lognormal(0, 0.3, amounts.shape)
    frame[amounts.columns] = (amounts * jitter).round().astype(int)
    table = Table("million", taiwan.target, WORK / "million.csv", taiwan.test)
    frame.to_csv(table.train, index=False)
    boost(table, 3)
    print("peak memory and wall time of the whole command")
    for model in [BOOST, "forest", "deep-forest", "auto"]:
        command = ["/usr/bin/time", "-f", "%M %e", BINARY, *train_arguments(table, model)]
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
        kibibytes, seconds = done.stderr.split()[-2:]
        print(f"  {model[:28]:28}{int(kibibytes) * 1024 / 1e6:9.0f} MB {seconds:>8} s", flush=True)
