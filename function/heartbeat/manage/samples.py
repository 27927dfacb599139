"""Made-up mail and events, dated from now, for trying Heartbeat without an account."""

from datetime import datetime
from email.message import EmailMessage
from email.utils import format_datetime
from pathlib import Path

from heartbeat.app import Heartbeat
from heartbeat.core.times import DAY, HOUR, MINUTE
from heartbeat.manage.starter import machine_zone

_CONFIG = """\
[heartbeat]
name = "sample"
timezone = "{timezone}"

[checks.email]
source = "mail"
vip = ["lead@example.com"]

[checks.calendar]
source = "calendar.ics"
ignore = ["*Lunch"]
"""
_MAIL = (
    ("lead@example.com", "Contract needs your signature", "Legal is done. Can you sign it today?"),
    ("alerts@example.net", "Urgent: last night's backup failed", "The disk on db-1 is full."),
    ("club@example.org", "Photos from Saturday", "Here they are. No hurry."),
    ("news@shop.example", "This week's offers", "Ten percent off socks."),
)
# Hours from now, and length in hours.
_EVENTS = (("Lunch", 1, 1), ("Team sync", 3, 1), ("Dentist", 3.5, 1), ("Planning", 27, 2))


def write_samples(folder: Path, now: datetime) -> Path:
    """Fill `folder`, and return the path of its config."""
    (folder / "mail").mkdir(parents=True, exist_ok=True)
    for number, (sender, subject, body) in enumerate(_MAIL, 1):
        mail = EmailMessage()
        mail["From"], mail["Subject"] = sender, f"[Sample] {subject}"
        mail["Date"] = format_datetime(now - number * 5 * MINUTE)
        if sender.startswith("news@"):
            mail["Precedence"] = "bulk"
        mail.set_content(body)
        (folder / "mail" / f"{number}.eml").write_bytes(mail.as_bytes())
    (folder / "calendar.ics").write_text(_calendar(now), encoding="utf-8")
    config = folder / "heartbeat.toml"
    config.write_text(_CONFIG.format(timezone=machine_zone()), encoding="utf-8")
    return config


def play_the_last_day(heartbeat: Heartbeat, now: datetime) -> None:
    """So that the dashboard has something to show."""
    for step in range(DAY // heartbeat.config.heartbeat.tick, -1, -1):
        heartbeat.tick(now - step * heartbeat.config.heartbeat.tick)


def _calendar(now: datetime) -> str:
    base = now.replace(minute=now.minute // 30 * 30, second=0) + 30 * MINUTE

    def stamp(hours: float) -> str:
        return f"{base + hours * HOUR:%Y%m%dT%H%M%SZ}"

    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "PRODID:-//Heartbeat//Sample//EN"]
    for title, start, length in _EVENTS:
        lines += ["BEGIN:VEVENT", f"UID:{title}", f"SUMMARY:[Sample] {title}"]
        lines += [f"DTSTART:{stamp(start)}", f"DTEND:{stamp(start + length)}", "END:VEVENT"]
    lines += ["BEGIN:VTODO", "UID:Expenses", "SUMMARY:[Sample] Expenses", f"DUE:{stamp(30)}"]
    return "\n".join([*lines, "END:VTODO", "END:VCALENDAR", ""])
