"""Any server that speaks OpenAI's chat completions."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from pydantic import BaseModel, NonNegativeInt, ValidationError

from heartbeat import net
from heartbeat.core.deadline import Deadline
from heartbeat.core.ports import ToolCall, ToolRequest
from heartbeat.models.provider import MAX_OUTPUT_TOKENS, Completion, Prompt, http_error, no_answer
from heartbeat.models.settings import ModelSettings
from heartbeat.models.verdict import SCHEMA

_OPENAI = "https://api.openai.com/v1"
# Some servers refuse a prompt with a 400. As a plain error, one mail could block the inbox.
_REFUSALS = {
    b"content_filter": "was blocked",
    b"context_length_exceeded": "was withheld: the prompt is too long",
    b"exceed_context_size_error": "was withheld: the prompt is too long",
}


class _Function(BaseModel):
    name: str
    arguments: object = "{}"


class _Call(BaseModel, extra="allow"):  # Gemini's signatures travel in an extra field.
    id: str | None = None
    function: _Function


class _Message(BaseModel, extra="allow"):
    content: str | None = None
    refusal: str | None = None
    tool_calls: list[_Call] | None = None


class _Choice(BaseModel):
    message: _Message = _Message()
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: NonNegativeInt = 0
    completion_tokens: NonNegativeInt = 0
    total_tokens: NonNegativeInt = 0


class _Reply(BaseModel):
    choices: list[_Choice]
    usage: _Usage | None = None


def _body(settings: ModelSettings, prompt: Prompt) -> dict[str, Any]:
    messages: list[Mapping[str, Any]] = [
        {"role": "system", "content": prompt.instructions},
        {"role": "user", "content": prompt.data},
    ]
    for exchange in prompt.exchanges:
        messages.append(exchange.request.turn)
        for call, result in zip(exchange.request.calls, exchange.results, strict=True):
            messages.append({"role": "tool", "tool_call_id": call.id, "content": result})
    body: dict[str, Any] = {
        "model": settings.name,
        "messages": messages,
        "max_completion_tokens": MAX_OUTPUT_TOKENS,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "verdict", "strict": True, "schema": SCHEMA},
        },
    }
    if settings.least_thinking != "default":
        body["reasoning_effort"] = settings.least_thinking
    if prompt.tools:
        body["tools"] = [{"type": "function", "function": asdict(tool)} for tool in prompt.tools]
        body["tool_choice"] = "none" if prompt.must_conclude else "auto"
        # Other servers force the schema on every reply, which leaves no way to call a tool.
        if settings.base_url and not prompt.must_conclude:
            del body["response_format"]
    return body


def complete(settings: ModelSettings, prompt: Prompt, deadline: Deadline) -> Completion:
    body = json.dumps(_body(settings, prompt)).encode()
    headers = {"Content-Type": "application/json"}
    if settings.api_key:
        headers["Authorization"] = f"Bearer {settings.api_key.get_secret_value()}"
    base = settings.base_url.get_secret_value() if settings.base_url else _OPENAI
    url = f"{base.rstrip('/')}/chat/completions"
    try:
        reply = net.request("POST", url, deadline, headers=headers, body=body)
    except net.NetworkError as error:
        raise no_answer(str(error), connected=error.connected) from None
    for code, problem in _REFUSALS.items():
        if reply.status == 400 and code in reply.body:
            return Completion("", problem)
    if not reply.ok:
        wait = None if b"insufficient_quota" in reply.body else reply.retry_after
        raise http_error(settings, reply.status, _complaint(reply.body), wait)
    try:
        return _completion(_Reply.model_validate_json(reply.body))
    except ValidationError:
        raise no_answer("sent something other than a chat completion", connected=True) from None


def _complaint(body: bytes) -> object:
    try:
        return json.loads(body)["error"]["message"]
    except (ValueError, TypeError, KeyError):
        return ""


def _completion(reply: _Reply) -> Completion:
    tokens = None
    if (usage := reply.usage) and usage.prompt_tokens:
        # Some servers count thinking in the total alone.
        used_out = max(usage.completion_tokens, usage.total_tokens - usage.prompt_tokens)
        tokens = usage.prompt_tokens, used_out
    choice = reply.choices[0] if reply.choices else _Choice()
    if choice.finish_reason == "length":
        return Completion("", "was cut off", tokens)
    if choice.message.refusal or choice.finish_reason == "content_filter":
        return Completion("", "was blocked", tokens)
    calls = [
        ToolCall(call.id, call.function.name, _decoded(call.function.arguments))
        for call in choice.message.tool_calls or ()
    ]
    turn = {"role": "assistant"} | choice.message.model_dump(exclude_unset=True)
    request = ToolRequest(calls, turn) if calls else None
    return Completion(choice.message.content or "", None, tokens, request)


def _decoded(arguments: object) -> object:
    try:
        return json.loads(arguments or "{}") if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return arguments
