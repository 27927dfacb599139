"""Follows announced events from one run to the next."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from zoneinfo import ZoneInfo

from pydantic import BaseModel

from heartbeat.checks.calendar.survey import Entry


@dataclass
class Announced:
    entry: Entry
    reminded: bool = False


class Memory(BaseModel):
    announced: list[Announced] = []
    broken: dict[str, str] = {}  # The broken events that were named, each with its calendar.


def match(before: Sequence[Entry], now: Sequence[Entry], zone: ZoneInfo) -> dict[str, Entry]:
    """What each earlier entry has become, by its key. One that is missing has left the range."""
    going_ahead = [entry for entry in now if entry.event.status == "on"]
    clues: list[tuple[Sequence[Entry], Callable[[Entry], Hashable]]] = [
        (going_ahead, lambda entry: entry.key),
        # Some feeds make up new UIDs at every download.
        (going_ahead, lambda entry: entry.looks),
        (now, lambda entry: entry.key),
        # Moving a whole series renames each of its instances.
        (going_ahead, lambda entry: (entry.event.uid, entry.event.start.astimezone(zone).date())),
    ]
    matches: dict[str, Entry] = {}
    for candidates, clue in clues:
        claimed = {entry.key for entry in matches.values()}
        free: dict[Hashable, list[Entry]] = {}
        for entry in candidates:
            if entry.key not in claimed:
                free.setdefault(clue(entry), []).append(entry)
        for entry in before:
            if entry.key not in matches and (alike := free.get(clue(entry))):
                matches[entry.key] = alike.pop(0)
    return matches
