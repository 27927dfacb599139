"""An idle tick beside a bare function that reads the same Firestore document."""

import json
import shutil
import time
import tomllib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from statistics import median

from bench.harness.deployment import deploy
from bench.harness.figures import Figure, Result, at_most
from bench.harness.function import MAIN, Function, started
from bench.harness.lab import Lab
from bench.harness.model import fake_model
from bench.harness.timing import in_turns, ratio, seconds_of

BARE = Path(__file__).parent / "harness" / "bare_function.py"
COLD_ROUNDS = 15
WARM_ROUNDS = 500


def run(lab: Lab) -> Result:
    with fake_model([]) as model:
        variables = deploy(lab, lab.inbox(), lab.hook(), model.settings, email_due=False)
    config = tomllib.loads(Path(variables["HEARTBEAT_CONFIG"]).read_text(encoding="utf-8"))
    variables["GOOGLE_CLOUD_PROJECT"] = config["heartbeat"]["store"].removeprefix("firestore://")

    with started(lab, MAIN, variables) as ours, started(lab, BARE, variables) as bare:
        requests = {"ours": partial(_warm, ours), "bare": partial(_warm, bare)}
        in_turns(requests, WARM_ROUNDS)  # Compiles bytecode, and warms the emulator's JVM.
        warm = in_turns(requests, WARM_ROUNDS)

    copy = lab.folder() / "function"
    shutil.copytree(MAIN.parent, copy)
    uncompiled = variables | {"PYTHONPATH": str(copy), "PYTHONDONTWRITEBYTECODE": "1"}
    starts = {
        "ours": partial(_cold, lab, MAIN, variables),
        "bare": partial(_cold, lab, BARE, variables),
        "uncompiled": partial(_cold, lab, copy / MAIN.name, uncompiled),
    }
    cold = in_turns(starts, COLD_ROUNDS)
    return Result(
        [
            *_compared("Cold", cold, "{:.0f} ms"),
            *_compared("Warm", warm, "{:.1f} ms"),
            Figure(
                "Cold, without bytecode for Heartbeat's own files",
                f"{ratio(cold['uncompiled'], cold['bare']):.2f}×",
            ),
        ]
    )


def _compared(name: str, seconds: Mapping[str, list[float]], form: str) -> list[Figure]:
    ours, bare = seconds["ours"], seconds["bare"]
    medians = ", ".join(form.format(1000 * median(side)) for side in (ours, bare))
    return [
        Figure(f"{name}: idle tick, bare function", medians),
        at_most(f"{name}: ratio", ratio(ours, bare), 1.6, "{:.2f}×", aim=1.2),
    ]


def _cold(lab: Lab, source: Path, variables: Mapping[str, str]) -> float:
    with started(lab, source, variables) as function:
        _idle_request(function)
        return time.monotonic() - function.started


def _warm(function: Function) -> float:
    return seconds_of(partial(_idle_request, function))


def _idle_request(function: Function) -> None:
    result = json.loads(function.post())
    assert result["status"] == "idle", result
