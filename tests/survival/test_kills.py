"""A real process gets SIGKILL at each step of a tick, and later ticks finish its work."""

import os
import signal
import subprocess
import sys

import pytest

from rig.home import ROOT, at

MAIL, REMINDER = "Contract [act]", "Call the bank"
# Each row: the last step taken, and then the model calls and the sends of the report that
# the killed tick and its successors make between them.
JUDGING_MAIL = [
    pytest.param("read 1", 1, 1, id="state-read"),
    pytest.param("write 1", 1, 1, id="claimed"),
    pytest.param("mailbox 1", 1, 1, id="gathering"),
    pytest.param("write 2", 1, 1, id="spend-reserved"),
    pytest.param("model 1", 2, 1, id="judged"),
    pytest.param("write 3", 1, 1, id="committed"),
    pytest.param("send 1", 1, 2, id="sent"),
    pytest.param("write 4", 1, 1, id="released"),
]


def configure(home, store, model, hook):
    # This provider starts faster than Gemini's library, and the steps are the same.
    served = {"provider": "openai", "name": "small", "base_url": model.url}
    home.configure(heartbeat={"store": store}, email={}, checklist={}, model=served, hook=hook)


def kill_at(home, now, step, side):
    command = [sys.executable, "-m", "survival.stalled_tick", home.config, now.isoformat()]
    paths = filter(None, [os.environ.get("PYTHONPATH"), str(ROOT / "tests")])
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    with subprocess.Popen([*command, step, side], stdout=subprocess.PIPE, env=environment) as child:
        said = child.stdout.readline()
        child.kill()
    assert (said, child.returncode) == (b"stalled\n", -signal.SIGKILL)


def ids_that_carried(hook, title):
    reports = hook.bodies("report")
    return [body["id"] for body in reports for item in body["items"] if item["title"] == title]


def assert_recovered(home, hook):
    assert len(hook.bodies("failure")) == len(hook.bodies("recovery")) <= 1
    assert home.status(at("10:45"))["outbox"] == []
    assert home.tick(at("10:45"), "email").status == "ok"


@pytest.mark.parametrize(("step", "calls", "sends"), JUDGING_MAIL)
def test_mail_is_reported_under_one_id(home, store, model, hook, step, calls, sends):
    configure(home, store, model, hook)
    mail = home.receive(MAIL)
    kill_at(home, at("10:00"), step, "after")
    holds_the_lease = step not in ("read 1", "write 4")
    assert (home.tick(at("10:05")).status == "busy") == holds_the_lease

    home.run(at("10:10"), at("10:25"))
    mail.with_name("copy.eml").write_bytes(mail.read_bytes())
    home.run(at("10:25"), at("10:45"))

    assert_recovered(home, hook)
    ids = ids_that_carried(hook, MAIL)
    assert (len(set(ids)), len(ids), len(model.requests)) == (1, sends, calls)


@pytest.mark.parametrize("step", ["write 1", "write 2", "write 3", "write 4"])
def test_a_kill_inside_a_transaction_leaves_sqlite_unlocked(home, model, hook, step):
    configure(home, "sqlite:state.db", model, hook)
    home.receive(MAIL)
    kill_at(home, at("10:00"), step, "inside")
    home.run(at("10:05"), at("10:45"))
    assert_recovered(home, hook)
    assert len(set(ids_that_carried(hook, MAIL))) == 1


@pytest.mark.parametrize(
    "step",
    [
        pytest.param("write 1", id="claimed"),
        pytest.param("file-read 2", id="checklist-read"),
        pytest.param("write 2", id="committed"),
        pytest.param("send 1", id="sent"),
        pytest.param("write 3", id="released"),
        pytest.param("file-edit 1", id="copied-to-the-archive"),
    ],
)
def test_a_reminder_is_told_once_and_archived_once(home, store, model, hook, step):
    configure(home, store, model, hook)
    checklist = home.path / "HEARTBEAT.md"
    checklist.write_text(f"- [ ] {REMINDER} (due: 2027-01-11 10:00)\n")
    home.tick(at("09:50"), "email")
    home.tick(at("09:55"), "checklist")
    kill_at(home, at("10:00"), step, "after")

    home.run(at("10:05"), at("10:45"))

    assert_recovered(home, hook)
    assert len(set(ids_that_carried(hook, REMINDER))) == 1
    assert REMINDER not in checklist.read_text()
    assert (home.path / "HEARTBEAT.archive.2027.md").read_text().count(REMINDER) == 1
