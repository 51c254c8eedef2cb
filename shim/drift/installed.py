"""A vendor's schema file against the fields that this installed shim reads."""

import json
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

from shim.drift.comparing import Change, compare
from shim.drift.fields import has_suffix
from shim.drift.pruning import Schema, prune
from shim.drift.shapes import SchemaError, read_schema


@dataclass(frozen=True)
class Drift:
    pin: str
    lost: list[Change]  # what that version has and this shim would lose
    lacking: list[Change]  # what this shim reads and that version lacks, or has with another type
    not_compared: list[str]  # types that the file does not hold


def drift(source: str, path: Path) -> Drift:
    manifest = json.loads(files("shim_models").joinpath("fields.json").read_bytes())
    known, document = manifest["sources"][source], read_schema(path)
    pins = [manifest["schemas"][name] for name in known["schemas"]]
    try:
        found = [each for pin in pins if (each := _against(pin, prune(document, pin), known))]
    except (AttributeError, TypeError, RecursionError) as error:
        raise SchemaError(f"{path}: not a JSON Schema") from error
    if not found:
        wanted = dict.fromkeys(name for pin in pins for name in pin["x-usage"])
        raise SchemaError(f"{path}: has none of the usage types of {source}: {', '.join(wanted)}")
    # A source can have several schemas with a type of the same name. The file is a version of the closest.
    return min(found, key=lambda each: len(each.lost) + len(each.lacking) + len(each.not_compared))


def _against(pin: Schema, given: Schema, known: dict[str, Any]) -> Drift | None:
    if not any(name in given["$defs"] for name in pin["x-usage"]):
        return None
    roots = list(dict.fromkeys([*pin["x-roots"], *pin["x-usage"]]))
    changes = [
        change
        for change in compare(pin, given, [root for root in roots if root in given["$defs"]])
        if not any(has_suffix(change.field, name) for name in known["waived"])
    ]
    return Drift(
        pin["x-source"],
        [change for change in changes if change.kind == "added" and change.field not in known["read"]],
        [change for change in changes if change.kind in ("removed", "retyped")],
        [root for root in roots if root not in given["$defs"]],
    )
