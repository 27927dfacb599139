import json
import tomllib

import pytest

from heartbeat import Heartbeat
from rig.home import at

ROTATION = """\
# Checks

| Check | Cadence | Time Window | Purpose |
|:--|--|--|--|
| **Email** | 30 min | 9:00–21:00 | Inbox |
| Calendar | 2 hours | 8am-10pm | Events |
| Git status | daily | Anytime | |
| Weather | 2x/day | - | Rain \\| snow? ${HOME} |
| Stocks | when they move | | |

Be brief.
"""
TASKS = """\
tasks:
  - name: inbox-triage
    interval: 30m
    prompt: "Say: \\"hi\\""
  - name: Weekly report
    interval: 1w
    prompt: |
      First: read the notes.
      - then: sum up
    channel: slack
"""


def imported(home, text, save=str.encode):
    (home.path / "HEARTBEAT.md").write_bytes(save(text))
    ran = home.cli("import", home.path / "HEARTBEAT.md")
    assert ran.code == 0
    return ran.out


@pytest.mark.parametrize(
    "save",
    [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-16")],
    ids=["clean", "windows"],
)
def test_a_table_becomes_checks_that_load(home, save):
    home.config.write_text(out := imported(home, ROTATION, save), encoding="utf-8")
    checks = home.status(at("09:00"))["checks"]
    assert [(c["name"], c["kind"], c["every"], c["window"]) for c in checks] == [
        ("email", "email", "30 minutes", "09:00-21:00"),
        ("calendar", "calendar", "2 hours", "08:00-22:00"),
        ("git-status", "workspace", "24 hours", None),
        ("weather", "checklist", "12 hours", None),
    ]
    prompt = Heartbeat.from_file(home.config).config.checks["weather"].prompt
    assert prompt == "Weather: Rain | snow? ${HOME}"
    assert '# Left out line 9, "Stocks": "when they move" is not a cadence' in out
    assert 'no schedule: "Checks" (1 line)' in out


def test_a_tasks_block_becomes_checklists(home):
    out = imported(home, TASKS)
    assert tomllib.loads(out)["checks"] == {
        "inbox-triage": {"kind": "checklist", "every": "30m", "prompt": 'Say: "hi"'},
        "weekly-report": {
            "kind": "checklist",
            "every": "7d",
            "prompt": "First: read the notes.\n- then: sum up",
        },
    }
    assert "Left out channel of weekly-report" in out


@pytest.mark.parametrize(
    ("cadence", "expected"),
    [
        ("Every 2h", {"every": "2h"}),
        ("1 hour", {"every": "1h"}),
        ("2 days", {"every": "2d"}),
        ("every 2-4 hours", {"every": "2h"}),
        ("Twice daily", {"every": "12h"}),
        ("once a week", {"every": "7d"}),
        ("每30分钟", {"every": "30m"}),
        ("Daily at 7am", {"every": "24h", "window": "07:00-08:00"}),
        (
            "Hourly (9am-5pm, weekdays)",
            {"every": "1h", "window": "09:00-17:00", "days": "weekdays"},
        ),
        ("Nightly", {"every": "24h", "window": "00:00-05:00"}),
        ("Hourly between 9am and 5pm", {"every": "1h", "window": "09:00-17:00"}),
        ("Twice daily at 9am and 5pm", None),
        ("Daily, after lunch", None),
        ("8am-6pm only", None),
    ],
)
def test_cadences(home, cadence, expected):
    out = imported(home, f"| Task | How often |\n|-|-|\n| Job | {cadence} |\n")
    job = tomllib.loads(out).get("checks", {}).get("job")
    assert job == (expected and {"kind": "checklist", "prompt": "Job", **expected})
    assert ('Left out line 3, "Job"' in out) == (expected is None)


@pytest.mark.parametrize(
    ("text", "left"), [(TASKS, None), (ROTATION, "Stocks")], ids=["tasks", "table"]
)
def test_the_checklist_skips_what_has_become_a_check(home, model, text, left):
    home.configure(checklist={}, model=model)
    home.config.write_text(home.config.read_text() + imported(home, text), encoding="utf-8")
    assert home.tick(at("09:00"), "checklist").model_calls == bool(left)
    assert all(left.encode() in r.body and b"Weather" not in r.body for r in model.requests)


def test_a_cadence_that_its_window_cannot_hold_is_pointed_out(home):
    out = imported(home, "| Task | How often | Hours |\n|-|-|-|\n| Job | 2x daily | 9am-5pm |\n")
    assert "# job runs once a day" in out


def test_init_in_a_workspace_takes_the_schedules_and_their_last_runs(home):
    (home.path / "HEARTBEAT.md").write_text(ROTATION, encoding="utf-8")
    (home.path / "memory").mkdir()
    last = {"email": at("08:00").timestamp() * 1000, "gitStatus": "2027-01-11T07:00:00Z", "x": 1}
    (home.path / "memory/heartbeat-state.json").write_text(json.dumps({"lastChecks": last}))
    ran = home.cli("init", "--now", at("09:00"))
    assert all(part in ran.out for part in ("4 schedules", "Stocks", "x: left out", "Switch off"))
    assert home.last_checks(at("09:00")) == {
        "email": at("08:00").timestamp(),
        "git-status": at("07:00").timestamp(),
    }
    assert (home.path / "HEARTBEAT.md").read_text(encoding="utf-8") == ROTATION


def test_init_beside_a_plain_checklist_watches_it(home):
    (home.path / "HEARTBEAT.md").write_text("- Check things\n")
    home.cli("init")
    assert [check["kind"] for check in home.status(at("09:00"))["checks"]] == ["checklist"]
