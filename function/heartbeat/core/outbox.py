"""Messages that are committed but not yet delivered."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from heartbeat.core.errors import DeliveryError
from heartbeat.core.failures import backoff
from heartbeat.core.items import Message
from heartbeat.core.state import Delivery, Envelope, State
from heartbeat.core.times import DAY

MOST_WAITING = 100
MOST_BYTES = 600_000  # With one more report, still well under Firestore's 1 MiB.
PARK_AFTER = 5
# These speak of the destination, not of the message, so they never park it.
_UNAVAILABLE = (None, 408, 429, 502, 503, 504)


@dataclass(frozen=True)
class Attempt:
    message_id: str
    destination: str
    error: DeliveryError | None


def is_parked(delivery: Delivery) -> bool:
    return delivery.refusals >= PARK_AFTER


def deliveries(state: State) -> Iterator[tuple[Message, str, Delivery]]:
    for envelope in state.outbox:
        for destination, delivery in envelope.pending.items():
            yield envelope.message, destination, delivery


def post(state: State, messages: Iterable[Message], destinations: Collection[str]) -> None:
    if destinations:
        state.outbox += [Envelope(message=m, pending=_fresh(destinations)) for m in messages]


def readdress(state: State, destinations: Collection[str]) -> None:
    """Follow a changed config: what arrived nowhere goes to the destinations that exist now."""
    for envelope in state.outbox:
        kept = {name: way for name, way in envelope.pending.items() if name in destinations}
        if len(kept) < len(envelope.pending) and not envelope.arrived_somewhere:
            kept = _fresh(destinations) | kept
        envelope.pending = kept
    drop_finished(state)


def drop_finished(state: State) -> None:
    state.outbox = [envelope for envelope in state.outbox if envelope.pending]


def is_full(state: State) -> bool:
    waiting = {message.id for message, _, way in deliveries(state) if not is_parked(way)}
    size = sum(len(envelope.model_dump_json().encode()) for envelope in state.outbox)
    return len(waiting) >= MOST_WAITING or size >= MOST_BYTES


def due(state: State, now: datetime) -> dict[str, list[Message]]:
    """What to send to each destination, oldest first.

    When one message is due, all that wait for that destination go with it, to keep their order.
    """

    def is_due(delivery: Delivery) -> bool:
        return delivery.next_try is None or delivery.next_try <= now

    ready = {name for _, name, way in deliveries(state) if is_due(way) and not is_parked(way)}
    queues: dict[str, list[Message]] = {}
    for message, name, way in deliveries(state):
        if is_due(way) or (name in ready and not is_parked(way)):
            queues.setdefault(name, []).append(message)
    return queues


def stops_the_round(error: DeliveryError) -> bool:
    return error.status in (None, 429) or error.retry_after > 0


def record(state: State, attempts: Iterable[Attempt], now: datetime, tick: timedelta) -> None:
    envelopes = {envelope.message.id: envelope for envelope in state.outbox}
    for attempt in attempts:
        envelope = envelopes.get(attempt.message_id)
        if envelope is None or attempt.destination not in envelope.pending:
            continue
        if attempt.error:
            _put_off(state, envelope.pending[attempt.destination], attempt, now, tick)
            continue
        del envelope.pending[attempt.destination]
        envelope.arrived_somewhere = True
        # The destination works, so it may have been at fault and not the parked messages.
        for _, name, way in deliveries(state):
            if name == attempt.destination and is_parked(way) and not way.had_second_chance:
                way.had_second_chance, way.next_try = True, None
    drop_finished(state)


def _put_off(
    state: State, delivery: Delivery, attempt: Attempt, now: datetime, tick: timedelta
) -> None:
    assert attempt.error
    delivery.attempts += 1
    delivery.refusals += attempt.error.status not in _UNAVAILABLE
    delivery.error = str(attempt.error)
    # One tick early, so that the first retry is on the very next tick, whenever that comes.
    wait = backoff(delivery.attempts, tick) - tick
    next_try = now + max(wait, timedelta(seconds=min(attempt.error.retry_after, 3600)))
    delivery.next_try = now + DAY if is_parked(delivery) else next_try
    if stops_the_round(attempt.error):
        for _, name, way in deliveries(state):
            if name == attempt.destination:
                way.next_try = max(way.next_try or next_try, next_try)


def _fresh(destinations: Iterable[str]) -> dict[str, Delivery]:
    return {name: Delivery() for name in destinations}
