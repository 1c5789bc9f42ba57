"""Times contestants in turn, and prints their medians."""

import statistics
import time
from collections.abc import Callable, Mapping

Timer = Callable[[], float]


def clock(work: Callable[[], object], scale: float = 1.0) -> Timer:
    """A timer that gives the seconds that `work` takes, times `scale`."""

    def timer() -> float:
        start = time.perf_counter()
        work()
        return (time.perf_counter() - start) * scale

    return timer


def warmed(timer: Timer) -> Timer:
    """Runs `timer` once before it counts, so that the last contestant's turn costs it nothing."""
    return lambda: [timer(), timer()][1]


def compare(title: str, timers: Mapping[str, Timer], rounds: int) -> dict[str, float]:
    """Names that start with "scorelet" are ours. Each is set against the fastest of the others."""
    runs = [{name: timer() for name, timer in timers.items()} for _ in range(rounds)]
    medians = {name: statistics.median(run[name] for run in runs) for name in timers}
    best_peer = min(time for name, time in medians.items() if not name.startswith("scorelet"))
    print(title)
    for name, median in medians.items():
        ratio = f"{best_peer / median:6.2f}x" if name.startswith("scorelet") else ""
        print(f"  {name:28}{median:12,.1f} {ratio}", flush=True)
    return medians
