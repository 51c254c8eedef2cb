"""Cold starts: the import with a first `parse`, and the command on a small file."""

import json
import sys

from inputs import Dice, Totals, compact
from payloads import RESPONSES, draw_counts
from processes import SHIM, race_processes
from results import print_table
from streams import Stream

ROUNDS = 6
PEER = "import genai_prices"
FLOOR = "import pydantic; pydantic.create_model('Model', count=(int, 0))(count=1)"
# The interpreter's own start is left out, since neither side can help it.
TIMED = "import time; start = time.process_time(); answer = 0; {}; print(time.process_time() - start, answer)"


def _imports(dice, scratch, results):
    programs, truths = {PEER: PEER, "pydantic and one model": FLOOR}, {}
    for source, respond in RESPONSES.items():
        counts = draw_counts(dice, source)
        name, body = f"import shim, parse {source}", respond(dice, counts)
        programs[name] = f"import shim; answer = shim.parse({source!r}, {body!a}).usage.input_tokens"
        truths[name] = source, counts.prompt
    commands = {name: [sys.executable, "-c", TIMED.format(program)] for name, program in programs.items()}
    runs = race_processes(commands, scratch, ROUNDS)
    times, rows = {name: float(run.output.split()[0]) * 1000 for name, run in runs.items()}, []
    for name, run in runs.items():
        ratio = right = None
        if name in truths:
            source, prompt = truths[name]
            ratio = results.ratio(
                "import and first parse / import genai_prices", 0.75, source, times[name], times[PEER]
            )
            right = results.check(name, int(run.output.split()[1]), prompt)
        rows.append([name, times[name], run.mebibytes, ratio, right])
    print_table("Imports", ["work", "ms", "MiB", "ratio", "right"], rows)


def _command(dice, scratch, results):
    stream, path = Stream(dice, "claude-code"), scratch / "small.jsonl"
    path.write_text("".join(f"{compact(event)}\n" for event in stream.take(10)), encoding="utf-8")
    commands = {"shim report --json": [SHIM, "report", path, "--json"], "shim report": [SHIM, "report", path]}
    runs = race_processes(commands, scratch, ROUNDS)
    found = Totals.of(json.loads(runs["shim report --json"].output)["usage"])
    checks = [results.check("report on a small file", found, stream.total.totals), None]
    rows = [[name, run.seconds * 1000, run.mebibytes, ok] for (name, run), ok in zip(runs.items(), checks, strict=True)]
    print_table("The command on a file of 10 calls, whole process", ["work", "ms", "MiB", "right"], rows)


def run(options, results):
    dice = Dice(options.seed)
    _imports(dice, options.scratch, results)
    _command(dice, options.scratch, results)
