"""When one check's cadence, window and days let it run."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Annotated, ClassVar
from zoneinfo import ZoneInfo

from pydantic import PlainValidator

from heartbeat.core.settings import Settings
from heartbeat.core.times import DAY, EPOCH, MINUTE, Duration

_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_RANGES = {"weekdays": "mon-fri", "weekends": "sat-sun"}
_TO = re.compile(r"\s*(?:[-\u2010-\u2015\u2212]|\bto\b)\s*")
_TIME_OF_DAY = re.compile(r"(\d{1,2})(?:[:.]([0-5]\d))?\s*(am|pm)?")


@dataclass(frozen=True)
class Window:
    """A part of the day on the wall clock. The end is excluded, and may be past midnight."""

    opens: timedelta
    length: timedelta

    def holds(self, local: datetime) -> bool:
        since_midnight = timedelta(hours=local.hour, minutes=local.minute)
        return (since_midnight - self.opens) % DAY < self.length

    def __str__(self) -> str:
        start = datetime.combine(EPOCH, time()) + self.opens
        return f"{start:%H:%M}-{start + self.length:%H:%M}"


ALL_DAY = Window(timedelta(0), DAY)


def _since_midnight(text: str) -> timedelta | None:
    if not (match := _TIME_OF_DAY.fullmatch(text)):
        return None
    hours, half = int(match[1]), match[3]
    if half:
        if not 1 <= hours <= 12:
            return None
        hours = hours % 12 + (12 if half == "pm" else 0)
    offset = timedelta(hours=hours, minutes=int(match[2] or 0))
    return offset if offset <= DAY else None


def parse_window(value: object) -> Window:
    sides = _TO.split(str(value).strip().lower())
    # "9-5" or "1-5pm" could mean two things, so a bare hour needs its own am or pm.
    times = [None if side.isdigit() else _since_midnight(side) for side in sides]
    match times:
        case [timedelta() as start, timedelta() as end] if start != end:
            return Window(start % DAY, (end - start) % DAY or DAY)
    raise ValueError(
        f'is {value!r}, which is not two different times of day. Write it like "09:00-21:00", '
        "or leave it out."
    )


def _weekday(name: str) -> int:
    for number, weekday in enumerate(_WEEKDAYS):
        if len(name) >= 2 and weekday.startswith(name):
            return number
    raise ValueError(f'has {name!r}, which is not a day. Write it like ["mon", "tue"].')


def parse_days(value: object) -> frozenset[int]:
    days: set[int] = set()
    for entry in value if isinstance(value, list) else str(value).split(","):
        name = str(entry).strip().lower()
        ends = [_weekday(end) for end in _TO.split(_DAY_RANGES.get(name, name), maxsplit=1)]
        days.update((ends[0] + step) % 7 for step in range((ends[-1] - ends[0]) % 7 + 1))
    if not days:
        raise ValueError("is empty, so the check would never run. Name a day, or leave it out.")
    return frozenset(days)


class CheckSettings(Settings):
    """The keys that every kind of check has. A kind adds its own, and a default for `every`."""

    waits_one_cadence: ClassVar[bool] = False  # Before its first run.

    kind: str
    every: Duration
    window: Annotated[Window, PlainValidator(parse_window)] | None = None
    days: Annotated[frozenset[int], PlainValidator(parse_days)] | None = None
    agent: str | None = None

    @property
    def day_names(self) -> list[str]:
        return [_WEEKDAYS[day][:3] for day in sorted(self.days or ())]


@dataclass(frozen=True)
class Schedule:
    """All moments are in UTC. An overnight window belongs to the day on which it opens."""

    settings: CheckSettings
    zone: ZoneInfo
    tick: timedelta

    @property
    def every(self) -> timedelta:
        return self.settings.every

    def is_open(self, now: datetime) -> bool:
        day = self._opening_day(now)
        if not self._runs_on(day):
            return False
        window = self._window
        opens = datetime.combine(day, time()) + window.opens
        if self._wall(now) < opens + window.length:
            return True
        # A clock change that leaves no tick inside a daily window moves it to just after.
        opened, closed = self._instant(opens), self._instant(opens + window.length)
        removed = closed - opened < min(self.tick, window.length)
        return self._goes_by_days and removed and now < opened + window.length

    def lateness(self, last_run: datetime | None, now: datetime) -> timedelta | None:
        """How overdue the check is, or None if it is not due. It can be due half a tick early,
        or a tick that comes a second too soon would lose a whole tick each time.
        """
        if not self.is_open(now):
            return None
        late = now - (last_run or EPOCH) - self.every
        if not self._goes_by_days:
            return late if late >= -self.tick / 2 else None
        today = self._opening_day(now)
        if last_run and (today - self._served_day(last_run)).days < round(self.every / DAY):
            return None
        # Counted from the opening too, so that one late night does not make every night late.
        return max(late, now - self._opening(today))

    def turning_points(self, last_run: datetime | None, now: datetime) -> list[datetime]:
        """The moments at which the check can become due."""
        ripe = max(now, (last_run or EPOCH) + self.every)
        first = self._opening_day(ripe) - 8 * DAY
        return [ripe, *(self._opening(first + step * DAY) for step in range(18))]

    @property
    def _window(self) -> Window:
        return self.settings.window or ALL_DAY

    @property
    def _goes_by_days(self) -> bool:
        return self.every >= DAY and bool(self.settings.window or self.settings.days)

    def _runs_on(self, day: date) -> bool:
        return self.settings.days is None or day.weekday() in self.settings.days

    def _opening_day(self, moment: datetime) -> date:
        return (self._wall(moment) - self._window.opens).date()

    def _served_day(self, run: datetime) -> date:
        """A run by hand on a day off counts for the day before it, and so delays nothing."""
        day = self._opening_day(run)
        while not self._runs_on(day):
            day -= DAY
        return day

    def _opening(self, day: date) -> datetime:
        return self._instant(datetime.combine(day, time()) + self._window.opens)

    def _wall(self, moment: datetime) -> datetime:
        return moment.astimezone(self.zone).replace(tzinfo=None)

    def _instant(self, wall: datetime) -> datetime:
        """The first moment at which the wall clock shows `wall` or has jumped past it."""
        while self._wall(moment := wall.replace(tzinfo=self.zone).astimezone(UTC)) != wall:
            wall += MINUTE
        return moment
