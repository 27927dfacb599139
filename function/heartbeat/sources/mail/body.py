"""Finds the readable text among a message's parts."""

import binascii
import re
from email.message import Message
from email.parser import Parser
from typing import Any

from heartbeat.core.mail import TEXT_LIMIT
from heartbeat.core.text import one_line
from heartbeat.sources.mail import charsets
from heartbeat.sources.mail.markup import html_to_text

_DEEPEST = 20
_LONGEST_FIELD = 2000
_LONGEST_URL = 40
_URL = re.compile(r"https?://[!#-(*-;=?-\\^-~]+", re.IGNORECASE)
# Newsletters fill the preview with these. Within a word, the joiners among them have a meaning.
_PADDING = re.compile(r"(?<!\S)[\xad\u034f\u200b-\u200f\u2800\ufeff]+")


class _Part(Message):
    """Bounds the two things that the parser is quadratic in: nesting, and a field's length."""

    depth = 0

    def attach(self, payload: Any) -> None:
        payload.depth = self.depth + 1
        super().attach(payload)

    def get_content_type(self) -> str:
        return super().get_content_type() if self.depth < _DEEPEST else "application/octet-stream"

    def set_raw(self, name: str, value: str) -> None:
        super().set_raw(name, value[:_LONGEST_FIELD])


def readable_text(entity: bytes) -> str:
    try:
        # Latin-1 maps bytes to characters one to one, so each part's own bytes can be had back.
        return _text(Parser(_Part).parsestr(entity.decode("latin-1")))
    except (TypeError, ValueError):
        # The standard parsers raise on some RFC 2231 parameters and on endless HTML entities.
        return ""


def _text(part: Message) -> str:
    if part.get_content_disposition() == "attachment":
        return ""
    payload: Any = part.get_payload()
    if part.is_multipart():
        if part.get_content_subtype() == "alternative":
            payload = sorted(payload, key=lambda choice: choice.get_content_type() != "text/plain")
        return next(filter(None, map(_text, payload)), "")
    # A multipart whose boundary never appears is shown as it is.
    if part.get_content_maintype() not in ("text", "multipart"):
        return ""
    data = _transfer_decode(payload.encode("latin-1"), part.get("Content-Transfer-Encoding", ""))
    text = charsets.decode(data, part.get_content_charset(""))
    if part.get_content_subtype() == "html":
        text = html_to_text(text)
    return one_line(_URL.sub(_shorten, _PADDING.sub("", text)), TEXT_LIMIT)


def _transfer_decode(data: bytes, encoding: str) -> bytes:
    if "quoted-printable" in encoding.lower():
        return binascii.a2b_qp(data)
    if "base64" in encoding.lower():
        # The email package hands base64 back undecoded if it was cut off at the wrong place.
        digits = re.sub(rb"[^A-Za-z0-9+/]", b"", data.partition(b"=")[0])
        return binascii.a2b_base64((digits[:-1] if len(digits) % 4 == 1 else digits) + b"==")
    return data


def _shorten(url: re.Match[str]) -> str:
    if len(url[0]) <= _LONGEST_URL:
        return url[0]
    authority = re.split(r"[/\\?#]", url[0].partition("://")[2], maxsplit=1)[0]
    return authority.rpartition("@")[2] + "/…"
