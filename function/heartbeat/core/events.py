"""The port through which the calendar check reads a calendar."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Protocol

from heartbeat.core.deadline import Deadline

TITLE_LIMIT = 120


@dataclass(frozen=True)
class Event:
    """One occurrence of an event, or the moment that an open to-do is due."""

    uid: str  # A digest of the UID, or of title and first start if there is none.
    instance: str  # Which one of a series, by its original start; "" outside a series.
    kind: Literal["event", "deadline"]
    title: str
    start: datetime  # In UTC. An all-day event runs between the user's local midnights.
    end: datetime
    all_day: bool = False
    location: str = ""
    busy: bool = True  # False for time marked as free.
    status: Literal["on", "cancelled", "declined"] = "on"
    sequence: int = 0


@dataclass(frozen=True)
class BrokenEvent:
    uid: str
    title: str
    reason: str


@dataclass(frozen=True)
class Reading:
    events: list[Event] = field(default_factory=list)
    broken: list[BrokenEvent] = field(default_factory=list)


class Calendar(Protocol):
    @property
    def origin(self) -> str:
        """A digest of which calendar this is."""

    @property
    def label(self) -> str:
        """What to call it in a message: a file's name or a host, never a secret address."""

    def read(
        self, start: datetime, end: datetime, deadline: Deadline, uids: Collection[str] = ()
    ) -> Reading:
        """Everything that overlaps [start, end), or only what has one of `uids`.

        Cancelled and declined events are included, and marked. An event that cannot be read is
        listed as broken unless it is clearly outside the range. A calendar that cannot be read at
        all, a cut-off one included, raises CheckError: it must never look empty.
        """
