"""How adapters speak HTTP: verified, bounded in time and size, and quiet about URLs."""

import logging
import os
import re
import socket
import ssl
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import certifi
import httpx

from heartbeat.core.deadline import Deadline

# httpx logs every URL at INFO, and a webhook's or a calendar's URL is a secret.
for _chatty in ("httpx", "httpcore"):
    logging.getLogger(_chatty).setLevel(logging.WARNING)

MOST_BYTES = 1_000_000


class NetworkError(Exception):
    """No usable answer. The message follows the peer's name, as in "did not answer in time"."""

    def __init__(self, problem: str, *, connected: bool = True) -> None:
        super().__init__(problem)
        self.connected = connected  # If so, the peer may have acted on the request.


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def retry_after(self) -> float:
        """The seconds that the server asks us to wait, or 0."""
        seconds = self.headers.get("Retry-After", "").strip()
        return float(seconds) if re.fullmatch(r"[0-9]{1,9}(\.[0-9]+)?", seconds) else 0


def tls_context(ca_file: Path | None = None) -> ssl.SSLContext:
    """Verifies against `ca_file`, else SSL_CERT_FILE, else Mozilla's list."""
    return _trusting(str(ca_file or os.environ.get("SSL_CERT_FILE") or certifi.where()))


@cache
def _trusting(ca_file: str) -> ssl.SSLContext:
    return ssl.create_default_context(cafile=ca_file)


def explain(error: BaseException) -> str:
    """Why a connection failed, in words of ours: the libraries' own can hold the URL."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"has a certificate that cannot be trusted: {cause.verify_message}"
        if isinstance(cause, TimeoutError | httpx.TimeoutException):
            return "did not answer in time"
        if isinstance(cause, socket.gaierror):
            return "could not be found"
        if isinstance(cause, ConnectionRefusedError):
            return "refused the connection"
        if isinstance(cause, ssl.SSLError):
            return "did not complete a TLS handshake"
        cause = cause.__cause__ or cause.__context__
    return "broke off the connection"


def bounded(chunks: Iterable[bytes], limit: int, deadline: Deadline) -> Iterator[bytes]:
    received = 0
    for chunk in chunks:
        deadline.check()
        if (received := received + len(chunk)) > limit:
            raise NetworkError(f"sent more than the limit of {limit / 1e6:g} MB")
        yield chunk


def request(
    method: str,
    url: str,
    deadline: Deadline,
    *,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    auth: tuple[str, str] | None = None,
    ca_file: Path | None = None,
    limit: int | None = MOST_BYTES,
) -> Reply:
    """One request; redirects are not followed. With `limit` None the reply's body is not read."""

    def exchange() -> Reply:
        # Loading the trusted certificates takes longer than a whole plain request.
        plain = url.lower().startswith("http:")
        verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if plain else tls_context(ca_file)
        sent = {"User-Agent": "heartbeat", **(headers or {})}
        with (
            httpx.Client(verify=verify, timeout=deadline.remaining, auth=auth) as client,
            client.stream(method, url, headers=sent, content=body) as response,
        ):
            chunks = () if limit is None else bounded(response.iter_bytes(), limit, deadline)
            return Reply(response.status_code, response.headers, b"".join(chunks))

    try:
        return deadline.run(exchange)
    except (httpx.InvalidURL, UnicodeError):
        raise NetworkError("has an address or a key that cannot be sent") from None
    except (httpx.HTTPError, OSError) as error:
        connected = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
        raise NetworkError(explain(error), connected=connected) from None
