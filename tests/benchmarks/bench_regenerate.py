"""The two halves of `regenerate`, run so that they leave the checkout as it is."""

import sys
from pathlib import Path

from processes import race_processes
from results import print_table

ROOT = Path(__file__).resolve().parents[2]


def run(options, results):
    models = options.scratch / "shim_models"
    commands = {
        "generate": [sys.executable, "-m", "upstream_schemas.tools.generate", ROOT / "upstream_schemas", models],
        "gate": [sys.executable, "-m", "shim.drift"],
    }
    runs = race_processes(commands, options.scratch, rounds=2, folder=ROOT)
    kept = ROOT / "generated/shim_models"
    stale = [path.name for path in models.glob("*.py") if path.read_bytes() != (kept / path.name).read_bytes()]
    # A gate that finds something exits with an error, so this one found nothing.
    checks = {"generate": results.check("models that differ from the checkout's", stale, []), "gate": "yes"}
    rows = [[name, run.seconds, run.mebibytes, checks[name]] for name, run in runs.items()]
    print_table("regenerate, whole process", ["step", "CPU s", "MiB", "right"], rows)
