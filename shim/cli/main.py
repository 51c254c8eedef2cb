"""The command line: its options, and how it ends."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from shim.cli.text import printable
from shim.errors import UsageError
from shim.sources import SOURCES

_REPORT_EXAMPLES = """\
examples:
  shim report                          your Claude Code and Codex logs
  shim report --by day --since 2027-01-01
  shim report run.jsonl logs/ --json
  shim report --by call --csv > calls.csv
  codex exec --json "hi" | shim report - --model gpt-5.5
"""
_DRIFT_EXAMPLES = """\
example:
  codex app-server generate-json-schema --out schemas
  shim drift codex schemas/codex_app_server_protocol.v2.schemas.json
"""


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version

        print(f"shim {version('usage-shim')}")
        parser.exit()


def _parser() -> argparse.ArgumentParser:
    raw = argparse.RawDescriptionHelpFormatter
    parser = argparse.ArgumentParser(
        "shim", description="Token usage, with nothing lost.", epilog=_REPORT_EXAMPLES, formatter_class=raw
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="print the version and exit")
    commands = parser.add_subparsers(dest="command", required=True)

    about = "show the spend, cost and context in logs"
    report = commands.add_parser("report", help=about, description=about, epilog=_REPORT_EXAMPLES, formatter_class=raw)
    add = report.add_argument
    add("paths", nargs="*", metavar="PATH", help="files or folders; - is standard input (default: the usual folders)")
    add("--by", choices=("model", "session", "day", "turn", "call"), default="model", help="rows (default: model)")
    add("--since", metavar="WHEN", help="the first day or time to include, as 2027-01-31 or 2027-01-31T09:00")
    add("--until", metavar="WHEN", help="the last day or time to include")
    add("--timezone", "--tz", metavar="ZONE", help="for days and times, as UTC or Europe/Paris (default: local)")
    add("--source", choices=SOURCES, metavar="SOURCE", help=f"one of {', '.join(SOURCES)} (default: recognised)")
    add("--model", help="the model to assume where the input names none")
    add("--fresh", action="store_true", help="the sessions were not resumed, so their totals are all their own")
    output = report.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print one JSON object")
    output.add_argument("--csv", action="store_true", help="print the rows as CSV")

    about = "list what a vendor's schema has that this shim would lose, or lacks"
    drift = commands.add_parser("drift", help=about, description=about, epilog=_DRIFT_EXAMPLES, formatter_class=raw)
    drift.add_argument("source", choices=SOURCES, metavar="SOURCE", help=f"one of {', '.join(SOURCES)}")
    drift.add_argument("schema", metavar="SCHEMA", help="a JSON Schema file")
    drift.add_argument("--json", action="store_true", help="print the differences as JSON")
    return parser


def _run(options: argparse.Namespace) -> int:
    if options.command == "drift":
        from shim.cli.drift import run
    else:
        from shim.cli.report import run
    status = run(options)
    sys.stdout.flush()
    return status


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    try:
        return _run(_parser().parse_args(arguments))
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes again as it exits
        return 141
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except UsageError as error:
        message = str(error)
    print(f"shim: {printable(message)}", file=sys.stderr)
    return 2
