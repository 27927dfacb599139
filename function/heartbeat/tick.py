"""One tick: read, claim, gather, judge, commit, deliver."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

from heartbeat.core import budget, courier, outbox, transitions
from heartbeat.core.deadline import Deadline
from heartbeat.core.errors import CheckError, StoreBusyError, StoreError
from heartbeat.core.failures import explain
from heartbeat.core.items import SILENCE, TickResult
from heartbeat.core.metering import Meter
from heartbeat.core.ports import Check, Context, Destination, Model, Outcome
from heartbeat.core.records import Draft, Records
from heartbeat.core.state import State
from heartbeat.core.transitions import Call, LeaseLostError, ModelUse, Plan, Rules


@dataclass(frozen=True)
class Parts:
    rules: Rules
    records: Records
    checks: Mapping[str, Check]
    model: Model | None
    destinations: Mapping[str, Destination]


class Tick:
    def __init__(self, parts: Parts, call: Call, deadline: Deadline, *, dry_run: bool) -> None:
        self.parts, self.rules, self.records = parts, parts.rules, parts.records
        self.call, self.dry_run, self.deadline = call, dry_run, deadline
        # The check ends early enough to commit, and delivery early enough to release.
        self.check_deadline = Deadline(deadline.ends - min(30, deadline.remaining / 4))
        self.send_deadline = Deadline(deadline.ends - min(5, deadline.remaining / 10))
        self.use = ModelUse(configured=parts.model is not None)
        self.failure: CheckError | None = None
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
                commit = partial(self._commit, plan, self._gather_and_judge(plan.check, state))
                result, state = self.records.change(commit, self.deadline, self.call.now)
            if plan.needs_lease and state.lease:
                self._deliver(state)
        except LeaseLostError:
            return TickResult(status="busy", reason="its lease ran out and another tick took over")
        return result

    def _claim(self, draft: Draft) -> tuple[Plan, State]:
        return transitions.claim(draft, self.rules, self.call), draft.state

    def _gather_and_judge(self, name: str, state: State) -> Outcome:
        limit, model = self.check_deadline, self.parts.model
        stored = self.records.memory(name, limit)
        kept = stored and stored.kind == self.rules.schedules[name].settings.kind
        meter = model and Meter(model, partial(self._reserve, name), self.use, limit)
        context = Context(
            now=self.call.now,
            zone=self.rules.zone,
            tick=self.rules.tick,
            deadline=limit,
            dry_run=self.dry_run,
            last_run=state.entry(name).last_run,
            memory=stored.data if stored and kept else {},
            judge=meter.judge if meter else None,
        )
        try:
            outcome = limit.run(lambda: self.parts.checks[name].run(context))
        except (StoreError, LeaseLostError):
            raise
        except Exception as error:
            outcome = Outcome(failure=explain(error, self.rules.timeout, limit))
        self.failure = outcome.failure
        return outcome

    def _reserve(self, name: str, usd: float) -> bool:
        month, cap = budget.month_of(self.call.now, self.rules.zone), self.rules.budget_usd

        def reserve(draft: Draft) -> bool:
            if not self.dry_run:
                transitions.held(draft.state, self.call)
            return budget.reserve(draft.state, month, name, usd, cap)

        return self.records.change(reserve, self.check_deadline)

    def _commit(self, plan: Plan, outcome: Outcome, draft: Draft) -> tuple[TickResult, State]:
        assert plan.check
        transitions.held(draft.state, self.call).check = None
        transitions.settle(draft.state, self.rules, self.call, plan.check, self.use)
        result = self._record(draft, plan, outcome)
        if not outbox.due(draft.state, self.call.now):
            draft.state.lease = None
        return result, draft.state

    def _record(self, draft: Draft, plan: Plan, outcome: Outcome) -> TickResult:
        assert plan.check
        result = transitions.record(
            draft, self.rules, self.call, plan.check, plan.result.reason, outcome, self.use
        )
        # The claim may have found that an earlier tick died. Without [notify], only this says so.
        said = [text for text in (plan.result.text, result.text) if text != SILENCE]
        return result.model_copy(update={"text": "\n".join(said) or SILENCE})

    def _deliver(self, state: State) -> None:
        queues = outbox.due(state, self.call.now)
        # Send before marking: a crash in between repeats a message under the same id, which the
        # receiver can drop. The other order would lose it unnoticed.
        self.attempts = courier.deliver(queues, self.parts.destinations, self.send_deadline)
        self.records.change(
            lambda draft: transitions.release(draft, self.rules, self.call, self.attempts),
            self.deadline,
            self.call.now,
        )

    def _rehearse(self, draft: Draft, plan: Plan) -> TickResult:
        """Everything but the writes. Only spend is stored, because the cap is a hard one."""
        if not (name := plan.check):
            return plan.result
        outcome = self._gather_and_judge(name, draft.state)
        if self.use.spend.calls:
            self.records.change(
                lambda real: transitions.settle(real.state, self.rules, self.call, name, self.use),
                self.deadline,
            )
        return self._record(draft, plan, outcome)
