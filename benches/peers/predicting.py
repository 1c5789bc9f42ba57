"""`predict` on a million-row CSV, file to file and on all cores, against polars and a peer."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yggdrasil
from cells import Cell
from contestants import as_treelite, compile_lleaves
from ours import BINARY, scorelet
from tables import WORK, Table, Tables
from timing import Timer, compare

ROWS = 10**6


def write_rows(table: Table, path: Path) -> None:
    """The table's rows, drawn again with their amounts jittered."""
    frame = pd.read_csv(table.test).drop(columns=["ID", table.target])
    frame = frame.sample(ROWS, replace=True, random_state=0)
    amounts = frame.filter(regex="AMT|LIMIT")
    jitter = np.random.default_rng(0).lognormal(0, 0.3, amounts.shape)
    frame[amounts.columns] = (amounts * jitter).round().astype(int)
    frame.to_csv(path, index=False)


def measure(command: list[str | Path]) -> tuple[float, float]:
    """Milliseconds and peak megabytes. A peer prints its own time, which leaves out its imports."""
    done = subprocess.run(
        ["/usr/bin/time", "-f", "%M %e", *command], capture_output=True, text=True, check=True
    )
    kibibytes, seconds = done.stderr.split()[-2:]
    return 1e3 * float(seconds if command[0] == BINARY else done.stdout.split()[-1]), int(
        kibibytes
    ) * 1024 / 1e6


def race(tables: Tables) -> None:
    table, cell = tables["taiwan"], Cell.load("taiwan-lightgbm", tables)
    rows, model = WORK / "applicants.csv", cell.folder / "named.slm"
    write_rows(table, rows)
    scorelet(
        "import",
        cell.source,
        "-o",
        model,
        "--data",
        table.train,
        "--target",
        table.target,
        "--ignore",
        "ID",
    )
    # These two are the fastest peers in batches. Their caches are filled before the clock starts.
    compile_lleaves(cell, 34)
    yggdrasil.convert(cell, as_treelite(cell.model))
    outputs = {name: WORK / f"predicted-{name}.csv" for name in ["scorelet", "lleaves", "ydf"]}
    script = Path(__file__).with_name("polars_predict.py")
    peaks = {}

    def timer(name: str) -> Timer:
        command: list[str | Path] = [sys.executable, script, name, cell.folder, rows, outputs[name]]
        if name == "scorelet":
            command = [BINARY, "predict", model, rows, "-o", outputs[name]]

        def run() -> float:
            milliseconds, peaks[name] = measure(command)
            return milliseconds

        return run

    timers = {name if name == "scorelet" else f"polars and {name}": timer(name) for name in outputs}
    compare(f"{ROWS:,} rows of {cell.name}, ms", timers, 5)
    found = {name: pd.read_csv(path, usecols=["p_1"])["p_1"] for name, path in outputs.items()}
    for name, peak in peaks.items():
        missed = ((found[name] - found["scorelet"]).abs() > 1e-4).mean()
        print(f"  {name:12}{peak:8,.0f} MB at the peak, and {missed:.3%} of rows differ")
        if missed > 0.05 or len(found[name]) != ROWS:
            raise RuntimeError(f"{name} does not score the same model")

    longer = WORK / "applicants-ten-times.csv"
    with longer.open("wb") as output:
        for copy in range(10):
            with rows.open("rb") as lines:
                if copy:
                    lines.readline()
                shutil.copyfileobj(lines, output)
    milliseconds, peak = measure([BINARY, "predict", model, longer, "-o", outputs["scorelet"]])
    print(
        f"{10 * ROWS:,} rows: scorelet takes {milliseconds:,.0f} ms, and {peak:,.0f} MB at the peak"
    )
    for path in [rows, longer, *outputs.values()]:
        path.unlink()
