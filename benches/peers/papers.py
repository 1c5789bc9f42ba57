"""Races for the credit papers' models, on taiwan. Training may use all cores, and scoring one."""

import os
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from ours import scorelet, train
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale, quantile_transform
from sklearn.svm import SVC
from tables import Floats, Table, Tables
from threadpoolctl import threadpool_limits
from timing import Timer, clock, compare
from torch import Tensor, nn
from torch_networks import NeuralTree, Node, tbcnn

EPOCHS = 5
BATCH = 128
# PyTorch is fastest on batches that stay in the cache.
SCORED = 500
THREADS = {1, os.cpu_count() or 1}
# Each is our default shape, with one input for each field.
NETWORKS: dict[str, tuple[Callable[[Tensor], nn.Module], float]] = {
    "ndt hidden=64 depth=5": (lambda rows: NeuralTree(rows.shape[1], 64, 5), 0.005),
    "node layers=2 trees=64 depth=4": (lambda rows: Node(rows[:512], 2, 64, 4), 0.01),
    "tbcnn channels=16,16 hidden=64": (lambda rows: tbcnn(rows.shape[1], 16, 64), 0.002),
}


def scaled(table: Table, scale: Callable[[Floats], Any]) -> tuple[Floats, Any, Floats, Any]:
    rows, labels, test, test_labels = table.arrays()
    both = np.ascontiguousarray(scale(np.concatenate([rows, test])), np.float32)
    return both[: len(rows)], labels, both[len(rows) :], test_labels


def our_scoring(table: Table, model: str) -> tuple[Timer, str]:
    """A timer of nanoseconds a row in a batch, and the stages' shapes."""
    trained = train(table, f"{model} --calibration=none")
    shapes = "; ".join(stage["shape"] for stage in trained["stages"])
    print(f"  scorelet: AUC {trained['test']['auc']:.4f}; {shapes}")
    return lambda: scorelet("bench", trained["output"], table.test)["batch_ns"], shapes


def fit(network: nn.Module, rate: float, rows: Tensor, labels: Tensor, threads: int) -> None:
    torch.set_num_threads(threads)
    optimizer = torch.optim.Adam(network.train().parameters(), rate, fused=True)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(rows)).split(BATCH):
            optimizer.zero_grad()
            logits = network(rows[batch])[:, 0]
            nn.functional.binary_cross_entropy_with_logits(logits, labels[batch]).backward()
            optimizer.step()


def network(table: Table, model: str) -> None:
    build, rate = NETWORKS[model]
    rows, labels, test, test_labels = map(torch.tensor, scaled(table, quantile_transform))
    model += f" numbers=quantile batch={BATCH} rate={rate} dropout=0.1"
    timed = f"{model} epochs={EPOCHS} patience=0 --calibration=none"
    peer = build(rows)

    def training(threads: int) -> Timer:
        return clock(lambda: fit(peer, rate, rows, labels.float(), threads), 1e3 / EPOCHS)

    timers = {"scorelet": lambda: 1e3 / EPOCHS * train(table, timed)["seconds"]}
    timers |= {f"PyTorch, threads={threads}": training(threads) for threads in THREADS}
    compare(f"{model}: an epoch, ms", timers, 3)

    def scoring(name: str, forward: Callable[[Tensor], Tensor]) -> dict[str, Timer]:
        parts = test[: len(test) // SCORED * SCORED].split(SCORED)
        logits = torch.cat([forward(part) for part in parts])[:, 0]
        print(f"  {name}: AUC {roc_auc_score(test_labels[: len(logits)], logits):.4f}")
        return {name: clock(lambda: [forward(part).sigmoid() for part in parts], 1e9 / len(logits))}

    torch.set_num_threads(1)
    with torch.no_grad():
        timers = {"scorelet": our_scoring(table, model)[0]} | scoring("PyTorch", peer.eval())
        compiled = torch.compile(peer, dynamic=False, options={"freezing": True})
        compare("in a batch, ns a row", timers | scoring("PyTorch, compiled", compiled), 7)


def networks(tables: Tables) -> None:
    torch.manual_seed(0)
    # Without this, subnormal numbers could slow the peer.
    torch.set_flush_denormal(True)
    for model in NETWORKS:
        network(tables["taiwan"], model)
    torch.set_flush_denormal(False)


def distances(tables: Tables) -> None:
    """scikit-learn gets as many training rows as leave it with the points that we store."""
    table = tables["taiwan"]
    rows, labels, test, test_labels = scaled(table, minmax_scale)

    def stored(model: str) -> tuple[Timer, int]:
        timer, shapes = our_scoring(table, f"{model} numbers=minmax")
        return timer, int(re.findall(r"(\d+) points", shapes)[0])

    def peer(name: str, score: Callable[[], Any]) -> dict[str, Timer]:
        print(f"  {name}: AUC {roc_auc_score(test_labels, score()):.4f}")
        return {name: clock(score, 1e9 / len(test))}

    def neighbours(points: int, count: int, algorithm: str) -> dict[str, Timer]:
        fitted = KNeighborsClassifier(count, algorithm=algorithm)
        fitted.fit(rows[:points], labels[:points])
        return peer(f"scikit-learn, {algorithm}", lambda: fitted.predict_proba(test)[:, 1])

    with threadpool_limits(1):
        for store, count in [("centres", 15), ("rows", 5)]:
            timer, points = stored(f"knn store={store} neighbours={count}")
            timers = {"scorelet": timer}
            timers |= neighbours(points, count, "brute") | neighbours(points, count, "kd_tree")
            compare(f"the nearest {count} of {points} points, ns a row", timers, 3)

        timer, points = stored("svm kernel=rbf")
        machines = (SVC().fit(rows[:count], labels[:count]) for count in range(100, len(rows), 2))
        machine = next(machine for machine in machines if len(machine.support_) >= points)
        timers = {"scorelet": timer} | peer("scikit-learn", lambda: machine.decision_function(test))
        compare(f"RBF SVM of {points} and {len(machine.support_)} points, ns a row", timers, 5)
