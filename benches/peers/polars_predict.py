"""The peers' side of the race `predict`: ENGINE FOLDER ROWS.csv OUTPUT.csv. Prints its seconds."""

import sys
import time
from pathlib import Path
from typing import Any

import polars


def load(engine: str, folder: Path) -> Any:
    """A function from a data frame to the second class's probabilities."""
    if engine == "lleaves":
        import lleaves

        compiled = lleaves.Model(str(folder / "model.txt"))
        compiled.compile(str(folder / "lleaves-34.o"), use_fp64=False)
        return lambda frame: compiled.predict(frame.to_numpy(order="c"))
    import ydf

    model = ydf.load_model(str(folder / "ydf"))
    return lambda frame: model.predict(
        {f"f{at}": column.to_numpy() for at, column in enumerate(frame)}
    )


def main() -> None:
    engine, folder, rows, output = sys.argv[1:]
    score = load(engine, Path(folder))
    schema = dict.fromkeys(polars.read_csv(rows, n_rows=1).columns, polars.Float32)
    start = time.perf_counter()
    second = polars.Series(score(polars.read_csv(rows, schema=schema)))
    columns = {"prediction": (second > 0.5).cast(polars.Int8), "p_0": 1 - second, "p_1": second}
    polars.DataFrame(columns).write_csv(output)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
