"""The deep forest against DF21, each with its defaults."""

import json
import subprocess
from pathlib import Path

import numpy as np
from ours import scorelet, train
from tables import WORK, Tables


def race(tables: Tables) -> None:
    for table in tables.values():
        arrays = WORK / "arrays.npz"
        np.savez(arrays, *table.arrays())
        command = [WORK / "conda/bin/python", Path(__file__).with_name("df21.py"), arrays]
        peer = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        ours = train(table, "deep-forest")
        ours |= ours["test"] | scorelet("bench", ours["output"], table.test)
        quality = "accuracy" if table.name == "letter" else "auc"
        print(f"{table.name}: {quality} {ours[quality]:.4f}, DF21 {peer[quality]:.4f}")
        for figure in ["bytes", "seconds", "batch_ns"]:
            ratio = peer[figure] / ours[figure]
            print(
                f"  {figure:10}{ours[figure]:14,.2f}{peer[figure]:18,.2f}{ratio:8.1f}x", flush=True
            )
