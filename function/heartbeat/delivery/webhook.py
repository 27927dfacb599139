"""JSON by POST, signed as Standard Webhooks."""

from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import SecretStr

from heartbeat.core.deadline import Deadline
from heartbeat.core.errors import DeliveryError
from heartbeat.core.items import Message
from heartbeat.delivery.settings import NotifySettings


@dataclass(frozen=True)
class Webhook:
    settings: NotifySettings
    pause = 0.0

    def split(self, message: Message) -> list[Message]:
        return [message]

    def send(self, message: Message, deadline: Deadline) -> None:
        body = message.model_dump_json().encode()
        post(self.settings.url, body, signed(message, body, self.settings.secret), deadline)


def signed(message: Message, body: bytes, secret: SecretStr | None) -> dict[str, str]:
    import standardwebhooks

    # The real time, not the tick's: receivers refuse a signature over five minutes old.
    signed_at = datetime.now(UTC)
    headers = {"webhook-id": message.id, "webhook-timestamp": str(int(signed_at.timestamp()))}
    if secret:
        key = secret.get_secret_value()
        try:
            signer = standardwebhooks.Webhook(key)
        except Exception:  # An agent's token need not be base64. Its bytes are then the key.
            signer = standardwebhooks.Webhook(key.encode())
        headers["webhook-signature"] = signer.sign(message.id, signed_at, body.decode())
    return headers


def post(url: SecretStr, body: bytes, headers: dict[str, str], deadline: Deadline) -> None:
    from heartbeat import net

    headers = {"Content-Type": "application/json"} | headers
    try:
        reply = net.request(
            "POST", url.get_secret_value(), deadline, headers=headers, body=body, limit=None
        )
    except net.NetworkError as error:
        raise DeliveryError(str(error), may_have_arrived=error.connected) from None
    if not reply.ok:
        raise DeliveryError(
            f"answered HTTP {reply.status}",
            reply.status,
            reply.retry_after,
            may_have_arrived=reply.status == 504,  # A proxy gave up waiting.
        )
