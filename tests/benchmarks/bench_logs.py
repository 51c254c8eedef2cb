"""Reading a folder of logs, as a whole process, beside ccusage."""

import json
import sys
from itertools import product
from shutil import rmtree

import ccusage
from inputs import Totals
from log_sets import PROFILES, SESSIONS, write_logs
from processes import SHIM, race_processes
from results import print_table

ROUNDS = 3
READ = """
import json, sys, shim
meter = shim.read(sys.argv[1])
print(json.dumps({"usage": meter.usage.to_dict(), "problems": meter.problems}))
"""


def _compare(source, case, folder, truth, scratch, results):
    logs = folder / ("sessions" if source == "codex" else "projects")
    commands = {
        "peer": ccusage.command(scratch, source),
        "read": [sys.executable, "-c", READ, logs],
        "report": [SHIM, "report", logs, "--json"],
    }
    peer, read, report = race_processes(commands, scratch, ROUNDS, **ccusage.variables(source, folder)).values()
    peer_totals, peer_cost = ccusage.totals_and_cost(peer.output)
    answer, reported = json.loads(read.output), json.loads(report.output)
    yield ["ccusage", *peer[:2], None, None, peer_cost, "yes" if peer_totals == truth else "no"]
    yield [
        "shim.read",
        *read[:2],
        results.ratio(f"read {source} / ccusage, CPU", 1.0, case, read.seconds, peer.seconds),
        results.ratio(f"read {source} / ccusage, memory", 0.6, case, read.mebibytes, peer.mebibytes),
        None,
        results.check(f"read {source}, {case}", (Totals.of(answer["usage"]), answer["problems"][:3]), (truth, [])),
    ]
    yield [
        "shim report",
        *report[:2],
        results.ratio(f"report {source} / ccusage, CPU", 1.5, case, report.seconds, peer.seconds),
        f"{report.mebibytes / peer.mebibytes:.2f}",
        float(reported["cost"]["usd"]),
        results.check(f"report {source}, {case}", Totals.of(reported["usage"]), truth),
    ]


def run(options, results):
    home, rows = (options.keep or options.scratch).resolve(), []
    for source, (case, profile) in product(SESSIONS, PROFILES.items()):
        folder = home / f"{source}-{case}-{options.megabytes}-seed{options.seed}"
        logs = write_logs(folder, source, profile, options.megabytes, options.seed)
        labels = f"{source}, {case}", f"{logs.size / 1e6:.0f} MB", f"{logs.calls:,} calls"
        compared = _compare(source, case, folder, logs.truth.totals, options.scratch, results)
        rows += [[label, *row] for label, row in zip(labels, compared, strict=True)]
        if not options.keep:
            rmtree(folder)
    header = ["logs", "reader", "CPU s", "MiB", "CPU ratio", "MiB ratio", "USD", "true totals"]
    print_table(f"Logs, whole process, beside ccusage {ccusage.VERSION}", header, rows)
