"""Sends what is due. Destinations run side by side, so that a slow one delays no other."""

from collections.abc import Mapping
from functools import partial

from heartbeat.core.deadline import Deadline, start
from heartbeat.core.errors import CheckError, DeliveryError
from heartbeat.core.items import Message
from heartbeat.core.outbox import Attempt, stops_the_round
from heartbeat.core.ports import Destination

SECONDS_PER_MESSAGE = 10
SECONDS_PER_ROUND = 20


def deliver(
    queues: Mapping[str, list[Message]], destinations: Mapping[str, Destination], deadline: Deadline
) -> list[Attempt]:
    rounds = [
        start(partial(_send_each, name, destinations[name], messages, deadline))
        for name, messages in queues.items()
    ]
    return [attempt for attempts in rounds for attempt in attempts.result()]


def _send_each(
    name: str, destination: Destination, messages: list[Message], deadline: Deadline
) -> list[Attempt]:
    attempts = []
    last_start = deadline.at_most(SECONDS_PER_ROUND)
    for message in messages:
        if not last_start.remaining:
            break
        error = _send(destination, message, deadline.at_most(SECONDS_PER_MESSAGE))
        attempts.append(Attempt(message.id, name, error))
        if error and stops_the_round(error):
            break
    return attempts


def _send(destination: Destination, message: Message, limit: Deadline) -> DeliveryError | None:
    try:
        limit.run(lambda: destination.send(message, limit))
    except DeliveryError as error:
        return error
    except TimeoutError:
        return DeliveryError("did not answer in time")
    except Exception as error:
        return DeliveryError(CheckError.unexpected(error, "sending").reason)
    return None
