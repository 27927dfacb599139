"""The rehearsal behind `make emulate`."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from rig.home import ROOT
from rig.http import Server
from rig.programs import missing, wait_until

COMMAND = [sys.executable, ROOT / "scripts/emulate.py"]
SETTLED = "Ticks now come every"

# The rehearsal starts its own emulator. The fixture skips where there is none.
pytestmark = pytest.mark.usefixtures("firestore_port")


def running_in(folder):
    """The commands of the live processes that were started in `folder`."""
    if not Path("/proc/self").exists():
        missing("/proc", "run this test on Linux")
    commands = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if (process / "cwd").readlink() == folder:
                commands.append((process / "cmdline").read_text())
    return commands


@contextmanager
def rehearsal(folder, *arguments):
    log = folder / "printed.txt"
    with log.open("wb") as output:
        process = subprocess.Popen(
            [*COMMAND, *arguments], cwd=folder, stdout=output, stderr=output, process_group=0
        )

    def printed(text, times=1):
        wait_until(lambda: process.poll() is not None or log.read_text().count(text) >= times, text)
        assert process.poll() is None, log.read_text()
        return log.read_text()

    try:
        yield process, printed
    finally:
        process.terminate()
        process.wait(60)


@pytest.mark.parametrize(
    "moment", [pytest.param(SETTLED, id="running"), pytest.param("the function on", id="starting")]
)
def test_ctrl_c_leaves_nothing_behind(tmp_path, monkeypatch, moment):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    with rehearsal(tmp_path) as (process, printed):
        text = printed(moment)
        assert any("CloudFirestore" in command for command in running_in(tmp_path))
        os.killpg(process.pid, signal.SIGINT)
        assert process.wait(60) == 0
    wait_until(lambda: not running_in(tmp_path), "every process to end")
    assert not list(scratch.glob("heartbeat-*"))
    if moment == SETTLED:
        assert text.count("webhook received a report") == 2
        assert "Contract needs your signature" in text


def test_the_users_config_is_rehearsed_without_sending_or_keeping_anything(home, hook):
    home.receive("Urgent: the roof leaks")
    with Server() as monitor:
        home.configure(heartbeat={"tick": "1s", "ping_url": monitor.url}, email={}, hook=hook)
        with rehearsal(home.path) as (_, printed):
            text = printed("scheduler got HTTP 200", times=3)
    assert text.count("hook received a report") == 1
    assert "the roof leaks" in text
    assert (hook.requests, monitor.requests) == ([], [])
    assert not (home.path / ".heartbeat").exists()


def test_it_delivers_when_asked_and_needs_no_cloud_for_a_keyless_model(home, hook, model):
    home.receive("Urgent: the roof leaks")
    home.receive("Photos")
    home.configure(email={}, hook=hook, model={"base_url": model.url})
    with rehearsal(home.path, "--deliver") as (_, printed):
        assert "only rules run" in printed(SETTLED)
    assert [body["type"] for body in hook.bodies()] == ["report"]
    assert hook.titles() == ["Urgent: the roof leaks"]


@pytest.mark.parametrize(
    ("variable", "fix"),
    [
        pytest.param("PATH", "apt-get install default-jre-headless", id="no-java"),
        pytest.param("FIRESTORE_EMULATOR_JAR", "gcloud components install", id="no-emulator"),
        pytest.param("HEARTBEAT_CONFIG", "heartbeat init", id="no-such-config"),
    ],
)
def test_it_says_how_to_get_what_is_missing(tmp_path, variable, fix):
    environment = os.environ | {variable: str(tmp_path / "nothing")}
    done = subprocess.run(COMMAND, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 1
    assert fix in done.stderr
    assert "Traceback" not in done.stderr
