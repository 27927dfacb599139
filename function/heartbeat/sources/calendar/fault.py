"""What keeps one event from being read."""

from collections.abc import Iterator
from contextlib import contextmanager


class EventError(Exception):
    """The message follows the event's title, as in "has no start"."""


@contextmanager
def reading(what: str) -> Iterator[None]:
    """Blame `what` for whatever a parser raises: on odd input they raise errors of any kind."""
    try:
        yield
    except (EventError, TimeoutError):
        raise
    except Exception as error:
        raise EventError(f"has {what} that cannot be read") from error
