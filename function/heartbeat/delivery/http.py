"""One request to a destination, with every way that it can fail as a DeliveryError."""

import json
from collections.abc import Mapping

from heartbeat.core.deadline import Deadline
from heartbeat.core.errors import DeliveryError


def deliver(
    method: str,
    url: str,
    deadline: Deadline,
    *,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    wait_in_reply: bool = False,
) -> None:
    """The reply's body is read only with `wait_in_reply`, for its `retry_after`."""
    from heartbeat import net

    limit = net.MOST_BYTES if wait_in_reply else None
    try:
        reply = net.request(method, url, deadline, headers=headers, body=body, limit=limit)
    except net.NetworkError as error:
        raise DeliveryError(str(error), may_have_arrived=error.connected) from None
    if not reply.ok:
        raise DeliveryError(
            f"answered HTTP {reply.status}",
            reply.status,
            max(reply.retry_after, _retry_after_in(reply.body)),
            may_have_arrived=reply.status == 504,  # A proxy gave up waiting.
        )


def _retry_after_in(body: bytes) -> float:
    try:
        return float(json.loads(body)["retry_after"])
    except (ValueError, TypeError, KeyError):
        return 0
