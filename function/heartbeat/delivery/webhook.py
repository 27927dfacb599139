"""JSON by POST, signed as Standard Webhooks."""

from dataclasses import dataclass
from datetime import UTC, datetime

from pydantic import SecretStr

from heartbeat.core.deadline import Deadline
from heartbeat.core.items import Message
from heartbeat.delivery.http import deliver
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
    headers = {"Content-Type": "application/json"} | headers
    deliver("POST", url.get_secret_value(), deadline, headers=headers, body=body)
