"""Races Scorelet against its peers and prints the ratios. Start it with `run`."""

import argparse
import os
import warnings
from pathlib import Path

import accuracy
import arm
import decisions
import deep_forest
import documents
import papers
import predicting
import scoring
import startup
import training
from tables import WORK, load_tables

RACES = {
    "net": scoring.net,
    "forest": scoring.forest,
    "boost": scoring.boost,
    "summary": scoring.summary,
    "sizes": scoring.sizes,
    "start": startup.race,
    "predict": predicting.race,
    "documents": documents.race,
    "networks": papers.networks,
    "distances": papers.distances,
    "reasons": decisions.reasons,
    "calibration": decisions.calibration,
    "training": training.race,
    "million": training.million,
    "deep-forest": deep_forest.race,
    "cortex-m4": arm.cortex_m4,
    "footprint": arm.footprint,
    "neon": arm.neon,
    "accuracy": accuracy.report,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "races",
        nargs="*",
        help=f"any of {', '.join(RACES)}, or one cell of the scoring race; by default all",
    )
    parser.add_argument("--data", type=Path, help="a folder of NAME/train.csv and NAME/test.csv")
    arguments = parser.parse_args()
    known = RACES | scoring.RACES
    if unknown := set(arguments.races) - set(known):
        parser.error(f"there is no race {unknown.pop()!r}")
    warnings.simplefilter("ignore")
    tables = load_tables(arguments.data and arguments.data.resolve())
    # Some peers leave files in the current folder.
    os.chdir(WORK)
    for name in arguments.races or RACES:
        print(f"\n== {name}", flush=True)
        known[name](tables)


if __name__ == "__main__":
    main()
