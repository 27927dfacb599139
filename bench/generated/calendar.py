"""Calendars in the style of a Google Calendar export."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from random import Random
from zoneinfo import ZoneInfo

from bench.generated import words

ZONE = ZoneInfo("Europe/Berlin")
PER_WEEKDAY = 4

_TITLES = ["Review of {topic}", "1:1 with {who}", "Call with {city}", "Planning {topic}"]
_HEAD = f"""\
BEGIN:VCALENDAR
VERSION:2.0
PRODID:-//Heartbeat//Bench//EN
BEGIN:VTIMEZONE
TZID:{ZONE.key}
BEGIN:DAYLIGHT
TZOFFSETFROM:+0100
TZOFFSETTO:+0200
DTSTART:19700329T020000
RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU
END:DAYLIGHT
BEGIN:STANDARD
TZOFFSETFROM:+0200
TZOFFSETTO:+0100
DTSTART:19701025T030000
RRULE:FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU
END:STANDARD
END:VTIMEZONE
"""
_WEEK = timedelta(weeks=1)
_HISTORY_DAYS = 3650
_OPEN_SERIES = 10


@dataclass(frozen=True)
class Meeting:
    uid: str
    title: str
    start: datetime
    end: datetime
    booked: datetime  # When it appears in the calendar.

    def component(self, *extra: str) -> str:
        random = Random(self.uid)
        guests = (words.person(random) for _ in range(random.randint(0, 5)))
        lines = [
            "BEGIN:VEVENT",
            f"UID:{self.uid}",
            f"DTSTAMP:{self.booked:%Y%m%dT%H%M%S}Z",
            _timed("DTSTART", self.start),
            _timed("DTEND", self.end),
            f"SUMMARY:{self.title}",
            "DESCRIPTION:" + " ".join(words.talk(random, random.randint(0, 4))).replace(",", "\\,"),
            *(f"ATTENDEE;CN={name};PARTSTAT=ACCEPTED:mailto:{mail}" for name, mail in guests),
            *extra,
            "END:VEVENT",
        ]
        return "".join(map(_folded, lines))


def meetings(first_midnight: datetime, days: int, seed: int = 1) -> list[Meeting]:
    """Four each weekday. One in ten is booked only three to six hours ahead."""
    random = Random(seed)
    midnights = (first_midnight + timedelta(days=day) for day in range(days))
    return [
        _meeting(random, midnight)
        for midnight in midnights
        if midnight.weekday() < 5
        for _ in range(PER_WEEKDAY)
    ]


def with_history(today: datetime, events: int) -> str:
    """Ten years of `events`, one in twenty a finished series, then open series and two weeks."""
    random = Random(events)
    components = [meeting.component() for meeting in meetings(today, 14)]
    for number in range(events + _OPEN_SERIES):
        first = _meeting(random, today - timedelta(days=random.randint(1, _HISTORY_DAYS)))
        weeks_since = (today - first.start) // _WEEK
        if number >= events:
            components += _open_series(first, first.start + (weeks_since + 1) * _WEEK, number % 3)
        elif number % 20 == 0:
            weeks = min(random.randint(2, 30), weeks_since + 1)
            until = f"UNTIL={first.start + weeks * _WEEK:%Y%m%d}T000000Z"
            ending = random.choice([f"COUNT={weeks}", until, until])
            components.append(first.component(f"RRULE:FREQ=WEEKLY;{ending}"))
        else:
            components.append(first.component())
    return document(components)


def document(components: Iterable[str]) -> str:
    return f"{_HEAD}{''.join(components)}END:VCALENDAR\n".replace("\n", "\r\n")


def _open_series(first: Meeting, upcoming: datetime, variant: int) -> list[str]:
    """Weekly without end. Its next occurrence is as planned, dropped, or moved by an hour."""
    weekly = "RRULE:FREQ=WEEKLY"
    if variant == 0:
        return [first.component(weekly)]
    if variant == 1:
        return [first.component(weekly, _timed("EXDATE", upcoming))]
    hour = timedelta(hours=1)
    moved = Meeting(first.uid, first.title, upcoming + hour, upcoming + 2 * hour, first.booked)
    return [first.component(weekly), moved.component(_timed("RECURRENCE-ID", upcoming))]


def _meeting(random: Random, midnight: datetime) -> Meeting:
    start = midnight + timedelta(hours=8, minutes=15 * random.randrange(40))
    end = start + timedelta(minutes=random.choice([15, 30, 30, 45, 60, 90]))
    hours_ahead = random.uniform(3, 6) if random.random() < 0.1 else random.uniform(24, 240)
    title = words.fill(random.choice(_TITLES), random)
    booked = start - timedelta(hours=hours_ahead)
    return Meeting(f"{random.getrandbits(96):x}@example.com", title, start, end, booked)


def _timed(name: str, moment: datetime) -> str:
    return f"{name};TZID={ZONE.key}:{moment.astimezone(ZONE):%Y%m%dT%H%M%S}"


def _folded(line: str) -> str:
    return "\n ".join(line[start : start + 70] for start in range(0, len(line), 70)) + "\n"
