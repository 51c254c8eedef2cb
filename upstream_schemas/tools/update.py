"""Extract the vendored schemas at their pins: `nox -s update`, or `nox -s update -- PACKAGE VERSION`."""

import json
import re
import sys
import tempfile
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from shim.drift.files import write_whole
from shim.drift.pruning import RECIPE_KEYS, Schema, prune
from upstream_schemas.tools.extractors import EXTRACTORS, FetchError, Job, Package

SCHEMAS = Path(__file__).parent.parent
PINS = SCHEMAS / "sources.toml"


def pinned(config: Mapping[str, Any]) -> dict[str, Package]:
    return {key: Package(**table) for key, table in config["packages"].items()}


def extract(table: Mapping[str, Any], packages: Mapping[str, Package], scratch: Path) -> Schema:
    """One pruned schema, from a `[schemas.*]` table."""
    used = [packages[key] for key in table["packages"]]
    recipe = {key: table[key[2:]] for key in RECIPE_KEYS if key[2:] in table}
    job = Job(used, table["inputs"], recipe, scratch / table["packages"][0])
    try:
        schema = prune(EXTRACTORS[table["extractor"]](job), recipe)
    except (OSError, ValueError) as error:
        raise FetchError(f"{used[0]} cannot be read: {error}") from error
    if not any(name in schema["$defs"] for name in table["usage"]):
        raise FetchError(f"{used[0]} has none of the usage types: {', '.join(table['usage'])}")
    origin = {
        "$comment": "Written by `nox -s update`. Do not edit.",
        "x-source": " with ".join(map(str, used)),
        "x-licence": used[0].licence,
    }
    return origin | schema


def as_text(schema: Schema) -> str:
    return json.dumps(schema, indent=2) + "\n"


def _with_pin(text: str, name: str, version: str) -> tuple[str, str]:
    """The package that `name` means, and sources.toml with its pin moved."""
    config = tomllib.loads(text)
    # A source that is no package, such as openai-chat, stands for the package of its schema.
    key = config["schemas"].get(name.replace("-", "_"), {"packages": [name]})["packages"][0]
    if key not in config["packages"]:
        raise FetchError(f"no package {name!r}; choose from {', '.join(config['packages'])}")
    pin = re.compile(rf'^({re.escape(key)} = .*version = )"[^"]*"', re.MULTILINE)
    return key, pin.sub(lambda match: match[1] + json.dumps(version), text)


def update(arguments: list[str]) -> None:
    text, moved = PINS.read_text(encoding="utf-8"), None
    if len(arguments) == 2:
        moved, text = _with_pin(text, *arguments)
    elif arguments:
        raise FetchError("give a package and a version, or nothing")
    config = tomllib.loads(text)
    with tempfile.TemporaryDirectory() as scratch:
        schemas = {
            name: extract(table, pinned(config), Path(scratch))
            for name, table in config["schemas"].items()
            if moved is None or moved in table["packages"]
        }
    # Nothing is written until everything is extracted.
    for name, schema in schemas.items():
        write_whole(SCHEMAS / f"{name}.json", as_text(schema))
        print(f"{name}.json: {schema['x-source']}")
    write_whole(PINS, text)


if __name__ == "__main__":
    try:
        update(sys.argv[1:])
    except FetchError as error:
        sys.exit(f"update: {error}")
