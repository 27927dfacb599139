"""The entry points that Cloud Run functions and functions-framework load."""

import gc
import logging
import sys
from functools import cache

import functions_framework
from flask import Flask, Request, Response

from heartbeat import ConfigError, Heartbeat, StoreError, TickResult, log
from heartbeat.app import store_failure

log.send_to(sys.stdout)
# A cold tick loads libraries that leave almost no garbage, and the default looks for it often.
gc.set_threshold(100_000)


@cache
def _heartbeat() -> Heartbeat:
    # Not at import: the server forks after loading this file.
    return Heartbeat.from_file()


@cache
def _api() -> Flask:
    from heartbeat.web import create_app

    return create_app(_heartbeat())


def _answer(result: TickResult, status: int) -> Response:
    return Response(result.model_dump_json(), status, mimetype="application/json")


@functions_framework.http
def tick(request: Request) -> Response:
    """One tick. The body is never read, so a caller cannot set the time or the check."""
    if request.method != "POST":
        return Response("Use POST.\n", 405, {"Allow": "POST"}, mimetype="text/plain")
    schedule_time = request.headers.get("X-CloudScheduler-ScheduleTime", "")[:64] or None
    try:
        return _answer(_heartbeat().tick(schedule_time=schedule_time), 200)
    except StoreError as error:
        return _answer(store_failure(error), 503)
    except ConfigError as error:
        log.write(logging.ERROR, str(error), event="tick", status="failed")
        return _answer(TickResult(status="failed", text=str(error), reason="wrong config"), 500)


@functions_framework.http
def api(request: Request) -> Response:
    """The API and the dashboard."""
    try:
        app = _api()
    except ConfigError as error:
        log.write(logging.ERROR, str(error), event="api")
        return Response(
            '{"error": "The config is wrong. See the log."}', 500, mimetype="application/json"
        )
    with app.request_context(request.environ):
        return app.full_dispatch_request()
