"""The part of a run that needs no model: notes that are due, unclear or expired."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from heartbeat.checks.checklist.memory import Memory
from heartbeat.checks.checklist.notebook import FILE, Notebook
from heartbeat.checks.checklist.notes import Note
from heartbeat.core.deadline import Deadline
from heartbeat.core.errors import CheckError
from heartbeat.core.items import Item
from heartbeat.core.ports import Context
from heartbeat.core.text import digest
from heartbeat.core.times import clock, iso

NOTES_PER_RUN = 50


def note_item(note: Note, context: Context) -> Item:
    at = iso(note.due, context.zone) if note.due else None
    return Item(id=note.id, kind="reminder", title=note.text, at=at, detail=note.unclear)


class DueNotes:
    def __init__(
        self, context: Context, notebook: Notebook, notes: Sequence[Note], memory: Memory
    ) -> None:
        self.context, self.notebook, self.notes, self.memory = context, notebook, notes, memory
        present = {note.id for note in notes}
        self.delivered, self.pointed_out = memory.delivered & present, memory.pointed_out & present
        self.told: list[tuple[Item, str]] = []
        self.failure: CheckError | None = None

    def tell(self) -> None:
        self._archive_left_overs()
        now = self.context.now
        due = [note for note in self.notes if note.is_due(now) and note.id not in self.delivered]
        for note in due[:NOTES_PER_RUN]:
            assert note.due
            late = now - note.due > 2 * self.context.tick
            since = f" (was due {clock(note.due, self.context.zone)})" if late else ""
            item = note_item(note, self.context).model_copy(update={"urgency": "high"})
            self.told.append((item, f"Reminder: {note.text}{since}"))
            self.delivered.add(note.id)
        unclear = [note for note in self.notes if note.unclear and note.id not in self.pointed_out]
        for note in unclear[:NOTES_PER_RUN]:
            item = Item(id=digest(note.id), kind="problem", title=note.text, detail=note.unclear)
            problem = f'In {FILE}, the date of "{note.text}" is unclear: {note.unclear}.'
            self.told.append((item, f"{problem} Write it like 2027-01-08 09:00."))
            self.pointed_out.add(note.id)

    def not_for_the_model(self) -> list[Note]:
        return [n for n in self.notes if (n.timed or n.by_model) and n.id not in self.delivered]

    def remember(self) -> None:
        self.memory.delivered, self.memory.pointed_out = self.delivered, self.pointed_out

    def wake_ups(self, added: Sequence[Note]) -> list[datetime]:
        # One that is due already, and did not fit this run, wakes the very next tick.
        soon = self.context.now + timedelta(seconds=1)
        waiting = (note for note in (*self.notes, *added) if note.id not in self.delivered)
        return [max(note.due, soon) for note in waiting if note.due]

    def archiving(self) -> Callable[[Deadline], None] | None:
        leaving = {note.id: "expired" for note in self.notes if note.has_expired(self.context.now)}
        leaving |= dict.fromkeys(self.delivered, "delivered")
        if not leaving:
            return None
        return lambda limit: replace(self.notebook, deadline=limit).archive(leaving)

    def _archive_left_overs(self) -> None:
        """These should have left after an earlier commit, so this time a failure is told."""
        try:
            if self.delivered and not self.context.dry_run:
                self.notebook.archive(dict.fromkeys(self.delivered, "delivered"))
        except CheckError as error:
            self.failure = error
