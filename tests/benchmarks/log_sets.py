"""Write folders of generated logs, and remember what they truly hold."""

import json
from typing import NamedTuple

from claude_code_logs import claude_code_session
from codex_logs import codex_session
from inputs import Counts, Dice, compact

SESSIONS = {"claude-code": claude_code_session, "codex": codex_session}


class Profile(NamedTuple):
    median_result: int  # characters in a tool's result
    spread: float


PROFILES = {"typical": Profile(1300, 1.4), "dense": Profile(150, 0.8)}


class LogSet(NamedTuple):
    size: int
    calls: int
    truth: Counts


def write_logs(folder, source, profile, megabytes, seed):
    """Fill `folder` with whole sessions, unless an earlier run has."""
    note = folder / "truth.json"
    if not note.exists():
        dice, size, calls = Dice(seed), 0, []
        while size < megabytes * 1e6:
            dice.tick(dice.uniform(600, 20_000))
            length = min(3 + int(dice.lognormvariate(3.5, 1)), 800)
            files, spent = SESSIONS[source](dice, length, lambda: dice.text(profile.median_result, profile.spread))
            calls += spent
            for name, records in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                size += (folder / name).write_bytes(b"".join(f"{compact(record)}\n".encode() for record in records))
        note.write_text(json.dumps([size, len(calls), sum(calls, Counts())]))
    size, calls, truth = json.loads(note.read_text())
    return LogSet(size, calls, Counts(*truth))
