"""`shim report`: read logs, and print them for a person, or as JSON or CSV."""

import argparse
import csv
import json
import os
import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from pathlib import Path

from shim.cli.period import Period
from shim.cli.rows import Grouping, flat
from shim.cli.text import inert, printable
from shim.errors import UsageError
from shim.logs.files import Log, PathOrFile, find
from shim.logs.reading import collector_paused, fault_of, read_logs
from shim.meter import Meter
from shim.pricing.costs import combined

_LONG_READ = 32 * 2**20  # bytes


def usual_folders() -> list[Path]:
    claude, codex = os.environ.get("CLAUDE_CONFIG_DIR"), os.environ.get("CODEX_HOME") or "~/.codex"
    folders = [Path(home, "projects") for home in ([claude] if claude else ["~/.claude", "~/.config/claude"])]
    folders = [path.expanduser() for path in (*folders, Path(codex, "sessions"), Path(codex, "archived_sessions"))]
    if found := [folder for folder in folders if folder.is_dir()]:
        return found
    raise UsageError(f"no logs in {', '.join(map(str, folders))}; give a path")


def _progress(logs: list[Log]) -> AbstractContextManager[object]:
    if not sys.stderr.isatty() or sum(log.size for log in logs) < _LONG_READ:
        return nullcontext()
    from shim.cli.progress import ReadingBar

    return ReadingBar(logs)


@collector_paused()
def run(options: argparse.Namespace) -> int:
    period = Period.parse(options.since, options.until, options.timezone)
    paths: list[PathOrFile] = [sys.stdin.buffer if path == "-" else path for path in options.paths]
    logs = find(paths or usual_folders())
    with _progress(logs):
        meter = read_logs(logs, options.source, fresh=options.fresh, model=options.model)
    _print(meter, options, period)
    unread = [(log, fault) for log in logs if log.is_named and (fault := fault_of(log, options.source))]
    for log, fault in unread:
        print(printable(f"shim: {log.name}: {fault}"), file=sys.stderr)
    return 1 if unread else 0


def _print(meter: Meter, options: argparse.Namespace, period: Period) -> None:
    grouping = Grouping(meter, options.by, period)
    rows, total, problems = grouping.rows(), grouping.total(), meter.problems
    if grouping.left_out:
        problems.append(f"{grouping.left_out} calls or totals are left out: nothing shows that they are in the period")
    cost = combined([row.cost for row in rows], [total], None if period.is_bounded else meter.reported_cost_usd)
    if options.json:
        report = {
            "usage": total.to_dict(),
            "context": meter.context and asdict(meter.context),
            "cost": cost.to_dict(),
            "problems": problems,
            "rows": flat(rows, options.by)[1],
        }
        print(json.dumps(report))
    elif options.csv:
        names, table = flat(rows, options.by)
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(printable, names))
        writer.writerows([inert(cell) if isinstance(cell, str) else cell for cell in row.values()] for row in table)
        for problem in problems:
            print(f"shim: {printable(problem)}", file=sys.stderr)
    else:
        from shim.cli.terminal import show

        show(meter, options.by, rows, total, cost, problems)
