"""The time from a model file to its first score, in a process that has only loaded the library."""

import subprocess
from pathlib import Path

from cells import Cell, forest, lightgbm
from contestants import ADAPTERS, ONNX_RUNTIME, onnx_adapter, scorelet_adapter
from tables import WORK, Tables
from timing import Timer, compare

# The first is about 1 MB as ONNX, and the others are as Scorelet files.
MODELS = {
    "taiwan-start-boost": lightgbm(450),
    "taiwan-start-long-boost": lightgbm(4700, learning_rate=0.02),
    "taiwan-start-forest": forest(23, None),
}


def race(tables: Tables) -> None:
    program = WORK / "first"
    subprocess.run(["gcc", "-O2", ADAPTERS / "first.c", "-ldl", "-o", program], check=True)

    def timer(*arguments: Path) -> Timer:
        return lambda: float(subprocess.check_output([program, *arguments]))

    for name, model in MODELS.items():
        cell = Cell.load(name, tables, model)
        timers = {
            "scorelet": timer(cell.imported["output"], scorelet_adapter(cell)),
            "ONNX Runtime": timer(cell.onnx_file, onnx_adapter(cell, cell.classes), ONNX_RUNTIME),
        }
        sizes = f"{cell.imported['bytes']:,} bytes, and {cell.onnx_file.stat().st_size:,} as ONNX"
        compare(f"{name}, {sizes}: microseconds", timers, 15)
