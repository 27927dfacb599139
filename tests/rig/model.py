"""A stand-in for Gemini and for OpenAI's chat completions, which the real clients talk to."""

import json
import re

import pytest

from rig.http import Answer, Server


def gemini(text, finish="STOP", tokens=(600, 80, 0)):
    used_in, used_out, thoughts = tokens
    candidate = {"finishReason": finish, "content": {"role": "model"}}
    if text is not None:
        candidate["content"]["parts"] = [{"text": text}]
    usage = {
        "promptTokenCount": used_in,
        "candidatesTokenCount": used_out,
        "thoughtsTokenCount": thoughts,
        "totalTokenCount": sum(tokens),
    }
    return Answer(body={"candidates": [candidate], "usageMetadata": usage})


def openai(text, finish="stop"):
    choice = {"finish_reason": finish, "message": {"role": "assistant", "content": text}}
    usage = {"prompt_tokens": 600, "completion_tokens": 80, "total_tokens": 680}
    return Answer(body={"choices": [choice], "usage": usage})


def error(status, message="No.", details=()):
    return Answer(status, {"error": {"code": status, "message": message, "details": list(details)}})


def shown(request):
    """The items of a request's prompt, by number."""
    body = request.json
    if "messages" in body:
        prompt = body["messages"][-1]["content"]
    else:
        prompt = body["contents"][0]["parts"][0]["text"]
    return {int(n): json.loads(item) for n, item in re.findall(r"^(\d+)\. (.*)$", prompt, re.M)}


def finds_what_is_marked(request):
    """Reports each item that has "[act]" in it."""
    findings = [
        {"item": number, "urgency": "normal", "summary": "Needs an answer", "action": "Reply"}
        for number, item in shown(request).items()
        if "[act]" in json.dumps(item)
    ]
    reply = openai if "messages" in request.json else gemini
    return reply(json.dumps({"findings": findings}))


class Model(Server):
    @property
    def settings(self):
        return {"api_key": "dummy-key-123", "base_url": self.url}

    def subjects(self):
        """What each call was shown."""
        return [[item.get("subject") for item in shown(each).values()] for each in self.requests]


@pytest.fixture
def model():
    with Model(finds_what_is_marked) as server:
        yield server
