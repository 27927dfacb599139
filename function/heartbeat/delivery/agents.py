"""The [agents.NAME] tables, and the two ways to push a task to one."""

import json
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from pydantic import SecretStr, model_validator

from heartbeat.core.deadline import Deadline
from heartbeat.core.errors import DeliveryError
from heartbeat.core.items import Message
from heartbeat.core.routing import AgentRoute
from heartbeat.core.settings import Token, WrongKeyError


class AgentSettings(AgentRoute):
    token: Token | None = None
    secret: SecretStr | None = None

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
