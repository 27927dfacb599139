"""The checklist: due notes by rule, and everything else by a model with tools."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Annotated, ClassVar

from pydantic import Field

from heartbeat.checks.checklist.actions import Actions
from heartbeat.checks.checklist.conversation import Conversation
from heartbeat.checks.checklist.memory import Memory
from heartbeat.checks.checklist.notebook import FILE, Notebook
from heartbeat.checks.checklist.notes import Checklist, Note
from heartbeat.checks.wording import finding_line, mail_line, with_finding
from heartbeat.core.errors import CheckError, OverBudgetError
from heartbeat.core.files import Workspace
from heartbeat.core.items import Item
from heartbeat.core.journal import Fate
from heartbeat.core.ports import Context, Finding, Outcome
from heartbeat.core.redact import redact
from heartbeat.core.schedule import CheckSettings
from heartbeat.core.text import digest, one_line
from heartbeat.core.times import DAY, Duration, clock, iso
from heartbeat.core.tools import Tool

INSTRUCTIONS_LIMIT = 20_000
NOTES_PER_RUN = 50


class ChecklistSettings(CheckSettings):
    waits_one_cadence: ClassVar[bool] = True

    every: Duration = timedelta(minutes=30)
    prompt: Annotated[str, Field(min_length=1, max_length=INSTRUCTIONS_LIMIT)] | None = None
    max_run_usd: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 0.05


@dataclass(frozen=True)
class ChecklistCheck:
    settings: ChecklistSettings
    workspace: Workspace
    tools: Sequence[Tool]
    agents: Sequence[str]
    other_checks: Sequence[str]

    def run(self, context: Context) -> Outcome:
        run = _Run(self, context)
        run.tell_notes()
        run.consult_model()
        return run.outcome()

    def peek(self, context: Context) -> Outcome:
        checklist = self.read(context) or Checklist()
        items = [note_item(note, context) for note in checklist.notes]
        if text := checklist.instructions:
            title = "prompt" if self.settings.prompt else FILE
            items.append(Item(id=digest(text), kind="checklist", title=title, detail=text))
        return Outcome(items=items)

    def notebook(self, context: Context) -> Notebook:
        return Notebook(self.workspace, context.now, context.zone, context.deadline)

    def read(self, context: Context) -> Checklist | None:
        if self.settings.prompt:
            return Checklist(instructions=self.settings.prompt)
        return self.notebook(context).read(self.other_checks)


def note_item(note: Note, context: Context) -> Item:
    at = iso(note.due, context.zone) if note.due else None
    return Item(id=note.id, kind="reminder", title=note.text, at=at, detail=note.unclear)


class _Run:
    def __init__(self, check: ChecklistCheck, context: Context) -> None:
        self.check, self.context, self.now = check, context, context.now
        self.memory = Memory.model_validate(context.memory)
        # A checkpoint must not say that notes were told: only the commit tells them.
        self.delivered, self.pointed_out = set(self.memory.delivered), set(self.memory.pointed_out)
        self.notebook = check.notebook(context)
        found = check.read(context)
        if found is None and not context.dry_run:
            self.notebook.create()
        self.checklist = found or Checklist()
        self.notes = list({note.id: note for note in self.checklist.notes}.values())
        own_notebook = None if check.settings.prompt else self.notebook
        self.actions = Actions(self.memory, check.agents, own_notebook, self.notes)
        self.result = Outcome(off_cadence=context.only_woken)
        self.lines: list[str] = []

    def tell_notes(self) -> None:
        if left_over := {n.id: "delivered" for n in self.notes if n.id in self.delivered}:
            self._archive_now(left_over)
        due = [n for n in self.notes if n.is_due(self.now) and n.id not in self.delivered]
        for note in due[:NOTES_PER_RUN]:
            assert note.due
            late = self.now - note.due > 2 * self.context.tick
            since = f" (was due {clock(note.due, self.context.zone)})" if late else ""
            item = note_item(note, self.context).model_copy(update={"urgency": "high"})
            self._report(item, f"Reminder: {note.text}{since}")
            self.delivered.add(note.id)
        unclear = [n for n in self.notes if n.unclear and n.id not in self.pointed_out]
        for note in unclear[:NOTES_PER_RUN]:
            item = Item(id=digest(note.id), kind="problem", title=note.text, detail=note.unclear)
            fix = "Write it like 2027-01-08 09:00."
            self._report(
                item, f'In {FILE}, the date of "{note.text}" is unclear: {note.unclear}. {fix}'
            )
            self.pointed_out.add(note.id)

    def consult_model(self) -> None:
        woken_for = {at: why for at, why in self.memory.wake_ups.items() if at <= self.now}
        if not (self.checklist.instructions and self.context.converse):
            self.memory.wake_ups = {}
            return
        if self.context.only_woken and not woken_for:
            return
        tools = {tool.spec.name: tool for tool in (*self.check.tools, *self.actions.tools())}
        # Short of the check's deadline, so that due notes outlive a tool that hangs.
        deadline = self.context.deadline
        context = replace(self.context, deadline=deadline.at_most(deadline.remaining * 0.8))
        conversation = Conversation(context, self.memory, tools, self.check.settings.max_run_usd)
        today = self.now.astimezone(self.context.zone).date()
        basis = digest(self.checklist.instructions, str(today), *tools)
        try:
            same = basis == self.memory.basis and not woken_for
            if not same or conversation.has_news(self.memory.readings):
                self.memory.basis = ""
                findings = conversation.hold(self._documents(woken_for.values()))
                self._finish(conversation, findings, basis)
        except OverBudgetError:
            pass
        except TimeoutError:
            slow = CheckError("its tools took too long", "Raise heartbeat.timeout.")
            self.result.failure = conversation.failure or slow
        except CheckError as error:
            self.result.failure = error
        self.result.failure = self.result.failure or conversation.failure

    def outcome(self) -> Outcome:
        present = {note.id for note in self.notes}
        self.memory.delivered = self.delivered & present
        self.memory.pointed_out = self.pointed_out & present
        wake_ups = self.memory.wake_ups.items()
        self.memory.wake_ups = {at: why for at, why in wake_ups if at > self.now - DAY}
        waiting = [n.due for n in self.notes + self.actions.added if n.id not in self.delivered]
        # One that is due already, and did not fit this run, wakes the very next tick.
        soon = self.now + timedelta(seconds=1)
        times = [max(due, soon) for due in waiting if due]
        times += [at for at in self.memory.wake_ups if at > self.now]
        leaving = {note.id: "expired" for note in self.notes if note.has_expired(self.now)}
        leaving |= dict.fromkeys(self.memory.delivered, "delivered")
        if leaving:
            self.result.after_commit = lambda limit: replace(self.notebook, deadline=limit).archive(
                leaving
            )
        self.result.memory = self.memory.model_dump(mode="json")
        self.result.text, self.result.wake_at = "\n".join(self.lines), min(times, default=None)
        return self.result

    def _archive_now(self, reasons: dict[str, str]) -> None:
        """These should have left after an earlier commit, so this time a failure is told."""
        try:
            if not self.context.dry_run:
                self.notebook.archive(reasons)
        except CheckError as error:
            self.result.failure = error

    def _documents(self, woken_for: Iterable[str]) -> dict[str, str]:
        if len(self.checklist.instructions) > INSTRUCTIONS_LIMIT:
            raise CheckError(
                f"{FILE} asks for more than the limit of {INSTRUCTIONS_LIMIT:,} characters",
                "Shorten it. Comments, ticked items and notes with a due time do not count.",
            )
        zone = self.context.zone
        hidden = (n for n in self.notes if (n.timed or n.by_model) and n.id not in self.delivered)
        documents = {
            "checklist": redact(self.checklist.instructions),
            "woken_for": "\n".join(why or "a time that you set" for why in woken_for),
            "notes_that_need_no_report": one_line("; ".join(n.text for n in hidden), 1000),
            "already_told": self.memory.said.shown(self.now, zone),
            "already_done": self.memory.done.shown(self.now, zone),
        }
        return {name: text for name, text in documents.items() if text}

    def _finish(self, conversation: Conversation, findings: list[Finding], basis: str) -> None:
        memory, zone = self.memory, self.context.zone
        for finding in findings:
            if finding.item:
                item = with_finding(conversation.mail[finding.item - 1], finding)
                self._report(item, mail_line(item))
        general = [finding for finding in findings if not finding.item]
        for item in memory.said.fresh_items(general, "checklist", self.now, zone):
            self._report(item, finding_line(item))
        self.result.handed = list(self.actions.handed.values())
        for agent, task in self.result.handed:
            memory.done.add(f"handed to {agent}: {task.title}", self.now)
        memory.basis, memory.readings = basis, list(conversation.readings.values())
        memory.wake_ups = {at: why for at, why in memory.wake_ups.items() if at > self.now}
        memory.unsettled = set()

    def _report(self, item: Item, line: str) -> None:
        self.result.items.append(item)
        self.result.fates.append(
            Fate(id=item.id, title=item.title, sender=item.sender, fate="reported")
        )
        self.lines.append(line)
