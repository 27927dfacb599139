"""Turns a config into a wired Heartbeat. This is the only file that picks adapters."""

import logging
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, Self

from heartbeat import config as configs
from heartbeat import log
from heartbeat.checks.calendar import CalendarCheck
from heartbeat.checks.calendar.settings import CalendarSettings
from heartbeat.checks.email import EmailCheck
from heartbeat.checks.email.rules import EmailSettings
from heartbeat.checks.proactive import ProactiveCheck
from heartbeat.checks.proactive.settings import ProactiveSettings
from heartbeat.checks.workspace import WorkspaceCheck, WorkspaceSettings
from heartbeat.config import Config
from heartbeat.config.problems import suggest
from heartbeat.core.deadline import Deadline
from heartbeat.core.errors import ConfigError, DeliveryError, StoreError
from heartbeat.core.items import TickResult
from heartbeat.core.ports import Check, Model, Store
from heartbeat.core.records import Records
from heartbeat.core.schedule import CheckSettings, Schedule
from heartbeat.core.times import in_utc
from heartbeat.core.transitions import Call, Rules
from heartbeat.delivery import open_destination
from heartbeat.delivery.ping import ping
from heartbeat.models.prompted import PromptedModel
from heartbeat.models.provider import Complete
from heartbeat.models.settings import ModelSettings
from heartbeat.sources.calendar import open_calendars
from heartbeat.sources.calendar.settings import CalendarSourceSettings
from heartbeat.sources.mail import open_mailbox
from heartbeat.sources.mail.settings import MailboxSettings
from heartbeat.sources.workspace import open_workspace
from heartbeat.sources.workspace.git import unsaved_work
from heartbeat.tick import Parts, Tick

PING_SECONDS = 2


class _EmailTable(EmailSettings, MailboxSettings):
    pass


class _CalendarTable(CalendarSettings, CalendarSourceSettings):
    pass


def _email(table: _EmailTable, config: Config) -> Check:
    return EmailCheck(table, partial(open_mailbox, table))


def _calendar(table: _CalendarTable, config: Config) -> Check:
    mailboxes = (each for each in config.checks.values() if isinstance(each, _EmailTable))
    addresses = [mailbox.own_address for mailbox in mailboxes if mailbox.own_address]
    return CalendarCheck(table, open_calendars(table, config.heartbeat.timezone, addresses))


def _workspace(table: WorkspaceSettings, config: Config) -> Check:
    return WorkspaceCheck(table, open_workspace(config.heartbeat.workspace), unsaved_work)


def _proactive(table: ProactiveSettings, config: Config) -> Check:
    return ProactiveCheck(table, open_workspace(config.heartbeat.workspace))


@dataclass(frozen=True)
class _Kind:
    table: type[CheckSettings]
    build: Callable[[Any, Config], Check]


_KINDS = {
    "email": _Kind(_EmailTable, _email),
    "calendar": _Kind(_CalendarTable, _calendar),
    "workspace": _Kind(WorkspaceSettings, _workspace),
    "proactive": _Kind(ProactiveSettings, _proactive),
}


def _store(config: Config) -> Store:
    address, name = config.heartbeat.store, config.heartbeat.name
    if isinstance(address, Path):
        from heartbeat.stores.sqlite import SqliteStore

        return SqliteStore(address, name)
    from heartbeat.stores.firestore import FirestoreStore

    return FirestoreStore(address, name)


def _model(settings: ModelSettings) -> Model:
    def provider() -> Complete:
        if settings.provider == "openai":
            from heartbeat.models import openai

            return openai.complete
        from heartbeat.models import gemini

        return gemini.complete

    return PromptedModel(settings, provider)


