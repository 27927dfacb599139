"""Reads "remind me to … on Friday at 9" by rules. They know English; a model knows more."""

import re
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from heartbeat.core.dates import UnclearDateError
from heartbeat.manage.phrases.finding import find_times, recurs
from heartbeat.manage.phrases.meaning import Due, Reckoner

_POLITE = r"\W*(?:(?:hey|hi|ok|okay|please|pls|also|and|(?:can|could|would|will) you)\W+)*"
_ASKING = re.compile(
    _POLITE + r"(?:(?:remind me|(?:don['’]?t|do not) (?:let me )?forget|remember(?= to\b)"
    r"|(?:set|add) a reminder(?: for)?|reminder(?=:))\b[\s,:]*"
    # With a question mark, these want an answer now.
    r"|(?=(?:check|keep an eye) on\b[^?]*$))",
    re.IGNORECASE,
)
# "Remind me what we decided" asks for an answer, not for a note.
_QUESTION = re.compile(
    r"\W*(?:again\W+)?(?:what|who|where|why|how|which|when (?:is|was|did))\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Understood:
    text: str
    due: Due | None = None
    expires: datetime | None = None
    unclear: str = ""  # Why a date that was given could not be used.
    recurs: bool = False


def asks_for_reminder(message: str) -> bool:
    opening = " ".join(message[:1000].split())
    if not _ASKING.match(opening):  # It may follow a time: "Tomorrow, remind me to …".
        opening = find_times(opening).rest
    asking = _ASKING.match(opening)
    return asking is not None and not _QUESTION.match(opening, asking.end())


def understand(sentence: str, now: datetime, zone: ZoneInfo) -> Understood:
    sentence = " ".join(sentence.split())
    asking = _ASKING.match(sentence)
    request = sentence[asking.end() :] if asking else sentence
    as_said = _note(request, asked=bool(asking))
    # Something that recurs is a standing item, and its times are for the model to read.
    if recurs(request):
        return Understood(as_said, recurs=True)
    times, reckoner = find_times(request), Reckoner(now, zone)
    try:
        due = reckoner.due(times.phrases, times.rest)
        expires = reckoner.end_of(times.until) if times.until else None
    except UnclearDateError as error:
        return Understood(as_said, unclear=str(error))
    return Understood(_note(times.rest, asked=bool(asking)), due, expires)


def _note(text: str, *, asked: bool) -> str:
    if not asked and (asking := _ASKING.match(text)):
        text, asked = text[asking.end() :], True
    if asked:
        text = re.sub(r"(?i)^[\s,:]*(?:please )?(?:to|that|about|of)(?: |$)", "", text)
    text = re.sub(r"(?i)(?:^|[\s,]+)(?:please|thanks)$", "", text.rstrip(" .,;:!?"))
    text = text.replace(" ,", ",").strip(" ,:;").removeprefix("- ")
    return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text
