"""Synthetic tables, and the rows on which a converter is most likely to go wrong."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

NUMBERS = ["ratio", "annual income", "balance", "age"]
CATEGORIES = ["home", "branch"]
# LightGBM reads anything this small as zero.
TINY = np.float32(1e-35)


def loans(classes: int = 2, rows: int = 2000) -> tuple[pd.DataFrame, NDArray[np.int64]]:
    """Ratios, amounts above 2**24, signed numbers with many zeros, gaps and categories."""
    random = np.random.default_rng(classes)
    frame = pd.DataFrame(
        {
            "ratio": random.random(rows),
            "annual income": random.lognormal(16.5, 0.6, rows),
            "balance": random.normal(size=rows) * (random.random(rows) < 0.7),
            "age": random.integers(18, 80, rows),
        },
        dtype=np.float32,
    )
    home, branch = random.integers(0, 3, rows), random.integers(0, 24, rows)
    gaps = random.random((3, rows)) < 0.08
    risk = (
        2 * frame["ratio"]
        - np.log(frame["annual income"])
        + np.sin(2 * frame["balance"])
        + frame["age"] / 60
        + (home == 1)
        + (branch * 7 % 5 < 2)
        + gaps[0]
        + random.normal(0, 0.7, rows)
    )
    frame["home"] = pd.Categorical.from_codes(home, ["Own", "Rent", "with parents"])
    frame["branch"] = pd.Categorical.from_codes(branch, [5 * code for code in range(24)])
    for column, missing in zip(["ratio", "annual income", "home"], gaps, strict=True):
        frame.loc[missing, column] = np.nan
    return frame, pd.qcut(risk, np.linspace(0, 1, classes + 1) ** 0.7, labels=False).to_numpy()


def on_thresholds(frame: pd.DataFrame, thresholds: Iterable[tuple[str, float]]) -> pd.DataFrame:
    """Rows of `frame`, each with a value put on a threshold or one f32 step to either side."""
    edges = sorted({(name, value) for name, value in thresholds if abs(value) < 1e30})
    edges = edges[:: len(edges) // 1500 + 1]
    rows = frame.sample(3 * len(edges), replace=True, random_state=0).reset_index(drop=True)
    for name in {name for name, _ in edges}:
        places = np.array([place for place, edge in enumerate(edges) if edge[0] == name])
        cuts, values = (
            np.array([edges[place][1] for place in places], np.float32),
            rows[name].to_numpy().copy(),
        )
        values[3 * places] = np.nextafter(cuts, np.float32(-np.inf))
        values[3 * places + 1] = cuts
        values[3 * places + 2] = np.nextafter(cuts, np.float32(np.inf))
        rows[name] = values
    return rows


def awkward(frame: pd.DataFrame, thresholds: Iterable[tuple[str, float]] = ()) -> pd.DataFrame:
    """`frame`'s own rows, then rows with odd values and gaps in each field, then on thresholds."""
    above = np.nextafter(TINY, np.float32(1))
    odd = np.array(
        [np.nan, 0, -0.0, TINY, -TINY, above, -above, 1e-42, 1e30, -1e30] * 5, np.float32
    )
    parts = [frame[:500], on_thresholds(frame, thresholds)]
    for name in frame:
        part = frame[:50].copy()
        if frame[name].dtype == np.float32:
            part[name] = odd
        else:
            part.loc[:, name] = np.nan
        parts.append(part)
    return pd.concat(parts, ignore_index=True)


def with_unseen(frame: pd.DataFrame) -> pd.DataFrame:
    """Every seventh row gets categories that training never saw."""
    frame = frame.copy()
    for name, value in [("home", "Boat"), ("branch", 7)]:
        frame[name] = frame[name].cat.add_categories([value])
        frame.loc[::7, name] = value
    return frame
