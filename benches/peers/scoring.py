"""The scoring race: every peer and Scorelet on the very same model, on one thread."""

import ctypes
import json
import statistics
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np
from cells import CELLS, MODELS, Cell, has_table, network
from contestants import ADAPTERS, Contestant, compile_adapter, ours, peers
from tables import WORK, Floats, Tables
from timing import clock, compare

__all__ = ["ADAPTERS", "FIELDS", "RACES", "sigmoid_net"]

# Taiwan's.
FIELDS = 23
ROUNDS = 5
TOLERANCE = 1e-4
CALLS = {"single": "one row per call", "batch": "in a batch"}
# Each cell's latest medians, which chart.py draws.
RESULTS = WORK / "scoring.json"


def sigmoid_net(rows: Floats, labels: Any) -> Any:
    return network("logistic").fit(rows, labels)


def check(contestant: Contestant, cell: Cell) -> None:
    """A peer may round a threshold and miss a few rows, which is shown. Scorelet may not."""
    errors = np.max([np.abs(found - cell.expected).max(axis=1) for found in contestant.results], 0)
    missed = float(np.mean(~(errors <= TOLERANCE)))
    if missed or contestant.name == "scorelet":
        print(
            f"  {contestant.name}: off by up to {errors.max():.1e}, and {missed:.2%} of rows differ"
        )
    if missed > (0 if contestant.name == "scorelet" else 0.05):
        raise RuntimeError(f"{contestant.name} does not score the model of {cell.name}")


def race_cell(cell: Cell) -> dict[str, Any]:
    print(f"\n{cell.name}: {cell.fields} fields, {cell.classes} classes", flush=True)
    contestants = [ours(cell), *peers(cell)]
    for contestant in contestants:
        check(contestant, cell)
    result = {}
    for call, title in CALLS.items():
        timers = {each.name: getattr(each, call) for each in contestants if getattr(each, call)}
        peer_times = compare(f"{title}, ns a row", timers, ROUNDS)
        own, fastest = peer_times.pop("scorelet"), min(peer_times, key=peer_times.__getitem__)
        ratio = peer_times[fastest] / own
        result[call] = {"scorelet": own, "peers": peer_times, "fastest": fastest, "ratio": ratio}
    return result


def race(names: Iterable[str], tables: Tables) -> None:
    """Races some cells, and saves their results beside those of the others."""
    saved = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
    for name in names:
        if not has_table(name, tables):
            print(f"\n{name}: left out, since --data has no such table")
            continue
        saved[name] = race_cell(Cell.load(name, tables))
        RESULTS.write_text(
            json.dumps({name: saved[name] for name in MODELS if name in saved}, indent=1)
        )


def summary(_: Tables) -> None:
    """The saved results as a Markdown table."""
    saved = json.loads(RESULTS.read_text())
    print(
        "| Cell | One row | Fastest peer | Ratio | Batch | Fastest peer | Ratio |\n"
        + "|---" * 7
        + "|"
    )
    for name, result in saved.items():
        sides = [
            f"{side['scorelet']:,.0f} | {side['fastest']}, {side['peers'][side['fastest']]:,.0f}"
            f" | {side['ratio']:.1f}×"
            for side in map(result.get, CALLS)
        ]
        print(f"| {name} | {' | '.join(sides)} |")
    for call, title in CALLS.items():
        ratios = {name: result[call]["ratio"] for name, result in saved.items()}
        losses = ", ".join(name for name, ratio in ratios.items() if ratio <= 1) or "none"
        mean = statistics.geometric_mean(ratios.values())
        print(f"{title}: geometric mean {mean:.2f}x over {len(ratios)} cells; losses: {losses}")


def sizes(tables: Tables) -> None:
    """Each imported tree model against its source file."""
    print(f"  {'':20}{'source':>12}{'imported':>12}{'smaller':>9}{'error bound':>13}")
    for name in [*CELLS["boost"], *CELLS["forest"]]:
        if has_table(name, tables):
            found = Cell.load(name, tables).imported
            source, own, bound = found["source_bytes"], found["bytes"], found["error_bound"]
            print(f"  {name:20}{source:12,}{own:12,}{source / own:8.1f}x{bound:13.1e}", flush=True)


def net(tables: Tables) -> None:
    race(CELLS["net"], tables)
    library = ctypes.CDLL(str(compile_adapter("peak", WORK)))
    library.peak.restype = ctypes.c_long
    peak = library.peak() / min(clock(library.peak)() for _ in range(ROUNDS)) / 1e9
    weights = sum(layer.size for layer in Cell.load("taiwan-net", tables).model[-1].coefs_)
    reached = weights / json.loads(RESULTS.read_text())["taiwan-net"]["batch"]["scorelet"]
    print(f"\ntaiwan-net's multiply-adds per ns: {reached:.1f} of a fused peak of {peak:.1f}")


def forest(tables: Tables) -> None:
    race(CELLS["forest"], tables)


def boost(tables: Tables) -> None:
    race(CELLS["boost"], tables)


# One race for each cell. `net`, `forest` and `boost` run them all between them.
RACES: dict[str, Callable[[Tables], None]] = {name: partial(race, [name]) for name in MODELS}
