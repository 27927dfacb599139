"""The lines of the workspace and proactive checks."""

from collections.abc import Iterable, Sequence

from heartbeat.core.files import shown
from heartbeat.core.items import Item

NAMED = 5


def some_of(names: Sequence[str]) -> str:
    rest = len(names) - NAMED
    return ", ".join(map(shown, names[:NAMED])) + (f" and {rest} more" if rest > 0 else "")


def report(items: Iterable[Item]) -> str:
    return "\n".join(": ".join(filter(None, (item.title, item.detail))) for item in items)
