"""Timing two or more things fairly on a machine that may be busy."""

import time
from collections.abc import Callable, Mapping
from statistics import median
from typing import TypeVar

K = TypeVar("K")


def seconds_of(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def in_turns(sides: Mapping[K, Callable[[], float]], rounds: int) -> dict[K, list[float]]:
    """Each side's measurement in each round. The order reverses from one round to the next."""
    measured: dict[K, list[float]] = {name: [] for name in sides}
    order = list(sides)
    for _ in range(rounds):
        for name in order:
            measured[name].append(sides[name]())
        order.reverse()
    return measured


def ratio(these: list[float], those: list[float]) -> float:
    """The median of each round's ratio, from which slow changes of load cancel."""
    return median(this / that for this, that in zip(these, those, strict=True))
