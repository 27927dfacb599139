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


def findings(*summaries, item=None):
    listed = [{"item": item, "urgency": "normal", "summary": each} for each in summaries]
    return json.dumps({"findings": listed})


def calls(*requests):
    """An answer that calls each (tool, arguments), in the dialect that it is asked in."""

    def answer(request):
        numbered = [(f"call-{n}", name, given) for n, (name, given) in enumerate(requests)]
        if "messages" in request.json:
            reply = openai(None, "tool_calls")
            reply.body["choices"][0]["message"]["tool_calls"] = [
                {"id": i, "type": "function", "function": {"name": n, "arguments": json.dumps(a)}}
                for i, n, a in numbered
            ]
            return reply
        parts = [{"functionCall": {"id": i, "name": n, "args": a}} for i, n, a in numbered]
        parts[0]["thoughtSignature"] = "c2lnbmF0dXJl"
        reply = gemini("")
        reply.body["candidates"][0]["content"]["parts"] = parts
        return reply

    return answer


def tool_results(request):
    """What the tools have answered so far in this run."""
    body = request.json
    if "messages" in body:
        return [each["content"] for each in body["messages"] if each["role"] == "tool"]
    parts = (part for content in body["contents"] for part in content["parts"])
    return [p["functionResponse"]["response"]["result"] for p in parts if "functionResponse" in p]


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
