"""One line for each tick, in the JSON form that Cloud Logging reads. It holds no source text."""

import json
import logging
from typing import TextIO

_logger = logging.getLogger("heartbeat")
_logger.addHandler(logging.NullHandler())


def write(level: int, message: str, **fields: object) -> None:
    present = {name: value for name, value in fields.items() if value not in (None, [], "")}
    line = {"severity": logging.getLevelName(level), "message": message, **present}
    _logger.log(level, json.dumps(line))


def send_to(stream: TextIO) -> None:
    """For entry points. A program that imports Heartbeat configures the logger itself."""
    _logger.handlers = [logging.StreamHandler(stream)]
    _logger.setLevel(logging.INFO)
    _logger.propagate = False
