"""One line of the table, and how two things are timed in turn."""

import time
from collections.abc import Callable
from dataclasses import asdict, dataclass
from statistics import median


@dataclass
class Row:
    measure: str
    value: float
    beside: float | None
    unit: str
    at_most: float
    """For the ratio of value to beside, or for the value if nothing is beside it."""

    @property
    def ratio(self) -> float | None:
        return None if self.beside is None else self.value / self.beside

    @property
    def is_met(self) -> bool:
        return (self.value if self.ratio is None else self.ratio) <= self.at_most

    def as_json(self) -> dict[str, object]:
        return asdict(self) | {"ratio": self.ratio, "met": self.is_met}

    def __str__(self) -> str:
        found = f"(at most {self.at_most:g} {self.unit})"
        if self.ratio is not None:
            found = (
                f"beside {self.beside:.3g}: {_times(self.ratio)} (at most {_times(self.at_most)})"
            )
        verdict = "met" if self.is_met else "MISSED"
        return f"{verdict:7}{self.measure:48}{self.value:8.3g} {self.unit:4}{found}"


def _times(ratio: float) -> str:
    return f"{ratio:.2f}x" if ratio >= 1 else f"1/{1 / ratio:.3g}"


def in_turns(rounds: int, *works: Callable[[], object]) -> list[float]:
    """The median milliseconds of each. They alternate, so that noise hits all alike."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(rounds):
        for work, taken in zip(works, times, strict=True):
            started = time.perf_counter()
            work()
            taken.append((time.perf_counter() - started) * 1000)
    return [median(taken) for taken in times]
