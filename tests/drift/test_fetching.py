"""`update` and `drift` where a vendor's package cannot be fetched."""

import os
import subprocess
import sys

import pytest

from recordings import ROOT


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["drift", "codex"], 2, "codex_app_server: NOT CHECKED: npm is not installed"),
        (["update", "codex", "0.1.0"], 1, "update: npm is not installed"),
        (["update", "nobody", "1"], 1, "update: no package 'nobody'"),
    ],
)
def test_nothing_is_called_clean_and_nothing_is_written(arguments, status, message):
    def files():
        return {path: path.read_bytes() for path in (ROOT / "upstream_schemas").iterdir() if path.is_file()}

    before, command = files(), [sys.executable, "-m", f"upstream_schemas.tools.{arguments[0]}", *arguments[1:]]
    done = subprocess.run(
        command, cwd=ROOT, env={**os.environ, "PATH": ""}, capture_output=True, text=True, check=False
    )
    assert done.returncode == status
    assert message in done.stdout + done.stderr
    assert "survives" not in done.stdout
    assert files() == before