def _wire(config: Config) -> Parts:
    own = config.heartbeat
    rules = Rules(
        name=own.name,
        zone=own.timezone,
        tick=own.tick,
        timeout=own.timeout,
        budget_usd=own.monthly_budget_usd,
        schedules={
            n: Schedule(table, own.timezone, own.tick) for n, table in config.checks.items()
        },
        destinations=list(config.notify),
    )
    return Parts(
        rules=rules,
        records=Records(_store(config)),
        checks={n: _KINDS[table.kind].build(table, config) for n, table in config.checks.items()},
        model=_model(config.model) if config.model else None,
        destinations={name: open_destination(table) for name, table in config.notify.items()},
    )


class Heartbeat:
    """A configured heartbeat. It keeps nothing between ticks, so threads can share one."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.workspace = open_workspace(config.heartbeat.workspace)
        self.parts = _wire(config)

    @classmethod
    def from_file(cls, path: str | Path | None = None) -> Self:
        """Without `path`: HEARTBEAT_CONFIG, else ./heartbeat.toml. Raises ConfigError."""
        return cls(configs.load(configs.find(path), {n: kind.table for n, kind in _KINDS.items()}))

    def tick(
        self,
        now: datetime | None = None,
        check: str | None = None,
        *,
        dry_run: bool = False,
        schedule_time: str | None = None,
    ) -> TickResult:
        """Run the most overdue check, or `check` whatever its cadence and window.

        A failed check is a result. StoreError means that the outcome could not be recorded.
        """
        started, deadline = time.monotonic(), self.deadline()
        call = Call(uuid.uuid4().hex, self.moment(now), self.known(check), schedule_time)
        tick = Tick(self.parts, call, deadline, dry_run=dry_run)
        write_log = partial(self._log, tick, started)
        if not self.config.heartbeat.enabled:
            return write_log(TickResult(status="disabled", reason="heartbeat.enabled is false"))
        try:
            result = tick.run()
        except StoreError as error:
            write_log(store_failure(error), self._ping(tick, healthy=False))
            raise
        return write_log(
            result, "" if result.status == "failed" else self._ping(tick, healthy=True)
        )

    def moment(self, now: datetime | None) -> datetime:
        return in_utc(now, self.config.heartbeat.timezone)

    def deadline(self) -> Deadline:
        return Deadline.after(self.config.heartbeat.timeout.total_seconds())

    def known(self, check: str | None) -> str | None:
        if check is None or check in self.config.checks:
            return check
        fix = suggest(check, self.config.checks, "The checks are") if self.config.checks else ""
        raise ConfigError(f"{self.config.path}: there is no [checks.{check}]. {fix or 'Add it.'}")

    def _ping(self, tick: Tick, *, healthy: bool) -> str:
        """What went wrong with the ping, if anything. It never fails the tick."""
        if (url := self.config.heartbeat.ping_url) and not tick.dry_run:
            try:
                ping(url, healthy, tick.deadline.at_most(PING_SECONDS))
            except DeliveryError as error:
                return str(error)
        return ""

    def _log(
        self, tick: Tick, started: float, result: TickResult, ping_error: str = ""
    ) -> TickResult:
        undelivered = [f"{a.destination} {a.error}" for a in tick.attempts if a.error]
        level = logging.WARNING if undelivered or ping_error else logging.INFO
        log.write(
            logging.ERROR if result.status == "failed" else level,
            f"{result.status}: {f'{result.check}: ' if result.check else ''}{result.reason}",
            event="tick",
            heartbeat=self.config.heartbeat.name,
            **result.model_dump(exclude={"text", "items"}),
            items=len(result.items),
            error=tick.failure.reason if tick.failure else None,
            delivered=len(tick.attempts) - len(undelivered),
            undelivered=list(dict.fromkeys(undelivered)),
            ping_error=ping_error,
            dry_run=tick.dry_run or None,
            seconds=round(time.monotonic() - started, 3),
        )
        return result


def store_failure(error: StoreError) -> TickResult:
    return TickResult(status="failed", text=f"Heartbeat check failed: {error}", reason=str(error))
