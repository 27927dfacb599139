"""Mailboxes: IMAP, a Maildir, or a folder of .eml files."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from heartbeat.core.deadline import Deadline
from heartbeat.core.mail import Mailbox
from heartbeat.sources.mail.settings import MailboxSettings


@contextmanager
def open_mailbox(settings: MailboxSettings, deadline: Deadline) -> Iterator[Mailbox]:
    # Imported here, so that a tick which reads no mail loads none of their libraries.
    if isinstance(settings.source, Path):
        from heartbeat.sources.mail.folder import FolderMailbox

        yield FolderMailbox(settings.source, deadline)
    else:
        from heartbeat.sources.mail.connection import Connection
        from heartbeat.sources.mail.imap import ImapMailbox

        with closing(Connection(settings, deadline)) as connection:
            connection.open()
            yield ImapMailbox(connection)
