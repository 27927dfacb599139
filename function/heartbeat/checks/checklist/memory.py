"""What the checklist keeps from one run to the next."""

from pydantic import AwareDatetime, BaseModel

from heartbeat.checks.wording import Lately


class Reading(BaseModel):
    """A read-only tool call, and digests of its answer."""

    tool: str
    arguments: dict[str, str | int | float | bool]
    marks: set[str]


class Memory(BaseModel):
    delivered: set[str] = set()  # Due notes that were told, until they have left the file.
    pointed_out: set[str] = set()  # Notes whose unclear date was told.
    basis: str = ""  # A digest of the text and the date that the model last finished with,
    readings: list[Reading] = []  # and what it read then.
    wake_ups: dict[AwareDatetime, str] = {}
    said: Lately = Lately()
    done: Lately = Lately()
    unsettled: set[str] = set()  # Actions of a run that has not finished.
