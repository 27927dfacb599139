"""Finds the phrases of an English sentence that say when its reminder is due."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_UP_TO_TEN = "one two three four five six seven eight nine ten"
_TEENS = "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
_TENS = {"twenty": 20, "thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "ninety": 90}
NUMBERS = {word: n for n, word in enumerate(f"{_UP_TO_TEN} {_TEENS}".split(), 1)} | _TENS

Phrases = Mapping[str, re.Match[str]]  # By kind.

_WEEKDAY = f"(?:{'|'.join(WEEKDAYS)})"
_SHORT_WEEKDAY = "(?:mon|tues?|wed|thu(?:rs?)?|fri|sat|sun)"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_NTH = r"\d\d?(?:st|nd|rd|th)"
_NUMERIC = r"\d\d?(?:/\d\d?(?:/\d{2,4})?|\.\d\d?\.\d{2,4})"
_END = r"(?![\w'’]|[:/.-]\d)"
# What may follow a bare number that is a time. A NUL stands for a phrase already found.
_PAUSE = r"(?= ?(?:$|[\0.!?]|,(?! ?\d)|(?:to|that|about|at|please)\b))"
_AFTER_ON = r"(?:(?<=\bon )|(?<=\bby )|(?<=til )|(?<=till ))"

_COUNT = (
    r"\d{1,4}(?:\.\d{1,4})? ?|(?:half an?|(?:a )?couple(?: of)?|a few|an?"
    rf"|(?:{'|'.join(NUMBERS)})(?:[ -](?:{_UP_TO_TEN.replace(' ', '|')}))?) "
)
_UNIT = r"sec(?:ond)?s?|min(?:ute)?s?|h(?:ou)?rs?|days?|weeks?|months?|years?|(?-i:[mhdw])"
AMOUNT = rf"({_COUNT})(and a half )?({_UNIT})(?![a-z])( and a half(?! \w+s\b))?"
_LENGTH = rf"(?P<length>(?:{AMOUNT}(?:,? and | )?){{0,2}}{AMOUNT})"

_DAY = (
    rf"(?:(?:on|by) )?(?:the )?(?:(?:(?:{_WEEKDAY}|{_SHORT_WEEKDAY}),? (?:the )?)?(?:(?P<date>"
    rf"\d{{4}}-\d\d?-\d\d?|(?:{_MONTH} (?:the )?(?:{_NTH}|\d\d?)|(?:{_NTH}|\d\d?) (?:of )?{_MONTH})"
    rf"(?![\d:])(?:,? 20\d\d)?|{_AFTER_ON}{_NUMERIC}|^{_NUMERIC}(?= (?:to|at)\b))"
    rf"|(?<=the )(?P<nth>{_NTH})(?: of (?P<month>next|this|the) month|{_PAUSE}))"
    r"|(?P<named>day after tomorrow|(?:at the )?end of (?:the |this )?month"
    r"|(?<!the )(?:tomorrow|tmrw?|(?:later )?today|tonight|next month|(?:this|next) weekend"
    rf"|(?:(?:this coming|next|this|coming) )?{_WEEKDAY}"
    rf"|(?:next |this |{_AFTER_ON}){_SHORT_WEEKDAY}|{_SHORT_WEEKDAY}(?= (?:at )?\d)"
    rf"|^{_SHORT_WEEKDAY}(?= to\b)))){_END}"
)
_PART = (
    r"(?:(?:in the|(?P<this>this)|at|by|around) |(?<=\0 )|(?=noon|midday|midnight))"
    r"(?P<part>morning|noon|midday|lunch ?time|afternoon|evening|night|midnight"
    rf"|(?<=at )lunch|eod|(?:the )?end of (?:the )?day){_END}"
)
_HOUR = rf"[01]?\d|2[0-3]|{'|'.join(list(NUMBERS)[:12])}"
_HALF = r" ?[ap]\.?m\b\.?"
_CLOCK = (
    r"(?P<at>(?:at|by|around|between|@) ?(?:about |around )?)?"
    r"(?:(?:a )?(?P<fraction>half past|quarter past|quarter to) )?"
    rf"(?P<hour>{_HOUR})(?:[:.](?P<minute>[0-5]\d))?"
    rf"(?:(?: ?[-–] ?| and )(?P<last_hour>\d\d?)(?::\d\d)?(?={_HALF}))?"
    rf"(?P<half>{_HALF}| o['’]?clock|-?ish)?"
    rf"(?: (?P<zone>utc|gmt|bst|ist|ces?t|[ecmp][sd]?t))?{_END}"
)
# In the order of the search. ASCII, or a Turkish dotless i would match and name no weekday.
_KINDS = {
    kind: re.compile(rf"(?<![\w$€£#/:.-])(?ai:{pattern})")
    for kind, pattern in {
        "day": _DAY,
        "week": rf"next week{_END}",
        "part": _PART,
        "delay": rf"(?:(?:in|after) (?:about )?|(?=[\w .-]{{1,30}} from now(?! on\b))){_LENGTH}"
        r"(?:['’]? time)?(?: from now| from(?= \0))?(?!\w)",
        "clock": _CLOCK,
        "shift": rf"(?:(?:{_LENGTH}|the day) (?:from|after|before)|before)(?= \0)",
    }.items()
}
# After one of these a time describes the task: "book a table for Friday", "the 5pm meeting".
_DESCRIBES = re.compile(
    r"\b(?:for|after|from|since|than|of|the|my|our|last|black|good|until|till?) $", re.IGNORECASE
)
_RECURS = re.compile(
    rf"\b(?:(?:every|each) (?:other )?(?:{_COUNT})?(?:{_UNIT}|{_WEEKDAY}|{_SHORT_WEEKDAY}|{_NTH}"
    r"|week(?:day|end)|morning|afternoon|evening|night)"
    rf"|everyday|on (?:{_WEEKDAY}|week(?:day|end))s"
    r"|(?:hourly|daily|nightly|weekly|monthly|yearly)(?=\W*$| (?:at|on|to)\b))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Times:
    phrases: Phrases
    until: re.Match[str] | None  # The last day on which the note matters.
    rest: str  # The sentence without either.


def recurs(sentence: str) -> bool:
    return bool(_RECURS.search(sentence))


def find_times(sentence: str) -> Times:
    """The first time that is named counts, and a last one may complete it: "tomorrow … at 3"."""
    text = re.sub(r"(?<=\d{4}-\d\d-\d\d)T(?=\d)", " ", sentence)
    phrases: dict[str, re.Match[str]] = {}
    until, spans = None, []
    for group in _groups(text):
        before, end = text[: group[0][1].start()], group[-1][1].end()
        is_last = not re.sub(r"(?i)\W|please|thanks", "", text[end:])
        found = dict(group)
        if is_last and "day" in found and (word := re.search(r"(?i)\b(until|till?) $", before)):
            until = found["day"]
            spans.append((word.start(), end))
        elif not _DESCRIBES.search(before) and (
            not phrases or (is_last and not _aspects(phrases) & _aspects(found))
        ):
            phrases |= found
            spans += [each.span() for each in found.values()]
    for start, end in sorted(spans, reverse=True):
        text = f"{text[:start]} {text[end:]}"
    return Times(phrases, until, " ".join(text.split()))


def _groups(text: str) -> list[list[tuple[str, re.Match[str]]]]:
    """All phrases with their kinds, and neighbours together: "tomorrow", "evening", "at 7"."""
    masked, phrases = text, []
    for kind, pattern in _KINDS.items():
        for found in pattern.finditer(masked):
            if kind != "clock" or _is_a_time(found):
                phrases.append((kind, found))
                masked = masked[: found.start()] + "\0" * len(found[0]) + masked[found.end() :]
    groups: list[list[tuple[str, re.Match[str]]]] = []
    for kind, found in sorted(phrases, key=lambda phrase: phrase[1].start()):
        if not groups or text[groups[-1][-1][1].end() : found.start()].strip(" ,"):
            groups.append([])
        groups[-1].append((kind, found))
    return groups


def _is_a_time(clock: re.Match[str]) -> bool:
    """Not "look at 3 flats", nor "John 3:16"."""
    before, after = clock.string[: clock.start()].rstrip(" ,"), clock.string[clock.end() :]
    follows_a_time = before.endswith("\0")
    if clock["half"] or clock["fraction"]:
        return True
    if ":" in clock[0]:
        stands_out = not before or follows_a_time or after.startswith(" \0")
        return bool(clock["at"] or stands_out or len(clock["hour"]) == 2)
    if clock["at"]:
        return bool(not before or follows_a_time or re.match(_PAUSE, after, re.IGNORECASE))
    return follows_a_time and bool(re.match(r"$| to\b", after))


def _aspects(phrases: Phrases) -> set[bool]:
    """Whether they name a time of day, a day, or both."""
    return {kind in ("clock", "part") for kind in phrases}
