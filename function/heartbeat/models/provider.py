"""What the providers have in common: the shape of a reply, and the meaning of an HTTP error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from heartbeat.core.deadline import Deadline
from heartbeat.core.errors import ModelError
from heartbeat.core.ports import Exchange, ToolRequest, ToolSpec
from heartbeat.core.text import quote
from heartbeat.models.settings import ModelSettings

# Thinking counts against this too, and a cap that is too tight gives an empty reply.
MAX_OUTPUT_TOKENS = 2048

_FIXES = {
    400: "Check model.api_key, model.name and model.thinking.",
    401: "Check model.api_key.",
    402: "Add credit to the model's account.",
    403: "Check model.api_key, or on Vertex that the account has roles/aiplatform.user.",
    404: "Check model.name: the model may have been retired.",
    429: "It will be asked again. If this goes on, check the account's quota and credit.",
}
_ASKED_AGAIN = "Nothing is lost: it will be asked again."


@dataclass(frozen=True)
class Prompt:
    instructions: str
    data: str
    tools: Sequence[ToolSpec]
    exchanges: Sequence[Exchange]
    must_conclude: bool


@dataclass(frozen=True)
class Completion:
    text: str
    problem: str | None = None  # Why the text cannot be used, as in "was cut off".
    tokens: tuple[int, int] | None = None  # In and out, with thinking counted as out.
    tool_request: ToolRequest | None = None


Complete = Callable[[ModelSettings, Prompt, Deadline], Completion]


def http_error(
    settings: ModelSettings, status: int, said: object, retry_after: float | None
) -> ModelError:
    """`retry_after` is None where the service has said that waiting will not help."""
    key = settings.api_key.get_secret_value() if settings.api_key else None
    error = ModelError(
        f"the model's service answered HTTP {status}",
        _FIXES.get(status, _ASKED_AGAIN),
        quote(said or "", [key]),
    )
    if status in (429, 500, 502, 503, 504):
        error.retry_after = retry_after
    return error


def no_answer(problem: str, *, connected: bool) -> ModelError:
    error = ModelError(
        f"the model's service {problem}",
        f"{_ASKED_AGAIN} If this goes on, check the network, model.base_url and model.timeout.",
    )
    error.may_be_billed = connected
    return error
