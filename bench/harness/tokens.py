"""Estimates tokens without a tokenizer. docs/performance.md compares it with real ones."""

import json
import math
from collections.abc import Iterator
from typing import Any

BYTES_PER_TOKEN = 3.5
TOKENS_PER_PART = 4  # For the role and the marks around a turn.


def estimate(text: str) -> int:
    # Gemini spells numbers digit by digit.
    digits = sum(map(text.count, "0123456789"))
    return digits + math.ceil((len(text.encode()) - digits) / BYTES_PER_TOKEN) + TOKENS_PER_PART


def billed_texts(request: dict[str, Any]) -> Iterator[str]:
    """Everything in a generateContent request that the model is shown."""
    for content in (request["systemInstruction"], *request["contents"]):
        yield from map(text_of, content["parts"])
    for declared in (request["generationConfig"].get("responseJsonSchema"), request.get("tools")):
        if declared:
            yield _compact(declared)


def text_of(part: dict[str, Any]) -> str:
    return str(part["text"]) if "text" in part else _compact(part)


def _compact(data: object) -> str:
    return json.dumps(data, ensure_ascii=False, separators=(",", ":"))
