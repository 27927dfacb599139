"""An account on the real IMAP server, as its owner uses it."""

import socket
from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import Any

from imapclient import SEEN, IMAPClient

from bench.generated.mail import Letter
from rig.dovecot import Account
from rig.mail import message

_PER_COMMAND = 1000


class Inbox:
    def __init__(self, server: Any) -> None:
        with closing(Account(server)) as account:
            self.settings: dict[str, object] = {
                "source": account.url,
                "password": account.password,
                "ca_file": str(account.ca_file),
            }
        self._imap = IMAPClient("127.0.0.1", server.plain_port, use_uid=False, ssl=False)
        self._imap.socket().setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._imap.login(account.user, account.password)
        self._imap.select_folder("INBOX")
        self._numbers: dict[str, int] = {}

    def deliver(self, letters: Sequence[Letter]) -> None:
        if letters:
            new = [{"msg": letter.raw(), "date": letter.arrives} for letter in letters]
            self._imap.multiappend("INBOX", new)
            self._numbers |= {m.id: n for n, m in enumerate(letters, len(self._numbers) + 1)}

    def mark_read(self, letters: Iterable[Letter]) -> None:
        if numbers := [self._numbers[letter.id] for letter in letters]:
            self._imap.add_flags(numbers, [SEEN], silent=True)

    def fill(self, size: int) -> None:
        """Short old messages, every other one unread."""
        template = message(message_id="<NUMBER@example.com>")
        for first in range(0, size, _PER_COMMAND):
            old = [
                {"msg": template.replace(b"NUMBER", b"%d" % n), "flags": [SEEN] * (n % 2)}
                for n in range(first, min(first + _PER_COMMAND, size))
            ]
            self._imap.multiappend("INBOX", old)
        assert self._imap.select_folder("INBOX")[b"EXISTS"] == size

    def close(self) -> None:
        self._imap.logout()
