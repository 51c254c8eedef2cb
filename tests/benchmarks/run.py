"""Time the library beside its peers and check every answer. Exits with 1 on a wrong answer, never on a slow one."""

import argparse
import os
import platform
import subprocess
import sys
import tempfile
from importlib import import_module
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))  # `python -P` leaves it out

import ccusage
from processes import isolated
from results import Results

GROUPS = ("parse", "feed", "features", "growth", "startup", "logs", "regenerate")


def read_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; all by default")
    parser.add_argument("--megabytes", type=int, default=300, metavar="N", help="size of each set of logs")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="another seed gives other inputs")
    parser.add_argument(
        "--bodies",
        type=Path,
        metavar="FILE",
        help='real responses, as JSON Lines of {"source", "body"}; an optional "usage" holds the true counts',
    )
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="write the logs here, and reuse them next time")
    parser.add_argument("--scratch", type=Path, help=argparse.SUPPRESS)  # set once the run is isolated
    options = parser.parse_intermixed_args()
    if unknown := [group for group in options.groups if group not in GROUPS]:
        parser.error(f"unknown group {unknown[0]!r}; choose from {', '.join(GROUPS)}")
    if options.megabytes < 1:
        parser.error("--megabytes must be at least 1")
    options.groups = options.groups or GROUPS
    return options


def restart_isolated(options):
    """Some peers are libraries, so the harness itself gives up the network and the user's environment."""
    with tempfile.TemporaryDirectory() as scratch:
        if "logs" in options.groups:
            ccusage.install(Path(scratch))
        command = [sys.executable, "-u", __file__, "--scratch", scratch, *sys.argv[1:]]
        return subprocess.run(**isolated(command, Path(scratch))).returncode


def measure(options):
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores, seed {options.seed}")
    results = Results()
    for group in options.groups:
        try:
            import_module(f"bench_{group}").run(options, results)
        except ChildProcessError as error:  # the other groups' figures still stand
            results.wrong.append(f"{group}: {error}")
    results.print_summary()
    return 1 if results.wrong else 0


if __name__ == "__main__":
    options = read_options()
    sys.exit(measure(options) if options.scratch else restart_isolated(options))
