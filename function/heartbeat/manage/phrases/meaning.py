"""Turns the phrases that were found in a sentence into a moment."""

import re
from calendar import monthrange
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from heartbeat.core.dates import MORNING, UnclearDateError, read_moment
from heartbeat.core.times import DAY, HOUR, MINUTE
from heartbeat.manage.phrases.finding import AMOUNT, NUMBERS, WEEKDAYS, Phrases

_COUNTS = NUMBERS | {"half": 0.5, "couple": 2, "few": 3}
_UNITS = {"s": MINUTE / 60, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_DAYS_AHEAD = {"today": 0, "later today": 0, "tonight": 0, "day after tomorrow": 2}
_PARTS_OF_DAY = {
    "morning": time(9),
    "noon|midday|lunch.*": time(12),
    "afternoon": time(15),
    "eod|.*end of .*": time(17),
    "evening": time(18),
    "night": time(20),
    "midnight": time(23, 59),
}
_FRACTIONS = {"half past": 30, "quarter past": 15, "quarter to": -15}
_EARLY_TASK = re.compile(r"\b(?:wake|get up|breakfast)\b", re.IGNORECASE)
_FURTHEST = 50 * 365 * DAY


@dataclass(frozen=True)
class Due:
    moment: datetime
    day_was_said: bool = True
    clock_was_said: bool = True

    def allows(self, other: datetime, zone: ZoneInfo) -> bool:
        """Whether `other` differs only in what had to be assumed."""
        mine, theirs = self.moment.astimezone(zone), other.astimezone(zone)
        same_clock = (mine.hour % 12, mine.minute) == (theirs.hour % 12, theirs.minute)
        if self.day_was_said:
            return mine.date() == theirs.date() and not self.clock_was_said
        return same_clock


@dataclass(frozen=True)
class Reckoner:
    now: datetime
    zone: ZoneInfo

    def due(self, phrases: Phrases, task: str) -> Due | None:
        if not phrases:
            return None
        this_minute = self.now.replace(second=0, microsecond=0)
        delay = phrases.get("delay")
        if delay and not re.search("(?i)day|week|month|year|[dw]$", delay["length"]):
            return Due(max(this_minute + self._length(delay), this_minute + MINUTE))
        self._check_zone(phrases.get("clock"))
        days, clocks = self._days(phrases), _clocks(phrases, task)
        shift = self._shift(phrases.get("shift"), DAY if days and not clocks else HOUR)
        times = clocks or [_since_midnight(MORNING)]
        # "Friday at 9", said on a Friday at noon, is next week's morning; "at 9" alone is tonight.
        choices = [(day, clock) for clock in times for day in days]
        choices = choices or [(self._today + n * DAY, clock) for n in (0, 1) for clock in times]
        moments = [self._at(day, clock + shift) for day, clock in choices]
        # An exact time that has passed is due at once; a vague one such as "today", in an hour.
        passed = max(moments) if "clock" in phrases else this_minute + HOUR
        moment = next((each for each in moments if each > self.now), passed)
        return Due(moment, day_was_said=bool(days), clock_was_said=bool(clocks))

    def end_of(self, day: re.Match[str]) -> datetime:
        return self._at(self._named_days(day)[0], DAY)

    @property
    def _today(self) -> date:
        return self.now.astimezone(self.zone).date()

    def _at(self, day: date, since_midnight: timedelta) -> datetime:
        return (datetime.combine(day, time(), self.zone) + since_midnight).astimezone(UTC)

    def _check_zone(self, clock: re.Match[str] | None) -> None:
        def any_season(name: str) -> str:
            return re.sub("[SD]T$", "T", name.upper())

        own = any_season(self.now.astimezone(self.zone).tzname() or "")
        if clock and clock["zone"] and any_season(clock["zone"]) != own:
            raise UnclearDateError(f'"{clock[0]}" is in another time zone')

    def _days(self, phrases: Phrases) -> list[date]:
        """The days that may be meant, the likeliest first."""
        named, part = phrases.get("day"), phrases.get("part")
        days = self._named_days(named) if named else []
        if "week" in phrases:
            monday = self._today + (7 - self._today.weekday()) * DAY
            days = [monday + days[0].weekday() * DAY if days else monday]
        if delay := phrases.get("delay"):
            return [(days or [self._today])[0] + self._length(delay)]
        # "At 8 this evening" is today, and "at 8 in the morning" the next such time.
        return days or ([self._today] if part and part["this"] else [])

    def _named_days(self, found: re.Match[str]) -> list[date]:
        today = self._today
        if written := found["date"]:
            try:
                moment = read_moment(written, self.now, self.zone, "morning", ahead=True)
            except UnclearDateError as error:
                raise UnclearDateError(f'"{written}" {error}') from None
            return [moment.astimezone(self.zone).date()]
        if found["nth"]:
            first = _months_on(today, 1).replace(day=1) if "next" in found[0].lower() else today
            coming = (first + ahead * DAY for ahead in range(63))
            if days := [day for day in coming if day.day == int(found["nth"][:-2])]:
                return days
            raise UnclearDateError(f'"{found["nth"]}" is not a day of any month')
        name = found["named"].lower()
        if name.endswith("month"):
            first = _months_on(today, 1).replace(day=1)
            return [first if name == "next month" else first - DAY]
        if name in _DAYS_AHEAD or name.startswith(("tom", "tm")):
            return [today + _DAYS_AHEAD.get(name, 1) * DAY]
        weekday = "sat" if name.endswith("weekend") else name.split()[-1][:3]
        ahead = ([day[:3] for day in WEEKDAYS].index(weekday) - today.weekday()) % 7
        if name == "this weekend" and today.weekday() >= 5:
            return [today]
        if name.startswith("next"):
            return [today + (ahead or 7) * DAY]
        return [today + ahead * DAY, today + (ahead + 7) * DAY]  # Friday's 9:00 may have passed.

    def _shift(self, found: re.Match[str] | None, unsaid: timedelta) -> timedelta:
        if not found:
            return timedelta()
        words = found[0].lower()
        length = self._length(found) if found["length"] else DAY if "day" in words else unsaid
        return -length if words.endswith("before") else length

    def _length(self, found: re.Match[str]) -> timedelta:
        total, months = timedelta(), 0.0
        for words, half_before, unit, half_after in re.findall(AMOUNT, found["length"].lower()):
            named = sum(_COUNTS.get(word, 0) for word in re.split("[ -]", words))
            count = float(words) if words[0].isdigit() else named or 1
            count += 0.5 * bool(half_before or half_after)
            if unit.startswith(("mo", "y")):
                months += count * (12 if unit[0] == "y" else 1)
            else:
                total += count * _UNITS[unit[0]]
        if total + months * 30 * DAY > _FURTHEST:
            raise UnclearDateError(f'"{found[0]}" is too far off')
        return total + (_months_on(self._today, int(months)) - self._today) + months % 1 * 30 * DAY


def _months_on(day: date, months: int) -> date:
    years, month = divmod(day.month - 1 + months, 12)
    _, last_day = monthrange(day.year + years, month + 1)
    return date(day.year + years, month + 1, min(day.day, last_day))


def _since_midnight(clock: time) -> timedelta:
    return clock.hour * HOUR + clock.minute * MINUTE


def _clocks(phrases: Phrases, task: str) -> list[timedelta]:
    """The times that may be meant, the likeliest first. A night's small hours are over 24."""
    tonight = "day" in phrases and "tonight" in phrases["day"][0].lower()
    part = phrases["part"]["part"].lower() if "part" in phrases else "night" * tonight
    if not (clock := phrases.get("clock")):
        named = (at for names, at in _PARTS_OF_DAY.items() if re.fullmatch(names, part))
        return list(map(_since_midnight, named))
    minutes = int(clock["minute"] or 0) + _FRACTIONS.get((clock["fraction"] or "").lower(), 0)
    return [hour * HOUR + minutes * MINUTE for hour in _hours(clock, part, task)]


def _hours(clock: re.Match[str], part: str, task: str) -> list[int]:
    hour = NUMBERS.get(clock["hour"].lower()) or int(clock["hour"])
    half = (clock["half"] or "").strip().lower()[:1]
    morning, evening = hour % 12, hour % 12 + 12
    if hour > 12 or (half != "p" and part.endswith("night") and morning < 5):
        return [hour if hour > 12 else morning + 24]
    if half in ("a", "p"):
        crosses_noon = morning > int(clock["last_hour"] or 11) % 12  # As "11-1pm" does.
        return [morning if (half == "a") != crosses_noon else evening]
    if clock["hour"].startswith("0") or part == "morning":
        return [morning]
    if part:
        return [evening]
    if _EARLY_TASK.search(task):
        return [morning]
    # Nobody who says "at 3" means the middle of the night.
    return [morning, evening] if 7 <= hour <= 11 else [evening]
