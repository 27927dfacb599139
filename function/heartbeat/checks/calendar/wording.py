"""The calendar check's lines. Code writes every time, in the user's zone."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from heartbeat.core.events import Event
from heartbeat.core.times import MINUTE, iso, spell


@dataclass(frozen=True)
class Wording:
    now: datetime
    zone: ZoneInfo

    def at(self, event: Event) -> str:
        if event.all_day:
            return self._date(event.start).isoformat()
        return iso(event.start, self.zone)

    def announcement(self, event: Event) -> str:
        if event.kind == "deadline":
            lead = "Deadline" if event.end >= self.now else "Overdue"
            return f"{lead}: {event.title}, due {self._when(event)}{self._countdown(event)}"
        if event.all_day:
            last = event.end - timedelta(seconds=1)
            several = self._date(last) > self._date(event.start)
            length = f"until {self._day(last)}" if several else "all day"
            return f"Upcoming: {event.title} {self._day(max(event.start, self.now))} ({length})"
        if event.start <= self.now:
            return f"Under way: {event.title}, until {self._moment(event.end).removeprefix('at ')}"
        return f"Upcoming: {event.title} {self._when(event)}{self._countdown(event)}"

    def reminder(self, event: Event) -> str:
        lead = "Starting soon" if event.start > self.now else "Just started"
        place = f" — {event.location}" if event.location else ""
        return f"{lead}: {event.title} {self._when(event)}{self._countdown(event)}{place}"

    def change(self, old: Event, new: Event) -> str:
        if (old.start, old.all_day) == (new.start, new.all_day):
            end = self._day(new.end - MINUTE) if new.all_day else self._moment(new.end)
            return f"Changed: {new.title} {self._when(new)} now ends {end}"
        return f"Moved: {new.title} is now {self._when(new)} (was {self._when(old)})"

    def cancellation(self, event: Event) -> str:
        return f"Cancelled: {event.title} {self._when(event)}"

    def conflict(self, first: Event, second: Event) -> str:
        overlap = spell(min(first.end, second.end) - second.start)
        return (
            f"Conflict: {first.title} and {second.title} overlap {self._when(second)} for {overlap}"
        )

    def _when(self, event: Event) -> str:
        return self._day(event.start) if event.all_day else self._moment(event.start)

    def _countdown(self, event: Event) -> str:
        left = event.start - self.now
        return f" ({spell(left)})" if left >= MINUTE and not event.all_day else ""

    def _moment(self, moment: datetime) -> str:
        return f"{self._day(moment)} at {moment.astimezone(self.zone):%H:%M}".removeprefix("today ")

    def _day(self, moment: datetime) -> str:
        day = self._date(moment)
        named = {-1: "yesterday", 0: "today", 1: "tomorrow"}.get((day - self._date(self.now)).days)
        return named or f"on {day:%a} {day.day} {day:%b}"

    def _date(self, moment: datetime) -> date:
        return moment.astimezone(self.zone).date()
