"""Cut a vendor's JSON Schema down to the usage types and the envelope fields that we read."""

from collections.abc import Iterator, Mapping
from typing import Any

Schema = dict[str, Any]

UNIONS = ("anyOf", "oneOf")
_PROSE = {"description", "title", "examples", "$comment", "$schema", "$id", "discriminator"}
# Each says how the file was cut, so that another version can be cut the same way.
RECIPE_KEYS = ("x-roots", "x-usage", "x-keep", "x-arms", "x-fractions")


def definitions(document: Schema) -> Schema:
    """Every named type of a schema file, the file's own top-level type included."""
    found: Schema = {}
    for name, node in {**document.get("definitions", {}), **document.get("$defs", {})}.items():
        is_namespace = isinstance(node, dict) and name.islower() and all(key[:1].isupper() for key in node)
        found.update(node if is_namespace and node else {name: node})
    if isinstance(document.get("title"), str):
        own = {key: value for key, value in document.items() if key not in ("definitions", "$defs")}
        found.setdefault(document["title"], own)
    return found


def prune(document: Schema, recipe: Mapping[str, Any]) -> Schema:
    """Keep what the recipe's roots refer to. Keywords that we do not know stay, for the gate to refuse."""
    available = definitions(document)
    kept: Schema = {}
    waiting = [*recipe["x-roots"], *recipe.get("x-usage", ())]
    while waiting:
        name = waiting.pop()
        if name in available and name not in kept:
            fields, tags = recipe.get("x-keep", {}).get(name), recipe.get("x-arms", {}).get(name)
            kept[name] = _cut(_with_arms(available[name], tags, available), fields)
            waiting.extend(_references(kept[name]))
    return {**{key: recipe[key] for key in RECIPE_KEYS if key in recipe}, "$defs": dict(sorted(kept.items()))}


def _with_arms(node: Any, tags: list[str] | None, available: Schema) -> Any:
    if tags is None or not isinstance(node, dict):
        return node
    chosen = {key: value for key, value in node.items() if key not in UNIONS}
    for union in UNIONS:
        if arms := [arm for arm in node.get(union, ()) if not set(tags).isdisjoint(_tags(arm, available))]:
            chosen[union] = arms
    return chosen


def _tags(arm: Schema, available: Schema) -> Iterator[str]:
    if "$ref" in arm:
        arm = available.get(_target(arm["$ref"]), {})
    for field in arm.get("properties", {}).values():
        if isinstance(field, dict):
            yield from (tag for tag in (field.get("const"), *field.get("enum", ())) if isinstance(tag, str))


def _cut(node: Any, fields: list[str] | None) -> Any:
    if isinstance(node, list):
        return [_cut(item, fields) for item in node]
    if not isinstance(node, dict):
        return node
    cut: Schema = {}
    for key, value in sorted(node.items()):
        if key == "$ref":
            cut[key] = f"#/$defs/{_target(value)}"
        elif key == "properties":
            cut[key] = {n: _cut(field, fields) for n, field in value.items() if fields is None or n in fields}
        elif key == "required":
            cut[key] = sorted(name for name in value if fields is None or name in fields)
        elif key not in _PROSE and not key.startswith("x-"):
            cut[key] = _cut(value, fields)
    return cut


def _references(node: Any) -> Iterator[str]:
    if isinstance(node, dict):
        if isinstance(node.get("$ref"), str):
            yield _target(node["$ref"])
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _references(child)


def _target(reference: str) -> str:
    return reference.rpartition("/")[2]
