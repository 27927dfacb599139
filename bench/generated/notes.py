"""A workspace's text: daily notes, long-term memory and a checklist."""

from datetime import date
from random import Random

from bench.generated import words

LASTING = "Decided: "  # Marks the lines that the fake model keeps.

CHECKLIST = """\
- Is anyone waiting for an answer from me today?
- Is a bill or invoice due within three days?
- Has any travel plan changed?
- Is there anything from the school?
- Do I need to prepare for a meeting today?
"""

_FACTS = [
    "{who} takes over {topic} and reports on it every {day}.",
    "The limit for {topic} is ${amount} from now on.",
    "We buy {thing} from the supplier in {city}, customer number {number}.",
]


def daily_note(day: date) -> str:
    random = Random(day.toordinal())
    lines = words.talk(random, random.randint(5, 25))
    lines += [LASTING + _fact(random) for _ in range(random.choice([0, 0, 1, 2]))]
    return _bullets(str(day), lines)


def long_term_memory() -> str:
    random = Random(1)
    return _bullets("Memory", [_fact(random) for _ in range(25)])


def _fact(random: Random) -> str:
    return words.fill(random.choice(_FACTS), random)


def _bullets(title: str, lines: list[str]) -> str:
    return f"# {title}\n\n" + "".join(f"- {line}\n" for line in lines)
