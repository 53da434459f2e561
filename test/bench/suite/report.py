"""Turns stored results into Markdown tables and an SVG chart."""
import math
import re
from html import escape
from pathlib import Path
from typing import Any

from .rows import GROUPS, pace

Results = dict[str, Any]
CHART = "performance.svg"


def verdict(row: Results) -> str:
    return {True: "met", False: "**missed**", None: ""}[row["is_met"]]


def table(rows: list[Results]) -> str:
    columns = {"Benchmark": [re.sub(r"^[\w.]+( [-\w.]*[0-9.][\w.]*)*", r"`\g<0>`", row["name"])
                             for row in rows],
               **{title: [row[key] for row in rows] for title, key in (
                   ("ActGPU", "ours"), ("Compared with", "peer"), ("Ratio", "ratio"),
                   ("Target", "target"))},
               "Result": [verdict(row) for row in rows]}
    kept = [[title, "---", *cells] for title, cells in columns.items() if any(cells)]
    return "\n".join(f"| {' | '.join(line)} |" for line in zip(*kept))


def hardware(results: Results) -> str:
    machine = results["hardware"]
    gpu = f"{machine['gpu']}; " if machine["gpu"] else ""
    peers = "".join(f" {name}: {version}." for name, version in results["versions"].items())
    sizes = "**The sizes were the quick ones, not those shown.** " if results["is_small"] else ""
    return (f"{sizes}{gpu}{machine['cores']} cores of {machine['cpu']}. "
            f"Medians of at least {results['repeats']} runs, or one run of what takes seconds."
            f"{peers} "
            f"The suite was built on {results['built_on']}.")


def chart(rows: list[Results]) -> str:
    """A bar for each comparison, on a logarithmic axis that starts from a tie."""
    left, width, pitch, top = 330, 480, 20, 44
    decades = [math.log10(value) for row in rows for value in (row["speed"], row["aim"] or 1)]
    low, high = math.floor(min([-1, *decades])), math.ceil(max([1, *decades]))
    bottom = top + pitch * len(rows)

    def x(speed: float) -> float:
        return round(left + width * (math.log10(speed) - low) / (high - low), 1)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{left + width + 110}" '
             f'height="{bottom + 10}" font-family="sans-serif" font-size="12">',
             '<rect width="100%" height="100%" fill="white"/>',
             f'<text x="{left}" y="16">Speed as a multiple of the peer\'s. '
             'A black tick is the target.</text>']
    for decade in range(low, high + 1):
        at = x(10**decade)
        parts += [f'<path d="M{at} {top - 4}V{bottom}" stroke="{"#ddd" if decade else "#555"}"/>',
                  f'<text x="{at}" y="{top - 8}" text-anchor="middle">{10**decade:g}×</text>']
    for index, row in enumerate(rows):
        y, ends = top + pitch * index, sorted((x(1), x(row["speed"])))
        device = {"gpu": "GPU: ", "cpu": "CPU: "}.get(row["group"], "")
        parts += [f'<text x="{left - 8}" y="{y + 13}" text-anchor="end">'
                  f'{escape(device + row["name"])}</text>',
                  f'<rect x="{ends[0]}" y="{y + 2}" width="{ends[1] - ends[0]:.1f}" height="14" '
                  f'fill="{"#2a7ab9" if row["speed"] >= 1 else "#d9662b"}"/>',
                  f'<text x="{left + width + 8}" y="{y + 13}">{pace(row["speed"])}</text>']
        if row["aim"]:
            parts.append(f'<path d="M{x(row["aim"])} {y}v18" stroke="black" stroke-width="2"/>')
    return "\n".join([*parts, "</svg>\n"])


def write_page(results: Results, page: Path) -> None:
    """Fills each `<!-- bench NAME -->` ... `<!-- /bench -->`, and adds those that are missing."""
    rows = results["rows"]
    sections = {"hardware": hardware(results),
                "chart": f"![ActGPU's speed beside its peers]({CHART})",
                **{group: table(chosen) for group in GROUPS
                   if (chosen := [row for row in rows if row["group"] == group])}}
    text = page.read_text()
    for name, body in sections.items():
        opening = f"<!-- bench {name} -->"
        block = f"{opening}\n{body}\n<!-- /bench -->"
        found = re.search(rf"{opening}((?!<!-- bench ).)*?<!-- /bench -->", text, re.S)
        if found:
            text = text[:found.start()] + block + text[found.end():]
        elif opening in text:
            raise SystemExit(f"{page}: '{opening}' has no '<!-- /bench -->'")
        else:
            text += (f"\n## {GROUPS[name]}\n" if name in GROUPS else "") + f"\n{block}\n"
    page.with_name(CHART).write_text(chart([row for row in rows if row["speed"]]))
    page.write_text(text)
