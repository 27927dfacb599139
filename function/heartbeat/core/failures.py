"""Backoff, and when the user hears that a check fails or works again."""

from datetime import datetime, timedelta

from heartbeat.core.deadline import Deadline
from heartbeat.core.errors import CheckError, ModelError
from heartbeat.core.schedule import Schedule
from heartbeat.core.state import CheckState, Failure
from heartbeat.core.times import DAY, HOUR, clock, spell

LONGEST_BACKOFF = HOUR


def backoff(failures: int, tick: timedelta, longest: timedelta = LONGEST_BACKOFF) -> timedelta:
    return min(tick * (1 << min(failures - 1, 12)), longest)


def timed_out(timeout: timedelta) -> str:
    return f"timed out after {spell(timeout)}"


def explain(error: Exception, timeout: timedelta, deadline: Deadline) -> CheckError:
    """Whatever ended a check, as something to tell the user."""
    if not deadline.remaining:
        fix = "Check that its source is up, or raise heartbeat.timeout."
        return CheckError(timed_out(timeout), fix)
    if isinstance(error, CheckError):
        return error
    return CheckError.unexpected(error, "running the check")


def failure_text(check: str, error: CheckError) -> str:
    detail = f" ({error.detail})" if error.detail else ""
    return f"Heartbeat check failed: {error.reason}{detail}\nCheck: {check}. {error.fix}"


def note_failure(
    entry: CheckState, error: CheckError, schedule: Schedule, now: datetime, *, partial: bool
) -> bool:
    """Record the failure, and say whether the user should hear of it now.

    A `partial` failure keeps the cadence, so that a dead model does not slow down VIP mail.
    """
    before = entry.failure
    count = before.count + 1 if before else 1
    longest = min(schedule.every, LONGEST_BACKOFF) if partial else LONGEST_BACKOFF
    told_at = before.told_at if before else None
    tell = told_at is None or now - told_at >= DAY
    entry.last_status = "failed"
    entry.failure = Failure(
        reason=error.reason,
        fix=error.fix,
        count=count,
        of_model=isinstance(error, ModelError),
        since=before.since if before else now,
        retry_at=now + backoff(count, schedule.tick, longest),
        told_at=now if tell else told_at,
    )
    return tell


def note_success(
    check: str, entry: CheckState, schedule: Schedule, *, model_untried: bool
) -> str | None:
    """End any failure, and return the recovery notice if one is due."""
    if not (failure := entry.failure):
        return None
    if failure.of_model and model_untried:
        # A run with nothing to ask proves nothing; a wrong key would "recover" all day long.
        failure.retry_at = None
        return None
    entry.failure = None
    since = f" It had failed since {clock(failure.since, schedule.zone)}." if failure.since else ""
    return f"Heartbeat check recovered: {check} works again.{since}"
