"""Rewrites the figures in docs/performance.md, between its markers."""

import os
import platform
import re
from pathlib import Path

from bench import ROOT
from bench.harness.figures import Bars, Result

PAGE = ROOT / "docs" / "performance.md"


def machine() -> str:
    model = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    gibibytes = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    return (
        f"Measured on {os.cpu_count()} cores of {model[1] if model else platform.machine()} with "
        f"{gibibytes:.0f} GiB, {platform.system()}, Python {platform.python_version()}."
    )


def write(name: str, result: Result) -> None:
    lines = ["| Figure | Measured | Target | Result |", "|---|---|---|---|"]
    lines += [f"| {f.name} | {f.value} | {f.target} | {f.verdict} |" for f in result.figures]
    if result.plot:
        image = f"images/performance-{name}.png"
        _draw(result.plot, PAGE.parent / image)
        lines += ["", f"![{result.plot.title}]({image})"]
    text = _replaced(PAGE.read_text(encoding="utf-8"), name, "\n".join(lines))
    PAGE.write_text(_replaced(text, "machine", machine()), encoding="utf-8")


def _replaced(text: str, name: str, content: str) -> str:
    opening, closing = f"<!-- bench:{name} -->", "<!-- /bench -->"
    before, _, rest = text.partition(opening)
    if closing not in rest:
        raise SystemExit(f"{PAGE} has no place for {name}. Add the lines {opening} and {closing}.")
    return f"{before}{opening}\n{content}\n{rest[rest.index(closing) :]}"


def _draw(bars: Bars, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 0.7 + 0.42 * len(bars.values)), layout="constrained")
    axes = figure.subplots()
    drawn = axes.barh(list(bars.values), list(bars.values.values()), height=0.6, color="#3b6ea5")
    axes.bar_label(drawn, fmt=bars.form, padding=4)
    axes.set_title(bars.title, loc="left", fontsize=11)
    axes.invert_yaxis()
    axes.margins(x=0.2)
    axes.xaxis.set_visible(False)
    axes.tick_params(left=False)
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=120)
