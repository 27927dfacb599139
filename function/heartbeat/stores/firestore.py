"""Documents in Firestore, at heartbeats/NAME/documents/KEY.

This uses the library's service client. Its higher-level client has no way to limit a
transaction's begin, commit or rollback, each of which blocks for minutes during an outage.
"""

import os
import random
import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import grpc
from google.api_core import exceptions as api
from google.auth.exceptions import GoogleAuthError
from google.cloud.firestore_v1 import types
from google.cloud.firestore_v1.services.firestore import FirestoreClient
from google.cloud.firestore_v1.services.firestore.transports import FirestoreGrpcTransport

from heartbeat.core.deadline import Deadline
from heartbeat.core.errors import StoreBusyError, StoreError
from heartbeat.core.ports import Change, Writes
from heartbeat.core.text import quote
from heartbeat.stores.settings import FirestoreAddress

T = TypeVar("T")

_PASSING = (
    api.Aborted,
    api.Cancelled,
    api.DeadlineExceeded,
    api.InternalServerError,
    api.ServiceUnavailable,
    api.Unknown,
)
_RECEIPTS_KEPT = 10
_FIXES: dict[type[Exception], str] = {
    GoogleAuthError: "Sign in with `gcloud auth application-default login`.",
    api.PermissionDenied: "Enable the Firestore API, and give this account roles/datastore.user.",
    api.NotFound: "Create the database, or correct heartbeat.store.",
    api.ResourceExhausted: "Check the project's Firestore quota.",
}


@cache
def _client(emulator: str | None) -> FirestoreClient:
    """Made on first use, because a gRPC channel does not survive the web server's fork."""
    options = [
        # By default a channel waits up to two minutes to reconnect after an outage.
        ("grpc.max_reconnect_backoff_ms", 1000),
        ("grpc.keepalive_time_ms", 30_000),
    ]
    channel = (
        grpc.insecure_channel(emulator, options)
        if emulator
        else FirestoreGrpcTransport.create_channel(options=options)
    )
    return FirestoreClient(transport=FirestoreGrpcTransport(channel=channel))


@dataclass(frozen=True)
class _Stored:
    text: str
    receipts: list[str]  # Of the latest commits, so that one whose answer was lost can be found.


class FirestoreStore:
    def __init__(self, address: FirestoreAddress, heartbeat: str) -> None:
        self._address = address
        self._emulator = os.environ.get("FIRESTORE_EMULATOR_HOST")
        self._database = f"projects/{address.project}/databases/{address.database}"
        self._prefix = f"{self._database}/documents/heartbeats/{heartbeat}/documents/"

    def read(self, keys: Sequence[str], deadline: Deadline) -> dict[str, str]:
        return _texts(self._persist(lambda: self._get(keys, deadline), deadline))

    def update(self, keys: Sequence[str], change: Change[T], deadline: Deadline) -> T:
        tried: dict[str, T] = {}

        def settle(stored: dict[str, _Stored]) -> tuple[Writes, T]:
            for document in stored.values():
                for receipt in tried.keys() & document.receipts:
                    return {}, tried[receipt]
            return change(_texts(stored))

        def attempt() -> T:
            if tried:
                # The loser of a race usually has nothing left to write, and so needs no lock.
                writes, result = settle(self._get(keys, deadline))
                if not writes:
                    return result
            transaction = self._call("begin_transaction", deadline).transaction
            try:
                stored = self._get(keys, deadline, transaction)
                writes, result = settle(stored)
                receipt = secrets.token_hex(6)
                tried[receipt] = result
                changes = [self._write(*write, stored, receipt) for write in writes.items()]
                self._call("commit", deadline, transaction=transaction, writes=changes)
            except Exception:
                with suppress(api.GoogleAPIError):
                    self._call("rollback", deadline.at_most(2), transaction=transaction)
                raise
            return result

        return self._persist(attempt, deadline)

    def _persist(self, attempt: Callable[[], T], deadline: Deadline) -> T:
        """Retry with jitter until the deadline, which also covers the search for credentials."""
        contended = False
        try:
            while True:
                try:
                    return deadline.run(attempt)
                except _PASSING as error:
                    contended |= isinstance(error, api.Aborted)
                    time.sleep(min(random.uniform(0.05, 0.5), deadline.remaining))
        except TimeoutError:
            if contended:
                raise StoreBusyError(f"the store {self._address} is busy. Try again.") from None
            raise StoreError(
                f"the store {self._address} did not answer. Check the network and heartbeat.store."
            ) from None
        except (api.GoogleAPIError, GoogleAuthError) as error:
            fixes = (fix for kind, fix in _FIXES.items() if isinstance(error, kind))
            raise StoreError(
                f"the store {self._address} cannot be used ({quote(error, ())}). "
                + next(fixes, "Check heartbeat.store.")
            ) from None

    def _call(self, method: str, deadline: Deadline, **request: object) -> Any:
        return getattr(_client(self._emulator), method)(
            request={"database": self._database, **request},
            retry=None,
            timeout=max(deadline.remaining, 0.001),
            metadata=[("authorization", "Bearer owner")] if self._emulator else [],
        )

    def _get(
        self, keys: Sequence[str], deadline: Deadline, transaction: bytes | None = None
    ) -> dict[str, _Stored]:
        names = [self._prefix + key for key in keys]
        within = {"transaction": transaction} if transaction else {}
        stored = {}
        for reply in self._call("batch_get_documents", deadline, documents=names, **within):
            if reply.found.name:
                fields = {name: value.string_value for name, value in reply.found.fields.items()}
                document = _Stored(fields.get("json", ""), fields.get("receipts", "").split())
                stored[reply.found.name.rpartition("/")[2]] = document
        return stored

    def _write(
        self, key: str, text: str | None, stored: dict[str, _Stored], receipt: str
    ) -> types.Write:
        if text is None:
            return types.Write(delete=self._prefix + key)
        receipts = [*(stored[key].receipts if key in stored else ()), receipt][-_RECEIPTS_KEPT:]
        fields = {"json": text, "receipts": " ".join(receipts)}
        values = {name: types.Value(string_value=value) for name, value in fields.items()}
        return types.Write(update=types.Document(name=self._prefix + key, fields=values))


def _texts(stored: dict[str, _Stored]) -> dict[str, str]:
    return {key: document.text for key, document in stored.items()}
