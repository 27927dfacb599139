"""What is fetched and not pushed: waiting reports, agents' tasks, and the answer to a message."""

from collections.abc import Callable
from datetime import datetime

from heartbeat.app import Heartbeat
from heartbeat.core import chat, outbox
from heartbeat.core.errors import CheckError
from heartbeat.core.items import Message
from heartbeat.core.journal import Sent
from heartbeat.core.records import Draft
from heartbeat.core.routing import NEXT_MESSAGE, agent_address
from heartbeat.manage import phrases, reminders
from heartbeat.manage.views import Json, current_state


def take_pending(heartbeat: Heartbeat, now: datetime) -> list[Message]:
    """The waiting reports, oldest first. No second caller gets them."""
    if not any(outbox.parcels(current_state(heartbeat, now), NEXT_MESSAGE)):
        return []  # Asked at every chat message, so the usual answer takes no lock.
    return _take(heartbeat, lambda parcel: parcel.address == NEXT_MESSAGE, now)


def tasks_for(heartbeat: Heartbeat, agent: str, now: datetime) -> list[Message]:
    waiting = outbox.parcels(current_state(heartbeat, now), agent_address(agent))
    return [parcel.message for parcel in waiting]


def acknowledge(heartbeat: Heartbeat, agent: str, task_id: str, now: datetime) -> bool:
    wanted = (agent_address(agent), task_id)
    return bool(_take(heartbeat, lambda parcel: (parcel.address, parcel.message.id) == wanted, now))


def _take(
    heartbeat: Heartbeat, condition: Callable[[outbox.Parcel], bool], now: datetime
) -> list[Message]:
    def edit(draft: Draft) -> list[Message]:
        outbox.readdress(draft.state, heartbeat.parts.rules.routes)
        taken = outbox.remove(draft.state, condition)
        draft.entries.sent += [
            Sent(time=now, message_id=each.message.id, destination=each.address) for each in taken
        ]
        return [each.message for each in taken]

    return heartbeat.parts.records.change(edit, heartbeat.deadline(), now)


def note_message(heartbeat: Heartbeat, session: str, role: str, text: str, now: datetime) -> Json:
    # A conversation is kept only for a check that will read it.
    if any(table.kind == "checkin" for table in heartbeat.config.checks.values()):
        heartbeat.parts.records.change_document(
            chat.Chat,
            chat.KEY,
            lambda kept: kept.add(session, role, text, now),
            heartbeat.deadline(),
        )
    if role != "user":
        return {"prepend": None, "reply": None}
    reply = _reminder_reply(heartbeat, text, now) if phrases.asks_for_reminder(text) else None
    # Last, so that an error above cannot swallow the reports.
    waiting = take_pending(heartbeat, now)
    return {"prepend": "\n\n".join(message.text for message in waiting) or None, "reply": reply}


def _reminder_reply(heartbeat: Heartbeat, text: str, now: datetime) -> str:
    try:
        return str(reminders.add(heartbeat, text, now)["reply"])
    except reminders.BadNoteError as error:
        return f"No reminder was added: the message {error}."
    except (reminders.NoChecklistError, CheckError) as error:
        return f"No reminder was added: {error}"
