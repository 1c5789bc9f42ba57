"""The data that both sides of a race get."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import train_test_split

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "target" / "peers"
TARGETS = {
    "taiwan": "default",
    "loans": "Credit Default",
    "hmeq": "BAD",
    "german": "risk",
    "adult": "income",
    "distress": "Bankruptcies",
    "letter": "letter",
}

Floats = NDArray[np.float32]


@dataclass
class Table:
    name: str
    target: str
    train: Path
    test: Path

    def arrays(self) -> tuple[Floats, NDArray[np.int64], Floats, NDArray[np.int64]]:
        """Training rows and labels, then the test's, with categories as codes."""
        train = pd.read_csv(self.train)
        frame = pd.concat([train, pd.read_csv(self.test)]).drop(columns="ID", errors="ignore")
        labels = pd.factorize(frame.pop(self.target), sort=True)[0]
        for column in frame.select_dtypes(exclude="number"):
            frame[column] = pd.factorize(frame[column], sort=True)[0]
        rows, count = np.ascontiguousarray(frame, dtype=np.float32), len(train)
        return rows[:count], labels[:count], rows[count:], labels[count:]


Tables = dict[str, Table]


def load_tables(folder: Path | None) -> Tables:
    """The known tables in `folder`, and a 70/30 split of the demo data if it has no taiwan."""
    tables = {
        name: Table(name, target, folder / name / "train.csv", folder / name / "test.csv")
        for name, target in TARGETS.items()
        if folder and (folder / name).is_dir()
    }
    if "taiwan" not in tables:
        taiwan = Table("taiwan", "default", WORK / "train.csv", WORK / "test.csv")
        frame = pd.read_csv(ROOT / "fixtures" / "taiwan.csv.gz")
        parts = train_test_split(frame, test_size=0.3, stratify=frame["default"], random_state=0)
        for part, path in zip(parts, [taiwan.train, taiwan.test], strict=True):
            part.to_csv(path, index=False)
        tables["taiwan"] = taiwan
    return tables
