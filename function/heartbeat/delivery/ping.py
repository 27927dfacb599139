"""The dead man's switch: an outside monitor raises the alarm when these stop."""

from urllib.parse import urlsplit

from pydantic import SecretStr

from heartbeat.core.deadline import Deadline
from heartbeat.core.errors import DeliveryError


def ping(url: SecretStr, healthy: bool, deadline: Deadline) -> None:
    from heartbeat import net

    parts = urlsplit(url.get_secret_value())
    if not healthy:
        parts = parts._replace(path=parts.path.rstrip("/") + "/fail")
    try:
        reply = net.request("GET", parts.geturl(), deadline, limit=None)
    except net.NetworkError as error:
        raise DeliveryError(str(error)) from None
    if not reply.ok:
        raise DeliveryError(f"answered HTTP {reply.status}", reply.status)
