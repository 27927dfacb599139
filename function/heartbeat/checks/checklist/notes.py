"""Reads HEARTBEAT.md: its reminders, and what is left for the model."""

import html
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

from heartbeat.checks.checklist.schedules import lines_covered, rows_in, same_name
from heartbeat.core.dates import MONTHS, UnclearDateError, read_moment
from heartbeat.core.text import digest, one_line
from heartbeat.core.times import MINUTE

TEXT_LIMIT = 500
INSTRUCTIONS_LIMIT = 20_000
# What the model wrote may come from a mail, so it is never shown as the user's instruction.
BY_MODEL = "(added by heartbeat)"

_LINE = re.compile(r"[^\r\n]*(?:\r{0,3}\n|\r)|[^\r\n]+")
_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_LEAD = re.compile(r"\s*(?:(?:[-*+•]|\d{1,3}[.)])(?:\s+|$|(?=\[)))?(\[\s?[xX✓✔]?\s?\](?!\())?\s*")
_HEADING = re.compile(r"\s*#+(\s|$)")
_FURNITURE = re.compile(r"\s*((```+|~~~+)\s*+[\w-]*|([-=*_])(\s*\3){2,})\s*")
_TAG = re.compile(
    rf"[(\[]\s*(due|expires?)\s*(?::|\s(?:on |by )?(?=\d|(?:{MONTHS})[a-z.]* \d))"
    r"([^()\[\]]{0,80})[)\]]",
    re.IGNORECASE,
)
_CODE = re.compile(r"`[^`]*`")
_CHARACTER = re.compile(r"&#\d{3,7};")  # As it is written to a file whose encoding lacks it.


@dataclass(frozen=True)
class Note:
    id: str
    text: str
    due: datetime | None = None
    expires: datetime | None = None
    unclear: str = ""  # What is wrong with a date, if anything.
    timed: bool = False  # It has a due tag, whether or not that can be read.
    by_model: bool = False

    def is_due(self, now: datetime) -> bool:
        return self.due is not None and self.due <= now

    def has_expired(self, now: datetime) -> bool:
        """Never one with a due time: that is delivered first, however late."""
        return not self.timed and self.expires is not None and self.expires <= now


@dataclass
class Checklist:
    notes: list[Note] = field(default_factory=list)
    instructions: str = ""  # "" if the file asks for nothing.


def _masked(text: str) -> list[str]:
    """The lines with their endings, and with a NUL for each character of a comment."""
    return _LINE.findall(_COMMENT.sub(lambda found: re.sub(r"[^\r\n]", "\0", found[0]), text))


def open_lines(text: str) -> Iterator[tuple[int, str]]:
    """Each line's number and text, without comments, ticked items and what is nested in those."""
    done_at: int | None = None
    for number, raw in enumerate(_masked(text)):
        line = raw.replace("\0", "").rstrip()
        indent = len(line) - len(line.lstrip())
        if line and not (done_at is not None and indent > done_at):
            done_at = indent if _box(line).strip("[ ]") else None
            if done_at is None:
                yield number, line


def without_lines(text: str, numbers: Collection[int]) -> str:
    """Comments on those lines stay, or one that spans other lines would come loose."""
    kept = []
    for number, (line, bare) in enumerate(zip(_LINE.findall(text), _masked(text), strict=True)):
        if number not in numbers:
            kept.append(line)
        elif "\0" in bare:
            kept += (char for char, mask in zip(line, bare, strict=True) if mask in "\0\r\n")
    return "".join(kept)


def read_note(line: str, now: datetime, zone: ZoneInfo) -> Note | None:
    """A note is a line with an empty box or a date tag, other than one quoted as code."""
    if _HEADING.match(line) or not (_box(line) or _TAG.search(_CODE.sub("", line))):
        return None
    tags = {name.lower()[0]: value.strip() for name, value in _TAG.findall(line)}
    words = _TAG.sub(" ", _LEAD.sub("", line, 1)).replace(BY_MODEL, " ")
    words = _CHARACTER.sub(lambda found: html.unescape(found[0]), words)
    if not (text := one_line(words, TEXT_LIMIT)):
        return None
    moments: dict[str, datetime] = {}
    unclear = ""
    for tag, value in tags.items():
        try:
            moments[tag] = read_moment(value, now, zone, "morning" if tag == "d" else "end")
        except UnclearDateError as error:
            unclear = f'"{one_line(value, 80)}" {error}'
    due, expires = moments.get("d"), moments.get("e")
    by_model = BY_MODEL in line
    # A standing note that is given a later end must not leave with the old one.
    note_id = digest(text, tags.get("d") or f"{tags.get('e')} {by_model}", unclear)
    return Note(note_id, text, due, expires, unclear, "d" in tags, by_model)


def read_checklist(
    text: str, now: datetime, zone: ZoneInfo, checks: Collection[str] = ()
) -> Checklist:
    """A schedule that has become one of `checks` is left out, or it would run twice."""
    checklist, shown, asks_something = Checklist(), [], False
    lines, taken = list(open_lines(text)), set(map(same_name, checks))
    rows = rows_in(lines)
    moved = lines_covered(rows, [row for row in rows if same_name(row.check_name) in taken])
    for line in (line for number, line in lines if number not in moved):
        if note := read_note(line, now, zone):
            checklist.notes.append(note)
            if note.timed or note.by_model or note.has_expired(now):
                continue
        if _LEAD.sub("", line, 1) and not _FURNITURE.fullmatch(line):
            shown.append(line)
            asks_something |= not _HEADING.match(line)
    checklist.instructions = "\n".join(shown) if asks_something else ""
    return checklist


def note_line(
    text: str, zone: ZoneInfo, due: datetime | None = None, expires: datetime | None = None
) -> str:
    """`text` stays text: it can open no comment and pose as no tag."""
    plain = one_line(text, TEXT_LIMIT)
    while _TAG.search(plain):
        plain = _TAG.sub(r"\1 \2", plain)
    plain = re.sub(r"(?<=<!)--+|--+(?=>)", "-", plain)
    line = f"- [ ] {one_line(plain, TEXT_LIMIT)}"
    if due:
        line += f" (due: {_spelled(due, zone)})"
    if expires:
        whole_day = _spelled(expires, zone).endswith(" 00:00")
        last_day = (expires - MINUTE).astimezone(zone).date()
        line += f" (expires: {last_day if whole_day else _spelled(expires, zone)})"
    return line


def _spelled(moment: datetime, zone: ZoneInfo) -> str:
    local = moment.astimezone(zone)
    # In the hour that a clock change repeats, only the offset tells which one is meant.
    return f"{local:%Y-%m-%d %H:%M%z}" if local.fold else f"{local:%Y-%m-%d %H:%M}"


def _box(line: str) -> str:
    lead = _LEAD.match(line)
    return (lead[1] or "") if lead else ""
