"""The [agents.NAME] tables, and the two ways to push a task to one."""

import json
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from pydantic import model_validator

from heartbeat.core.deadline import Deadline
from heartbeat.core.items import Message
from heartbeat.core.routing import AgentRoute
from heartbeat.core.settings import Token, WrongKeyError
from heartbeat.delivery.webhook import post, signed


class AgentSettings(AgentRoute):
    token: Token | None = None

    @model_validator(mode="after")
    def _suits_its_format(self) -> Self:
        if self.format != "openclaw":
            return self
        example = 'Write it like "https://gateway.example/hooks/agent".'
        if not self.url:
            raise WrongKeyError("url", f"is missing. {example}")
        if urlsplit(self.url.get_secret_value()).path.lower().rstrip("/").endswith("/wake"):
            raise WrongKeyError("url", f"is the wake hook, which trusts what it is sent. {example}")
        if not self.token:
            raise WrongKeyError("token", "is missing. Give it OpenClaw's hooks.token.")
        return self


@dataclass(frozen=True)
class Agent:
    settings: AgentSettings
    pause = 0.0

    def split(self, message: Message) -> list[Message]:
        return [message]

    def send(self, message: Message, deadline: Deadline) -> None:
        url, token = self.settings.url, self.settings.token
        assert url
        headers = {"Idempotency-Key": message.id}
        if token:
            headers["Authorization"] = f"Bearer {token.get_secret_value()}"
        if self.settings.format == "openclaw":
            name = f"Heartbeat {message.check}"
            body = json.dumps({"message": message.text, "name": name}).encode()
        else:
            body = message.model_dump_json().encode()
            headers |= signed(message, body, token)
        post(url, body, headers, deadline)
