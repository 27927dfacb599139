"""The calendar check: one agenda a day, then reminders and changes. It needs no model."""

from collections.abc import Sequence
from dataclasses import dataclass

from heartbeat.checks.calendar.items import event_item, problem_item
from heartbeat.checks.calendar.run import Run
from heartbeat.checks.calendar.settings import CalendarSettings
from heartbeat.checks.calendar.survey import survey
from heartbeat.checks.calendar.wording import Wording
from heartbeat.core.events import Calendar
from heartbeat.core.ports import Context, Outcome


@dataclass(frozen=True)
class CalendarCheck:
    settings: CalendarSettings
    calendars: Sequence[Calendar]

    def run(self, context: Context) -> Outcome:
        run = Run(self.settings, self.calendars, context)
        run.follow_announced()
        run.announce()
        run.remind()
        run.point_out_conflicts()
        run.name_broken()
        return run.outcome()

    def peek(self, context: Context) -> Outcome:
        end = context.now + self.settings.lookahead
        found = survey(self.calendars, context.now, end, context.deadline)
        wording = Wording(context.now, context.zone)
        minded = (entry for entry in found.entries if self.settings.minds(entry.event))
        items = [event_item(entry, "", wording) for entry in minded]
        items += [problem_item(calendar, broken) for calendar, broken in found.broken]
        return Outcome(items=items, failure=found.failure)
