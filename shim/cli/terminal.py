"""The report for a person: a table that fits 80 columns, the context, and the problems."""

import os
from typing import Literal

from rich.cells import cell_len, chop_cells
from rich.console import Console

from shim.call import Context
from shim.cli.chart import chart
from shim.cli.rows import Row
from shim.cli.text import printable
from shim.meter import Meter
from shim.pricing.costs import Cost
from shim.usage import Usage

_WIDTH = 80
_MOST_PROBLEMS = 20
_HEADINGS = {
    "uncached_input_tokens": ("uncached", "input"),
    "cache_read_tokens": ("cache", "read"),
    "cache_write_tokens": ("cache", "write"),
    "output_tokens": ("", "output"),
    "reasoning_tokens": ("", "reasoning"),
}
_MARKS = {"≥": "≥ at least", "~": "~ about", "-": "- not reported"}


def _count(usage: Usage, name: str, *, rounded: bool) -> str:
    count = getattr(usage, name)
    if count is None:
        return "-"
    mark = "" if usage.is_exact(name) else "~" if name == "uncached_input_tokens" else "≥"
    if rounded and count >= 10**6:
        return f"{mark}{count / 1e9:,.1f}B" if count >= 10**9 else f"{mark}{count / 1e6:.1f}M"
    return f"{mark}{count:,}"


def _dollars(cost: Cost) -> str:
    if cost.partial and not cost.usd:
        return "-"
    return f"{'≥' if cost.partial else ''}${cost.usd:,.{4 if 0 < cost.usd < 0.01 else 2}f}"


def _label(row: Row, by: str) -> str:
    if not (row.calls or row.remainders):
        return "(not shown)"
    if by == "call":
        id, time, _, _, model, role = row.labels
        parts = ["(totals only)", model] if row.totals_only else [time[:19] if time else id, model, role]
        return " ".join(part for part in parts if part and part != "main") or "(unknown)"
    if row.totals_only:
        return " ".join(filter(None, ("(totals only)", *row.labels)))
    return row.labels[-1] or "(unknown)"


def _table(by: str, entries: list[tuple[str, Usage, Cost]]) -> list[list[str]]:
    """The lines of the heading, then of each entry. A name that does not fit gets a line of its own."""
    for rounded in (False, True):
        table = [[*(heading[line] for heading in _HEADINGS.values()), ("", "cost")[line]] for line in (0, 1)]
        table += [
            [*(_count(usage, name, rounded=rounded) for name in _HEADINGS), _dollars(cost)]
            for _, usage, cost in entries
        ]
        widths = [max(map(len, column)) + 2 for column in zip(*table, strict=True)]
        if (room := _WIDTH - sum(widths)) >= len("session"):
            break
    names = ["", by, *(printable(name) for name, _, _ in entries)]
    room = max(0, min(room, max(map(cell_len, names))))
    blocks = []
    for name, cells in zip(names, table, strict=True):
        figures = "".join(cell.rjust(width) for cell, width in zip(cells, widths, strict=True)).rstrip()
        if cell_len(name) <= room:
            blocks.append([name + " " * (room - cell_len(name)) + figures])
        else:
            blocks.append([*chop_cells(name, _WIDTH), " " * room + figures])
    return [blocks[0] + blocks[1], *blocks[2:]]


def _context(context: Context | None) -> str:
    if context is None:
        return "Context: unknown"
    size = f"Context: {'~' if context.estimated else ''}{context.input_tokens:,} tokens"
    if context.window is None:
        return f"{size}; the window is not reported"
    return f"{size} of {context.window:,} ({context.input_tokens / context.window:.0%})"


def show(meter: Meter, by: str, rows: list[Row], total: Usage, cost: Cost, problems: list[str]) -> None:
    colours: Literal["auto"] | None = None if os.environ.get("NO_COLOR") else "auto"  # rich alone would keep bold
    console = Console(width=_WIDTH, color_system=colours, markup=False, highlight=False, emoji=False)
    if rows or total:
        entries = [*((_label(row, by), row.usage, row.cost) for row in rows), ("total", total, cost)]
        heading, *body, last = _table(by, entries)
        console.print("\n".join(heading), style="bold", soft_wrap=True)
        for block in body:
            print(*block, sep="\n")
        console.print("\n".join(last), style="bold", soft_wrap=True)
        cells = {_count(usage, name, rounded=False)[0] for _, usage, _ in entries for name in _HEADINGS}
        cells |= {_dollars(cost)[0]}
        if legend := [meaning for mark, meaning in _MARKS.items() if mark in cells]:
            console.print("   ".join(legend), style="dim")
    else:
        console.print("No spend found.")
    console.print()
    if cost.reported_usd is not None:
        console.print(f"The provider's own cost, where it gave one: {_dollars(Cost(output=cost.reported_usd))}")
    for reason in cost.reasons[:_MOST_PROBLEMS]:
        console.print(f"The cost is partial: {printable(reason)}")
    console.print(_context(meter.context))
    for line in chart(meter):
        console.print(line, soft_wrap=True)
    if problems:
        console.print(f"\nProblems ({len(problems):,}):", style="yellow")
        for problem in problems[:_MOST_PROBLEMS]:
            print(f"  {printable(problem)}")  # unwrapped, so that file:line can be clicked
        if len(problems) > _MOST_PROBLEMS:
            console.print("  --json lists them all")
