"""The peer for reading logs: ccusage's native binary, without its Node.js wrapper."""

import json
import subprocess
import sys
from shutil import which

from inputs import Totals

VERSION = "20.0.24"


def install(scratch):
    npm = which("npm") or sys.exit("The `logs` group needs npm, to install ccusage.")
    flags = ["--prefix", scratch, "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"]
    subprocess.run([npm, "install", *flags, f"ccusage@{VERSION}"], check=True, stdout=subprocess.DEVNULL)
    _binary(scratch).chmod(0o755)


def _binary(scratch):
    return next(scratch.glob("node_modules/@ccusage/*/bin/ccusage"))


def command(scratch, source):
    return [_binary(scratch), source.removesuffix("-code"), "daily", "--offline", "--json"]


def variables(source, folder):
    return {"CODEX_HOME" if source == "codex" else "CLAUDE_CONFIG_DIR": folder}


def totals_and_cost(output):
    totals = json.loads(output)["totals"]
    read, write = totals["cacheReadTokens"], totals["cacheCreationTokens"]
    cost = totals.get("totalCost", totals.get("costUSD"))
    return Totals(totals["inputTokens"] + read + write, read, write, totals["outputTokens"]), cost
