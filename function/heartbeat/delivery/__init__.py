"""Adapters that carry messages out."""

from heartbeat.core.ports import Destination
from heartbeat.delivery.settings import NotifySettings
from heartbeat.delivery.webhook import Webhook


def open_destination(settings: NotifySettings) -> Destination:
    return Webhook(settings)
