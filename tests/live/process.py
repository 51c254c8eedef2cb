"""A CLI that speaks JSON Lines, run with a scratch home and a time limit."""

import contextlib
import json
import os
import signal
import subprocess
import threading

LIFETIME_SECONDS = 90


class ScenarioError(Exception):
    """The CLI did not do what the scenario asked, so there is nothing to compare."""


class Process:
    """`events` holds all that it has printed so far, and the whole output after the `with` block."""

    def __init__(self, cli, folder, arguments, variables):
        for name in "home", "project", "tmp":
            (folder / name).mkdir(exist_ok=True)
        scratch = {"HOME": folder / "home", "TMPDIR": folder / "tmp", "PATH": cli.search_path}
        self.events, self._folder = [], folder
        with (folder / "stderr.txt").open("ab") as stderr:
            self._child = subprocess.Popen(
                [cli.program, *arguments],
                cwd=folder / "project",
                env=scratch | variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=stderr,
                start_new_session=True,
            )
        # Killing the CLI closes its output, which ends every wait below.
        self._deadline = threading.Timer(LIFETIME_SECONDS, self._kill)
        self._deadline.start()

    def __enter__(self):
        return self

    def __exit__(self, error_type, *_):
        try:
            if error_type is None:
                self._child.stdin.close()
                while self._read() is not None:
                    pass
                if self._child.wait() != 0:
                    raise self._stopped("a clean exit")
        finally:
            self._deadline.cancel()
            self._kill()
            self._child.wait()

    def send(self, message):
        self._child.stdin.write(json.dumps(message).encode() + b"\n")
        self._child.stdin.flush()

    def wait_for(self, what, matches):
        while (event := self._read()) is not None:
            if matches(event):
                return event
        raise self._stopped(what)

    def _read(self):
        if not (line := self._child.stdout.readline()):
            return None
        with (self._folder / "stdout.jsonl").open("ab") as capture:
            capture.write(line)
        self.events.append(json.loads(line))
        return self.events[-1]

    def _stopped(self, what):
        if self._child.wait() == -signal.SIGKILL:
            return ScenarioError(f"waited {LIFETIME_SECONDS} s for {what}")
        return ScenarioError(f"the CLI ended with status {self._child.returncode} instead of {what}")

    def _kill(self):
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._child.pid, signal.SIGKILL)
