"""Try the vendors' newest releases, without touching the checkout: `nox -s drift [-- PACKAGE...]`.

Exits 0 if the shim survives them all, 1 if the gate has findings, and 2 if something was not checked.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from dataclasses import replace
from pathlib import Path
from typing import Any

from shim.drift.comparing import compare
from shim.drift.shapes import SchemaError, read_schema
from upstream_schemas.tools.extractors import FetchError, Package
from upstream_schemas.tools.update import PINS, SCHEMAS, as_text, extract, pinned


def _refresh(
    name: str, table: dict[str, Any], pins: dict[str, Package], newest: dict[str, Package], scratch: Path
) -> None:
    for key in table["packages"]:
        if key not in newest:
            newest[key] = replace(pins[key], version=pins[key].newest_version())
    schema = extract(table, newest, scratch / "packages")
    (scratch / f"schemas/{name}.json").write_text(as_text(schema), encoding="utf-8")
    moves = (f"{pins[key]} -> {newest[key].version}" for key in table["packages"])
    try:
        changes = [str(change) for change in compare(read_schema(SCHEMAS / f"{name}.json"), schema)]
    except SchemaError as error:
        changes = [str(error)]  # the gate reports it too
    print(
        f"{name}: {', '.join(moves)}", *(f"  {line}" for line in changes or ["no field changed"]), sep="\n", flush=True
    )


def _gate(scratch: Path) -> int:
    schemas, models = scratch / "schemas", scratch / "generated"
    env = {**os.environ, "PYTHONPATH": str(models), "PYTHONDONTWRITEBYTECODE": "1"}
    generate = [sys.executable, "-m", "upstream_schemas.tools.generate", str(schemas), str(models / "shim_models")]
    judge = [sys.executable, "-m", "shim.drift", "--schemas", str(schemas)]
    return subprocess.call(generate, env=env) or subprocess.call(judge, env=env)


def main(wanted: list[str]) -> int:
    config = tomllib.loads(PINS.read_text(encoding="utf-8"))
    pins, newest, not_checked = pinned(config), dict[str, Package](), []
    if unknown := set(wanted) - pins.keys():
        print(f"drift: no package {min(unknown)!r}; choose from {', '.join(pins)}", file=sys.stderr)
        return 2
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        shutil.copytree(SCHEMAS, scratch / "schemas")
        for name, table in config["schemas"].items():
            if wanted and set(wanted).isdisjoint(table["packages"]):
                continue
            try:
                _refresh(name, table, pins, newest, scratch)
            except FetchError as error:
                not_checked.append(name)
                print(f"{name}: NOT CHECKED: {error}", flush=True)
        status = _gate(scratch) if newest else 0
    if status:
        print("The shim does not survive the newest releases.")
    if not_checked:
        print(f"Not checked: {', '.join(not_checked)}.")
    elif not status:
        print("The shim survives the newest releases.")
    return status or (2 if not_checked else 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
