"""Dates as people write them in a note."""

import re
from datetime import UTC, date, datetime, time
from typing import Literal
from zoneinfo import ZoneInfo

from heartbeat.core.times import DAY

MORNING = time(9)
MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
# "3 Jan" without a year is the first one that is no further back than this.
_RECENT_PAST = 60 * DAY
_NUMERIC = re.compile(r"\b(\d{1,2})([/.-])(\d{1,2})(?:\2(\d{4}|\d{2}))?\b")
_YEAR_FIRST = re.compile(r"\b\d{4}[/.-]\d{1,2}[/.-]\d{1,2}")
_MONTH_NAME = re.compile(MONTHS, re.IGNORECASE)


class UnclearDateError(ValueError):
    """Its message completes a sentence about the date, as in "could be two different days"."""


def read_moment(
    text: str,
    now: datetime,
    zone: ZoneInfo,
    date_alone: Literal["morning", "end"],
    *,
    ahead: bool = False,
) -> datetime:
    """A moment in UTC. It never guesses between day and month, nor what "Friday" once meant.

    `ahead` is for words that were said just now, which cannot mean a day that has passed.
    """
    from dateutil import parser

    written = text
    text = re.sub(r"(\d{4})\s*年\s*(\d\d?)\s*月\s*(\d\d?)\s*日", r"\1-\2-\3 ", text.strip())
    text = re.sub(r"\bnoon\b", "12:00", text, flags=re.IGNORECASE)
    text = re.sub(r"\bmidnight\b|\b24:00$", "23:59", text, flags=re.IGNORECASE)
    # The parser would take a last bare number for a year, and "at 3" for the small hours.
    text = re.sub(r"(?<=\bat )([1-6])$", r"\1pm", text)
    text = re.sub(r"(?:(?<=\bat )|(?<=\d ))(\d\d?)$", r"\1:00", text)
    # And it would take the end of "09:00-10:00" for an offset, and "UTC+2" for two hours west.
    text = re.sub(r"(?<=\s)(\d\d?:\d\d) ?[-–] ?(\d\d?:\d\d)$", _start_of_range, text)
    text = re.sub(r"(?:UTC|GMT)(?=[+-]\d)", "", text, flags=re.IGNORECASE)
    text = re.sub(r"(?<=\s)(\d\d?)\.(\d\d)(?=\s*(?:[ap]m)?$)", r"\1:\2", text, flags=re.IGNORECASE)
    text = _unambiguous(text)
    try:
        # Whatever differs between two readings was not in the text.
        one, other = (
            parser.parse(text, default=default, tzinfos=_known_zone)
            for default in (datetime(2000, 1, 1, 0), datetime(2004, 3, 2, 1))  # noqa: DTZ001
        )
    except (ValueError, ArithmeticError):
        raise UnclearDateError("is not a date that can be read") from None
    if (one.month, one.day) != (other.month, other.day):
        raise UnclearDateError("does not name a month and a day")
    today = now.astimezone(zone).date()
    earliest = today if ahead else today - _RECENT_PAST
    day = one.date() if one.year == other.year else _next_such_day(one, earliest)
    # A year that was not written in full may have been a day or an hour: "15 Jan 9".
    if not 1970 < day.year < 2200 or (day.year < today.year - 1 and str(day.year) not in written):
        raise UnclearDateError("is not in a likely year")
    if one.hour == other.hour:
        return datetime.combine(day, one.time(), one.tzinfo or zone).astimezone(UTC)
    day, clock = (day, MORNING) if date_alone == "morning" else (day + DAY, time())
    return datetime.combine(day, clock, zone).astimezone(UTC)


def _start_of_range(found: re.Match[str]) -> str:
    return found[1] if found[2].zfill(5) > found[1].zfill(5) else found[0]


def _unambiguous(text: str) -> str:
    """`text` with any all-number date spelled out, which the parser would otherwise guess at."""
    if _YEAR_FIRST.search(text) or _MONTH_NAME.search(text) or not (found := _NUMERIC.search(text)):
        return text
    first, second, year = int(found[1]), int(found[3]), found[4] or ""
    # Dots with a year are day first wherever they are used.
    day_first = first > 12 or (found[2] == "." and bool(year) and second <= 12)
    if not day_first and second <= 12 and first != second:
        raise UnclearDateError("could be two different days")
    day, month = (first, second) if day_first else (second, first)
    if not 1 <= month <= 12:
        raise UnclearDateError("is not a date that can be read")
    spelled = f"{day} {MONTHS.split('|')[month - 1]} {year and f'20{year}'[-4:]}"
    return f"{text[: found.start()]}{spelled} {text[found.end() :].lstrip('.')}"


def _known_zone(name: str | None, offset: int | None) -> int | None:
    if name and offset is None:
        raise ValueError("An abbreviation such as CST stands for several zones.")
    if offset and abs(offset) > 14 * 3600:
        raise ValueError("No zone is that far from UTC.")
    return offset


def _next_such_day(month_and_day: date, earliest: date) -> date:
    for year in range(earliest.year, earliest.year + 9):
        try:
            day = date(year, month_and_day.month, month_and_day.day)
        except ValueError:
            continue
        if day >= earliest:
            return day
    raise UnclearDateError("is not a date that can be read")
