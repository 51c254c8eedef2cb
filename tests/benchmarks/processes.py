"""CPU time and peak memory of whole processes, each with no network and nothing of the user's."""

import subprocess
import sys
from pathlib import Path
from shutil import which
from typing import NamedTuple

SHIM = Path(sys.executable).with_name("shim")

# Linux starts a child's peak memory at its parent's size, so a tiny process does the spawning.
_LAUNCHER = """
import os, sys
_, status, used = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Run(NamedTuple):
    seconds: float
    mebibytes: float
    output: str


def isolated(command, scratch, **variables):
    """Arguments for `subprocess.run`."""
    unshare = which("unshare") or sys.exit("The benchmarks need Linux's `unshare`, to keep the peers offline.")
    (scratch / "home").mkdir(exist_ok=True)
    # One bytecode cache for all: an editable install starts as a wheel does, and the checkout stays clean.
    environment = {"HOME": scratch / "home", "PYTHONPYCACHEPREFIX": scratch / "bytecode", **variables}
    environment["PATH"] = Path(unshare).parent
    return {"args": [unshare, "--map-root-user", "--net", *command], "env": environment}


def _measure(command, scratch, folder, variables):
    launch = isolated([sys.executable, "-I", "-S", "-c", _LAUNCHER, *command], scratch, **variables)
    done = subprocess.run(**launch, cwd=folder or scratch / "home", capture_output=True, encoding="utf-8")
    if done.returncode:
        raise ChildProcessError(f"{command[:3]} exited with {done.returncode}:\n{done.stdout[-2000:]}{done.stderr}")
    return Run(*map(float, done.stderr.split()[-2:]), done.stdout)


def race_processes(commands, scratch, rounds, folder=None, **variables):
    """The fastest run of each named command. They take turns, and the first round fills the caches."""
    runs = [
        {name: _measure(line, scratch, folder, variables) for name, line in commands.items()} for _ in range(rounds)
    ]
    return {name: min(run[name] for run in runs) for name in commands}
