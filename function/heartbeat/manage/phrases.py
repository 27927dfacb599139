"""Reads "remind me to … on Friday at 9" by rules. They know English; a model knows more."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from heartbeat.core.dates import MORNING, UnclearDateError, read_moment
from heartbeat.core.times import DAY, parse_duration

_POLITE = r"\W*(?:(?:hey|hi|ok|okay|please|also|and|(?:can|could|would|will) you)\W+)*"
_ASKING = re.compile(
    _POLITE + r"(?:remind me|(?:don['’]?t|do not) (?:let me )?forget|(?:set|add) a reminder"
    r"|remember(?= to\b)|reminder(?=:)|(?=check on\b|keep an eye on\b))(?!\w)",
    re.IGNORECASE,
)
# "Remind me what we decided" asks for an answer, not for a note.
_QUESTION = re.compile(
    r"\W*(?:again\W+)?(?:what|who|where|why|how|which|when (?:is|was|did))\b", re.I
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_PARTS_OF_DAY = {
    "morning": 9,
    "noon": 12,
    "afternoon": 15,
    "evening": 18,
    "night": 20,
    "tonight": 20,
}
_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_NTH = r"\d\d?(?:st|nd|rd|th)?"
_DATE = (
    rf"\d{{4}}-\d\d?-\d\d?|(?:{_MONTH} {_NTH}|{_NTH} (?:of )?{_MONTH})(?![\d:])(?:,? \d{{4}})?"
    r"|(?:(?<=on )|(?<=by )|(?<=til ))\d\d?(?:/\d\d?(?:/\d{2,4})?|\.\d\d?\.\d{2,4})"
)
_NAMED_DAY = (
    r"day after tomorrow|tomorrow|today|tonight|next week"
    rf"|(?:(?:next|this|coming) )?(?:{'|'.join(_WEEKDAYS)})"
    r"|(?:(?<=on )|(?<=by ))(?:mon|tues?|wed|thu(?:rs?)?|fri|sat|sun)"
)
_ANY_DAY = (
    rf"(?:the )?(?:(?:(?:{'|'.join(_WEEKDAYS)}),? )?(?P<date>{_DATE})|(?P<named>{_NAMED_DAY}))"
)
_END = r"(?![\w'’]|[:/.-]\d)"
_DAY = re.compile(rf"\b(?:(?:on|by) )?(?<!last ){_ANY_DAY}{_END}", re.IGNORECASE)
_UNTIL = re.compile(rf"\b(?:until|till?) {_ANY_DAY}{_END}", re.IGNORECASE)
_DELAY = re.compile(
    rf"\bin (half an|an?|\d+(?:\.\d+)?|{'|'.join(_NUMBERS)}) ?"
    r"(m|mins?|minutes?|h|hrs?|hours?|days?|weeks?)\b",
    re.IGNORECASE,
)
_CLOCK = re.compile(
    r"\b(?P<at>(?:at|by|around) )?(?P<hour>[01]?\d|2[0-3])(?:[:.](?P<minute>[0-5]\d))?"
    rf"(?P<half> ?[ap]\.?m\b\.?| o['’]clock)?{_END}",
    re.IGNORECASE,
)
_PART = re.compile(
    r"\b(?:(?:in the|this|at|by) (morning|noon|afternoon|evening|night|midnight)"
    r"|(?<=\0 )(morning|afternoon|evening|night))\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Understood:
    text: str
    due: datetime | None = None
    expires: datetime | None = None
    unclear: str = ""  # Why a date that was given could not be used.


def asks_for_reminder(message: str) -> bool:
    asking = _ASKING.match(message)
    return asking is not None and not _QUESTION.match(message, asking.end())


def understand(sentence: str, now: datetime, zone: ZoneInfo) -> Understood:
    reader = _Reader(" ".join(sentence.split()), now, zone)
    # Something that recurs is a standing item, and its times are for the model to read.
    if re.search(r"\b(every|each|daily|weekly)\b", sentence, re.IGNORECASE):
        return Understood(reader.note())
    try:
        expires, due = reader.expiry(), reader.due()
    except UnclearDateError as error:
        return Understood(_Reader(sentence, now, zone).note(), unclear=str(error))
    return Understood(reader.note(), due, expires)


@dataclass
class _Reader:
    """Each phrase that is understood is replaced by a NUL, and what remains is the note."""

    text: str
    now: datetime
    zone: ZoneInfo

    def note(self) -> str:
        text = " ".join(self.text.replace("\0", " ").split())
        if asking := _ASKING.match(text):
            text = re.sub(
                r"^\W*(?:(?:to|that|about|of|for)\b)?", "", text[asking.end() :], flags=re.I
            )
        text = re.sub(r"(?:[\s,]+(?:please|thanks))?[\s.,;:!?]*$", "", text, flags=re.I)
        text = text.replace(" ,", ",").lstrip(" ,:;")
        return text[:1].upper() + text[1:] if text.partition(" ")[0].islower() else text

    def expiry(self) -> datetime | None:
        found = self._take(_UNTIL)
        return self._at(self._day(found) + DAY, time()) if found else None

    def due(self) -> datetime | None:
        if (delay := self._delay()) and delay < DAY:
            return (self.now + delay).replace(second=0, microsecond=0)
        named = self._take(_DAY)
        day = self._day(named) if named else self._today + delay if delay else None
        tonight = named is not None and "tonight" in named[0].lower()
        part = self._take(_PART)
        clocks = self._clocks((part[1] or part[2]).lower() if part else "tonight" * tonight)
        if not (day or clocks):
            return None
        days = [day] if day else [self._today, self._today + DAY]
        if (
            day == self._today
            and named
            and re.search("day$", named[0])
            and "today" not in named[0].lower()
        ):
            days.append(day + 7 * DAY)  # "On Friday at 9", said on Friday at noon.
        moments = sorted(self._at(each, clock) for each in days for clock in clocks or [MORNING])
        if day and day != self._today:
            return self._at(day, (clocks or [MORNING])[0])
        in_an_hour = self.now.replace(second=0, microsecond=0) + timedelta(hours=1)
        return next((m for m in moments if m > self.now), moments[-1] if clocks else in_an_hour)

    @property
    def _today(self) -> date:
        return self.now.astimezone(self.zone).date()

    def _at(self, day: date, clock: time) -> datetime:
        return datetime.combine(day, clock, self.zone).astimezone(UTC)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        found = list(pattern.finditer(self.text))
        return self._cut(found[-1]) if found else None

    def _cut(self, found: re.Match[str]) -> re.Match[str]:
        self.text = f"{self.text[: found.start()]}\0{self.text[found.end() :]}"
        return found

    def _delay(self) -> timedelta | None:
        if not (found := self._take(_DELAY)):
            return None
        words = {"half an": 0.5, "a": 1, "an": 1} | {word: n for n, word in enumerate(_NUMBERS)}
        try:
            return parse_duration(f"{words.get(found[1].lower(), found[1])} {found[2]}")
        except ValueError:
            raise UnclearDateError(f'"{found[0]}" is not between now and a year from now') from None

    def _day(self, found: re.Match[str]) -> date:
        if written := found["date"]:
            try:
                return (
                    read_moment(written, self.now, self.zone, "morning")
                    .astimezone(self.zone)
                    .date()
                )
            except UnclearDateError as error:
                raise UnclearDateError(f'"{written}" {error}') from None
        name = found["named"].lower()
        offsets = {"today": 0, "tonight": 0, "tomorrow": 1, "day after tomorrow": 2}
        if name in offsets:
            return self._today + offsets[name] * DAY
        weekday = "mon" if name == "next week" else name.split()[-1][:3]
        ahead = ([day[:3] for day in _WEEKDAYS].index(weekday) - self._today.weekday()) % 7
        return self._today + (ahead or 7 * name.startswith("next")) * DAY

    def _clocks(self, part: str) -> list[time]:
        """The times of day that are meant, the likeliest first."""
        for found in reversed(list(_CLOCK.finditer(self.text))):
            # A bare number is a time only where nothing but the sentence's end or a day follows.
            ends = re.match(r"\s*(?:$|[\0,.!?]|to\b|that\b|about\b)", self.text[found.end() :])
            if found["half"] or ":" in found[0] or (found["at"] and ends):
                return _readings(self._cut(found), part)
        if part == "midnight":
            return [time(23, 59)]
        return [time(_PARTS_OF_DAY[part])] if part else []


def _readings(clock: re.Match[str], part: str) -> list[time]:
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    half = (clock["half"] or "").strip().lower()[:1]
    if half not in ("a", "p"):
        half = "" if not part else "a" if part == "morning" else "p"
    if hour > 12 or clock["hour"].startswith("0"):
        return [time(hour, minute)]
    morning, evening = time(hour % 12, minute), time(hour % 12 + 12, minute)
    if half:
        return [morning if half == "a" else evening]
    # Nobody who says "at 3" means the middle of the night.
    return [morning, evening] if 7 <= hour <= 11 else [evening]
