"""The changes that a tick makes to the state. They are pure, so a transaction can re-run them."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from heartbeat.core import budget, failures, journal, outbox, rotation
from heartbeat.core.errors import CheckError
from heartbeat.core.items import SILENCE, Item, Message, MessageType, TickResult
from heartbeat.core.ports import Outcome
from heartbeat.core.records import Draft, Memory
from heartbeat.core.schedule import Schedule
from heartbeat.core.state import Lease, Spend, State, is_paused
from heartbeat.core.text import digest
from heartbeat.core.times import DAY, EPOCH, iso

LEASE_MARGIN = timedelta(seconds=30)
SCHEDULE_TIMES_KEPT = 24

_VANISHED = CheckError(
    "it was stopped before it finished",
    "It will run again. If this goes on, look for a crash or a memory limit in the logs.",
)


class LeaseLostError(Exception):
    """Another tick has taken over, so this one must write nothing more."""


@dataclass(frozen=True)
class Rules:
    """The part of the config that the state's changes depend on."""

    name: str
    zone: ZoneInfo
    tick: timedelta
    timeout: timedelta
    budget_usd: float
    schedules: Mapping[str, Schedule]
    destinations: Collection[str]


@dataclass(frozen=True)
class Call:
    """Who is ticking, when, and for what."""

    owner: str
    now: datetime
    forced: str | None = None
    schedule_time: str | None = None


@dataclass(frozen=True)
class Plan:
    result: TickResult  # What the tick answers, unless it runs a check.
    check: str | None = None
    needs_lease: bool = False


@dataclass
class ModelUse:
    configured: bool
    reserved_usd: float = 0
    spend: Spend = field(default_factory=Spend)
    over_budget: bool = False


def tidy(state: State, rules: Rules, now: datetime) -> None:
    """Drop what the config no longer has, and reset times that a wrong clock left behind."""

    def plausible(moment: datetime | None, ahead: timedelta = timedelta(0)) -> datetime | None:
        return moment if moment and moment <= now + ahead + rules.tick else None

    state.checks = {name: e for name, e in state.checks.items() if name in rules.schedules}
    for entry in state.checks.values():
        entry.last_run = plausible(entry.last_run)
        entry.last_attempt = plausible(entry.last_attempt)
        if failure := entry.failure:
            failure.told_at = plausible(failure.told_at)
            if failure.retry_at:
                failure.retry_at = plausible(failure.retry_at, failures.LONGEST_BACKOFF) or now
    if state.lease and not plausible(state.lease.taken, rules.timeout):
        state.lease.expires = None
    outbox.readdress(state, rules.destinations)
    for _, _, delivery in outbox.deliveries(state):
        delivery.next_try = plausible(delivery.next_try, DAY)


def plan(draft: Draft, rules: Rules, call: Call) -> Plan:
    """What this tick would do. It counts an expired lease as a failure of its check."""
    state, now = draft.state, call.now
    tidy(state, rules, now)
    if state.lease and now < (state.lease.expires or EPOCH):
        return Plan(TickResult(status="busy", reason="another tick is at work"))
    if is_paused(state.pause, now):
        return Plan(TickResult(status="idle", reason="paused"))
    result = TickResult(status="idle")
    vanished = state.lease.check if state.lease else None
    if state.lease and vanished and vanished in rules.schedules:
        lost = Call(state.lease.owner, now)
        result = record(
            draft, rules, lost, vanished, "its lease ran out", Outcome(failure=_VANISHED)
        )
    check, reason = _choose(state, rules, call)
    if check and outbox.is_full(state):
        # Cursors stand still, so that everything is found again once there is room.
        check, reason = None, "the outbox is full"
        text = f"Heartbeat check failed: {reason}\nSee `heartbeat status`, and fix the destination."
        result = TickResult(status="failed", text=text)
    result.reason = reason
    return Plan(result, check, bool(check or vanished or outbox.due(state, now)))


def _choose(state: State, rules: Rules, call: Call) -> tuple[str | None, str]:
    if call.schedule_time in state.schedule_times:
        return None, "this scheduled call has already run a check"
    if call.forced is None:
        return rotation.pick(rules.schedules, state, call.now)
    if call.forced in state.checks and is_paused(state.checks[call.forced].pause, call.now):
        return None, f"{call.forced}: paused"
    return call.forced, "asked for by name"


