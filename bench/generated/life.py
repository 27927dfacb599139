"""One person's days: what arrives, when they read it, and when they want to be told."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cached_property
from random import Random

from bench.generated import calendar, mail
from bench.generated.calendar import ZONE

START = datetime(2027, 3, 1, tzinfo=ZONE)  # A Monday. The clocks change on the 28th.
MAIL_HOURS = range(9, 21)

FOUR_CHECKS: dict[str, dict[str, object]] = {
    "email": {"every": "30m", "window": "09:00-21:00", "vip": [mail.VIP]},
    "calendar": {"every": "2h", "window": "08:00-22:00"},
    "workspace": {"every": "24h"},
    "proactive": {"every": "24h", "window": "03:00-04:00"},
}

_MINUTE = timedelta(minutes=1)


@dataclass(frozen=True)
class Life:
    days: int

    @cached_property
    def letters(self) -> list[mail.Letter]:
        return mail.letters(START, self.days)

    @cached_property
    def meetings(self) -> list[calendar.Meeting]:
        return calendar.meetings(START, self.days)

    @cached_property
    def read_at(self) -> dict[str, datetime]:
        """By a letter's id. Each is read after one to four hours of the mail window."""
        random = Random(1)
        return {
            letter.id: _after_open_minutes(letter.arrives, random.randint(60, 240))
            for letter in self.letters
        }

    def unread(self, now: datetime) -> list[mail.Letter]:
        return [each for each in self.letters if each.arrives <= now < self.read_at[each.id]]

    def ticks(self, step: timedelta) -> list[datetime]:
        """From the evening before the first day to the morning after the last."""
        start = START.astimezone(UTC) - timedelta(hours=4)
        end = START + timedelta(days=self.days, hours=10)
        return [start + number * step for number in range((end - start) // step)]


def open_minutes(start: datetime, end: datetime) -> int:
    """How long the mail window was open between the two, rounded up."""
    minutes = -((start - end) // _MINUTE)
    return sum(_is_open(start + number * _MINUTE) for number in range(minutes))


def _after_open_minutes(moment: datetime, minutes: int) -> datetime:
    step = 10
    while minutes > 0:
        minutes -= step * _is_open(moment)
        moment += step * _MINUTE
    return moment


def _is_open(moment: datetime) -> bool:
    return moment.astimezone(ZONE).hour in MAIL_HOURS
