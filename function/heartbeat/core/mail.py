"""The port through which the email check reads a mailbox."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from heartbeat.core.deadline import Deadline

SUBJECT_LIMIT = 200
TEXT_LIMIT = 300
UNREADABLE = "(This message could not be read)"


@dataclass(frozen=True)
class Mail:
    """One message's headers, decoded, each on one line. An unparseable message still has one."""

    position: int
    id: str  # The same wherever and whenever the message is filed.
    sender: str  # The bare address in lower case, or "".
    sender_name: str
    subject: str
    at: datetime  # The Date header if it can be read, else `received`.
    received: datetime  # By the server's or the disk's clock.
    flagged: bool = False
    high_priority: bool = False
    bulk: bool = False

    @property
    def unreadable(self) -> bool:
        return not self.sender and self.subject.startswith(UNREADABLE)


class Mailbox(Protocol):
    """An open mailbox. It changes nothing, and its failures are CheckErrors.

    A position is a positive number, unique to a message. Later arrivals get higher ones.
    """

    @property
    def origin(self) -> str:
        """A digest of which mailbox this is."""

    @property
    def numbering(self) -> str:
        """Changes when every position handed out so far is void, as UIDVALIDITY does."""

    @property
    def settled(self) -> int | None:
        """None if positions are final, as on IMAP.

        Otherwise a message can still turn up at any position above this one, and an old message
        takes a new position when its file is renamed or touched.
        """

    def unread(
        self, after: int = 0, *, since: datetime | None = None, senders: Sequence[str] = ()
    ) -> list[int]:
        """Positions above `after` of unread, undeleted mail, oldest arrival first.

        `since` keeps mail received from then on. `senders` keeps mail whose From header holds one
        of these strings, in any letter case. Either may keep too much, never too little.
        """

    def headers(self, positions: Sequence[int]) -> list[Mail]:
        """In the order asked, leaving out only messages that are gone."""

    def texts(self, positions: Sequence[int]) -> dict[int, str]:
        """The start of each message's readable text, "" if it has none."""


OpenMailbox = Callable[[Deadline], AbstractContextManager[Mailbox]]
