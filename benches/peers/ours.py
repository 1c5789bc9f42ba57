"""Scorelet's side of a race, through its command line."""

import json
import subprocess
from pathlib import Path
from typing import Any

from tables import ROOT, WORK, Table

BINARY = ROOT / "target" / "release" / "scorelet"
NET = "mlp numbers=minmax activation=sigmoid"
FOREST_100 = "forest trees=100 depth=10 min-leaf=1"
BOOST_300 = "boost trees=300 leaves=31 depth=6 min-leaf=20 rate=0.1 features=1"


def scorelet(*arguments: str | Path) -> Any:
    done = subprocess.run([BINARY, *arguments, "--json"], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return json.loads(done.stdout)


def train_arguments(table: Table, model: str) -> list[str | Path]:
    """`model` is a learner's name, then any KEY=VALUE settings and --option=VALUE options."""
    name, *words = model.split()
    options = [word if word.startswith("--") else f"--set={word}" for word in words]
    output = WORK / f"{table.name}-{name}.slm"
    data: list[str | Path] = [table.train, "--test", table.test, "--target", table.target]
    return ["train", *data, "--model", name, "-o", output, *options]


def train(table: Table, model: str) -> Any:
    return scorelet(*train_arguments(table, model))
