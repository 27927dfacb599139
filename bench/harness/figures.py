"""What a benchmark reports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    name: str
    value: str
    target: str = ""
    missed: bool = False
    short_of_aim: bool = False

    @property
    def verdict(self) -> str:
        if self.missed:
            return "MISSED"
        if self.short_of_aim:
            return "met; aim missed"
        return "met" if self.target else ""


def under(name: str, value: float, limit: float, form: str, aim: float | None = None) -> Figure:
    """`form` writes a number with its unit, such as "{:.2f} s"."""
    return _limited(name, value, f"under {form.format(limit)}", value >= limit, form, aim)


def at_most(
    name: str, value: float, limit: float, form: str = "{:,}", aim: float | None = None
) -> Figure:
    return _limited(name, value, f"at most {form.format(limit)}", value > limit, form, aim)


def at_least(name: str, value: float, limit: float, form: str = "{:,}") -> Figure:
    return Figure(name, form.format(value), f"at least {form.format(limit)}", value < limit)


def none(name: str, count: int) -> Figure:
    return Figure(name, f"{count:,}", "0", count > 0)


def all_of(name: str, count: int, total: int) -> Figure:
    """A total of zero is a miss, because then nothing was tested."""
    return Figure(name, f"{count:,} of {total:,}", "all", not 0 < count == total)


def _limited(
    name: str, value: float, target: str, missed: bool, form: str, aim: float | None
) -> Figure:
    if aim is not None:
        target += f", aim {form.format(aim)}"
    return Figure(name, form.format(value), target, missed, aim is not None and value > aim)


@dataclass(frozen=True)
class Bars:
    title: str
    form: str
    values: Mapping[str, float]


@dataclass(frozen=True)
class Result:
    figures: Sequence[Figure]
    plot: Bars | None = None

    def lines(self) -> list[str]:
        rows = [(each.name, each.value, each.target, each.verdict) for each in self.figures]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
