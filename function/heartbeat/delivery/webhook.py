"""JSON by POST, signed as Standard Webhooks."""

from dataclasses import dataclass
from datetime import UTC, datetime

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
        import standardwebhooks

        from heartbeat import net

        body = message.model_dump_json().encode()
        # The real time, not the tick's: receivers refuse a signature over five minutes old.
        signed_at = datetime.now(UTC)
        headers = {
            "Content-Type": "application/json",
            "webhook-id": message.id,
            "webhook-timestamp": str(int(signed_at.timestamp())),
        }
        if secret := self.settings.secret:
            signer = standardwebhooks.Webhook(secret.get_secret_value())
            headers["webhook-signature"] = signer.sign(message.id, signed_at, body.decode())
        url = self.settings.url.get_secret_value()
        try:
            reply = net.request("POST", url, deadline, headers=headers, body=body, limit=None)
        except net.NetworkError as error:
            raise DeliveryError(str(error)) from None
        if not reply.ok:
            raise DeliveryError(f"answered HTTP {reply.status}", reply.status, reply.retry_after)
