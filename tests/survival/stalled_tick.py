"""Runs one real tick that hangs at a step: stalled_tick CONFIG NOW STEP inside|after."""

import sys
import threading
from datetime import datetime

from heartbeat import Heartbeat
from survival.steps import in_steps


def hang(*_):
    print("stalled", flush=True)
    threading.Event().wait()


def main(config, now, stalls_at, side):
    def around(step, call):
        if step != stalls_at:
            return call()
        if side == "inside":
            keys, _, deadline = call.args
            call.func(keys, hang, deadline)
        call()
        return hang()

    in_steps(Heartbeat.from_file(config), around).tick(datetime.fromisoformat(now))


if __name__ == "__main__":
    main(*sys.argv[1:])
