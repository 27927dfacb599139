"""One tick: read, claim, gather, judge, commit, deliver."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from heartbeat.core import budget, courier, outbox, transitions
from heartbeat.core.deadline import Deadline
from heartbeat.core.errors import CheckError, StoreBusyError, StoreError
from heartbeat.core.failures import explain
from heartbeat.core.files import Workspace
from heartbeat.core.items import SILENCE, TickResult
from heartbeat.core.metering import Meter, ModelUse
from heartbeat.core.ports import Check, Context, Destination, Model, Outcome
from heartbeat.core.recording import Recorder
from heartbeat.core.records import Draft, Memory, Records, Told
from heartbeat.core.state import State
from heartbeat.core.terms import Call, Rules
from heartbeat.core.transitions import LeaseLostError, Plan

T = TypeVar("T")


@dataclass(frozen=True)
class Parts:
    rules: Rules
    records: Records
    checks: Mapping[str, Check]
    model: Model | None
    destinations: Mapping[str, Destination]
    workspace: Workspace


class Tick:
    def __init__(self, parts: Parts, call: Call, deadline: Deadline, *, dry_run: bool) -> None:
        self.parts, self.rules, self.records = parts, parts.rules, parts.records
        self.call, self.dry_run, self.deadline = call, dry_run, deadline
        # The check ends early enough to commit, and delivery early enough to release.
        self.check_deadline = Deadline(deadline.ends - min(30, deadline.remaining / 4))
        self.send_deadline = Deadline(deadline.ends - min(5, deadline.remaining / 10))
        self.month = budget.month_of(call.now, self.rules.zone)
        self.use = ModelUse(configured=parts.model is not None)
        self.told = Told()
        self.outcome = Outcome()
        self.attempts: list[outbox.Attempt] = []

    def run(self) -> TickResult:
        draft = Draft(self.records.state(self.check_deadline))
        plan = transitions.plan(draft, self.rules, self.call)
        if self.dry_run:
            return self._rehearse(draft, plan)
        if not plan.needs_lease:
            return plan.result
        try:
            plan, state = self.records.change(self._claim, self.check_deadline, self.call.now)
        except StoreBusyError:
            return TickResult(status="busy", reason="other ticks are claiming")
        result = plan.result
        try:
            if plan.check:
                self.outcome = self._gather_and_judge(plan.check, plan, state)
                result, state = self._write(partial(self._commit, plan.check, plan))
            if plan.needs_lease and state.lease:
                result.text = _joined(result.text, *self._deliver(state))
        except LeaseLostError:
            return TickResult(status="busy", reason="its lease ran out and another tick took over")
        if tidy_up := self.outcome.after_commit:
            with suppress(CheckError, StoreError, TimeoutError):  # The next run tries again.
                self.deadline.at_most(10).run(partial(tidy_up, self.deadline.at_most(10)))
        return result

    def _claim(self, draft: Draft) -> tuple[Plan, State]:
        return transitions.claim(draft, self.rules, self.call), draft.state

    def _gather_and_judge(self, name: str, plan: Plan, state: State) -> Outcome:
        limit, model = self.check_deadline, self.parts.model
        memory, self.told = self.records.memory(name, self._kind(name), limit)
        meter = model and Meter(model, partial(self._reserve, name), self.use, limit)
        context = Context(
            now=self.call.now,
            zone=self.rules.zone,
            tick=self.rules.tick,
            deadline=limit,
            dry_run=self.dry_run,
            only_woken=plan.only_woken,
            last_run=state.entry(name).last_run,
            memory=memory,
            checkpoint=partial(self._checkpoint, name),
            told=self.told.mail,
            judge=meter.judge if meter else None,
            converse=meter.ask if meter else None,
        )
        try:
            return limit.run(lambda: self.parts.checks[name].run(context))
        except (StoreError, LeaseLostError):
            raise
        except Exception as error:
            return Outcome(failure=explain(error, self.rules.timeout, limit))

    def _commit(self, name: str, plan: Plan, draft: Draft) -> tuple[TickResult, State]:
        transitions.held(draft.state, self.call)
        self.use.settle(draft.state, self.month, self._account(name))
        result = self._record(name, plan, draft)
        draft.told = self.told.with_reported(self.outcome.items, self._kind(name))
        transitions.begin_delivery(draft.state, self.rules, self.call)
        return result, draft.state

    def _deliver(self, state: State) -> list[str]:
        due = outbox.due(state, self.rules.routes, self.call.now)
        # Send before marking: a crash in between repeats a message under the same id, which the
        # receiver can drop. The other order would lose it unnoticed.
        self.attempts = courier.deliver(due, self.parts.destinations, self.send_deadline)
        return self._write(lambda d: transitions.release(d, self.rules, self.call, self.attempts))

    def _rehearse(self, draft: Draft, plan: Plan) -> TickResult:
        """Everything but the writes. Only spend is stored, because the cap is a hard one."""
        if not (name := plan.check):
            return plan.result
        self.outcome = self._gather_and_judge(name, plan, draft.state)
        if self.use.spend.calls:
            self._write(lambda real: self.use.settle(real.state, self.month, self._account(name)))
        return self._record(name, plan, draft)

    def _record(self, name: str, plan: Plan, draft: Draft) -> TickResult:
        recorder = Recorder(draft, self.rules, self.call)
        result = recorder.run(name, plan.result.reason, self.outcome, self.use)
        # The claim may have found that an earlier tick died. Without [notify], only this says so.
        result.text = _joined(plan.result.text, result.text)
        return result

    def _reserve(self, name: str, usd: float) -> bool:
        def reserve(draft: Draft) -> bool:
            if not self.dry_run:
                self._still_checking(draft.state)
            return budget.reserve(
                draft.state, self.month, self._account(name), usd, self.rules.budget_usd
            )

        return self.records.change(reserve, self.check_deadline)

    def _checkpoint(self, name: str, memory: Mapping[str, Any]) -> None:
        def save(draft: Draft) -> None:
            self._still_checking(draft.state)
            draft.memories.append(Memory(check=name, kind=self._kind(name), data=dict(memory)))

        if not self.dry_run:
            self.records.change(save, self.check_deadline)

    def _still_checking(self, state: State) -> None:
        """A check that timed out lives on in its thread, and must not write after the commit."""
        if not transitions.held(state, self.call).check:
            raise LeaseLostError

    def _write(self, edit: Callable[[Draft], T]) -> T:
        return self.records.change(edit, self.deadline, self.call.now)

    def _kind(self, name: str) -> str:
        return self.rules.schedules[name].settings.kind

    def _account(self, name: str) -> str:
        return budget.account(self._kind(name), name)


def _joined(*texts: str) -> str:
    return "\n".join(text for text in texts if text != SILENCE) or SILENCE
