"""The state document: the little that every tick must read."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import (
    AwareDatetime,
    BaseModel,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from heartbeat.core.items import Message
from heartbeat.core.times import EPOCH

FORMAT_VERSION = 1


def _none_if_invalid(value: object, parse: ValidatorFunctionWrapHandler) -> datetime | None:
    try:
        moment: datetime | None = parse(value)
        return moment.astimezone(UTC) if moment and moment > EPOCH else None
    except (ValidationError, OverflowError):
        return None


Timestamp = Annotated[AwareDatetime | None, WrapValidator(_none_if_invalid)]


class Document(BaseModel):
    version: int = FORMAT_VERSION


class Pause(BaseModel):
    until: AwareDatetime | None = None


def is_paused(pause: Pause | None, now: datetime) -> bool:
    return pause is not None and (pause.until is None or now < pause.until)


class Failure(BaseModel):
    reason: str
    fix: str
    count: int
    of_model: bool
    since: Timestamp = None
    retry_at: Timestamp = None
    told_at: Timestamp = None


class CheckState(BaseModel):
    last_run: Timestamp = None  # The last one that did not fail.
    last_attempt: Timestamp = None
    last_status: Literal["ok", "report", "failed"] | None = None
    wake_at: Timestamp = None
    backlog: bool = False
    failure: Failure | None = None
    pause: Pause | None = None


class Lease(BaseModel):
    owner: str
    taken: Timestamp = None
    expires: Timestamp = None
    check: str | None = None  # Set until that check's outcome is committed.


class Delivery(BaseModel):
    """One message's way to one destination."""

    attempts: int = 0
    refusals: int = 0
    next_try: Timestamp = None
    error: str = ""
    had_second_chance: bool = False


class Envelope(BaseModel):
    message: Message
    pending: dict[str, Delivery]
    arrived_somewhere: bool = False


class Spend(BaseModel):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0  # Thinking included.
    usd: float = 0.0


class State(Document):
    checks: dict[str, CheckState] = {}
    lease: Lease | None = None
    pause: Pause | None = None
    schedule_times: list[str] = []
    outbox: list[Envelope] = []
    spend: dict[str, dict[str, Spend]] = {}  # By local month, then by check.
    budget_told: str | None = None  # The last month whose cap was announced.

    def entry(self, check: str) -> CheckState:
        return self.checks.setdefault(check, CheckState())
