import json
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest

from recordings import FIXTURES

DISTRIBUTION = distribution("usage-shim")
FILES = {path.as_posix() for path in DISTRIBUTION.files}


@pytest.mark.skipif("shim/usage.py" not in FILES, reason="an editable install has no files of its own")
def test_the_wheel_holds_two_typed_packages_and_the_field_list():
    assert {name.partition("/")[0] for name in FILES if name.endswith(".py")} == {"shim", "shim_models"}
    assert {"shim/py.typed", "shim_models/py.typed", "shim_models/fields.json"} <= FILES


def test_it_works_in_a_project_with_a_package_named_generated(tmp_path):
    (tmp_path / "generated").mkdir()
    (tmp_path / "generated/__init__.py").write_text("OURS = False")
    log = FIXTURES / "codex/0.177.4/exec_resume/exec.1.jsonl"
    script = "import sys, generated, shim; print(generated.OURS, shim.read(sys.argv[1]).usage.input_tokens)"
    assert subprocess.check_output([sys.executable, "-c", script, log], cwd=tmp_path, text=True) == "False 42217\n"
    report = subprocess.check_output([Path(sys.executable).with_name("shim"), "report", log, "--json"], cwd=tmp_path)
    assert json.loads(report)["usage"]["input_tokens"] == 42_217
