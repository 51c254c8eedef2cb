"""Runs every scenario and prints the report. It is started inside the network namespace."""

import sys
from pathlib import Path

from . import claude_code, codex, isolation
from .install import installed
from .surfaces import FIGURES

SUITES = {"claude-code": claude_code, "codex": codex}
ROW = "{:4} {:19}  {:17}  {:25} {}"


def main(installs, captures, *names):
    isolation.start_loopback()
    passes = []
    print(ROW.format("", "CLI", "scenario", "surface", _columns("input", "read", "write", "output", "context")))
    for name in names:
        cli = installed(name, Path(installs))
        for scenario in SUITES[name].SCENARIOS:
            folder = Path(captures, name, scenario.replace(" ", "-"))
            for surface, figures, faults in _outcomes(cli, scenario, folder):
                passes.append(not faults)
                line = ROW.format("FAIL" if faults else "ok", f"{name} {cli.version}", scenario, surface, figures)
                print(line.rstrip(), *faults, sep="\n       ", flush=True)
    if not all(passes):
        print(f"What was served, printed and saved is kept in {captures}")
    print(f"{passes.count(True)} passed, {passes.count(False)} failed")
    return 0 if all(passes) else 1


def _outcomes(cli, scenario, folder):
    try:
        for surface in SUITES[cli.name].surfaces(cli, scenario, folder):
            yield surface.name, _figures(surface.meter), list(surface.faults())
    except Exception as error:  # the other scenarios still have something to say
        yield "did not finish", "", [f"{type(error).__name__}: {error}"]


def _figures(meter):
    usage = meter.usage
    cells = [f"{'>=' if figure in usage.partial else ''}{getattr(usage, figure)}" for figure in FIGURES]
    return _columns(*cells, meter.context and meter.context.input_tokens)


def _columns(*cells):
    return " ".join(f"{cell!s:>8}" for cell in cells)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