def claim(draft: Draft, rules: Rules, call: Call) -> Plan:
    state, untouched = draft.state, draft.state.model_copy(deep=True)
    decided = plan(draft, rules, call)
    if not decided.needs_lease:
        draft.state = untouched
        return decided
    expires = call.now + rules.timeout + LEASE_MARGIN
    state.lease = Lease(owner=call.owner, taken=call.now, expires=expires, check=decided.check)
    if decided.check:
        state.entry(decided.check).last_attempt = call.now
        if call.schedule_time:
            state.schedule_times.append(call.schedule_time)
            del state.schedule_times[:-SCHEDULE_TIMES_KEPT]
    return decided


def held(state: State, call: Call) -> Lease:
    if state.lease is None or state.lease.owner != call.owner:
        raise LeaseLostError
    return state.lease


def settle(state: State, rules: Rules, call: Call, check: str, use: ModelUse) -> None:
    """Replace what was reserved for the model with what it cost."""
    if use.spend.calls:
        rest = use.spend.model_copy(update={"calls": 0, "usd": use.spend.usd - use.reserved_usd})
        budget.charge(state, budget.month_of(call.now, rules.zone), check, rest)


def record(
    draft: Draft,
    rules: Rules,
    call: Call,
    check: str,
    reason: str,
    outcome: Outcome,
    use: ModelUse | None = None,
) -> TickResult:
    """Write a run's outcome: timestamp, memory, failure, messages and journal."""
    use = use or ModelUse(configured=False)
    state, now, schedule = draft.state, call.now, rules.schedules[check]
    entry = state.entry(check)
    if outcome.memory is not None:
        kind = schedule.settings.kind
        draft.memory = Memory(check=check, kind=kind, data=dict(outcome.memory))
        entry.wake_at, entry.backlog = outcome.wake_at, outcome.backlog

    texts: dict[MessageType, str | None] = {"report": outcome.text}
    muted = False
    if error := outcome.failure:
        texts["failure"] = failures.failure_text(check, error)
        partial = outcome.memory is not None
        muted = not failures.note_failure(entry, error, schedule, now, partial=partial)
    else:
        entry.last_status = "report" if outcome.items else "ok"
        untried = use.configured and not use.spend.calls
        texts["recovery"] = failures.note_success(
            check, entry, schedule, now, model_untried=untried
        )
    if use.over_budget:
        texts["budget"] = budget.notice(state, budget.month_of(now, rules.zone), rules.budget_usd)
    messages = {
        kind: _message(rules, call, check, kind, text, outcome.items if kind == "report" else [])
        for kind, text in texts.items()
        if text and not (kind == "failure" and muted)
    }
    outbox.post(state, messages.values(), rules.destinations)

    assert entry.last_status
    result = TickResult(
        status=entry.last_status,
        check=check,
        text="\n".join(filter(None, texts.values())) or SILENCE,
        items=outcome.items,
        model_calls=use.spend.calls,
        cost_usd=use.spend.usd,
        reason=reason,
    )
    report = messages.get("report") if rules.destinations else None
    draft.entries.add_run(now, result, outcome.fates, report.id if report else None)
    return result


def _message(
    rules: Rules, call: Call, check: str, kind: MessageType, text: str, items: list[Item]
) -> Message:
    return Message(
        id=f"msg_{digest(call.owner, kind)}",
        type=kind,
        heartbeat=rules.name,
        check=check,
        time=iso(call.now, rules.zone),
        text=text,
        items=items,
        urgency="high" if any(item.urgency == "high" for item in items) else "normal",
    )


def release(draft: Draft, rules: Rules, call: Call, attempts: list[outbox.Attempt]) -> None:
    held(draft.state, call)
    draft.state.lease = None
    outbox.record(draft.state, attempts, call.now, rules.tick)
    draft.entries.sent += [
        journal.Sent(time=call.now, message_id=each.message_id, destination=each.destination)
        for each in attempts
        if each.error is None
    ]
