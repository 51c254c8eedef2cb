"""JSON Schema reduced to what a payload can look like. A construct that is not known here is an error."""

from __future__ import annotations

import json
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from pathlib import Path
from typing import Any

from shim.drift.pruning import UNIONS, Schema

_STRUCTURE = {"$ref", "type", "properties", "required", "additionalProperties", "items", "enum", "const"}
_STRUCTURE |= {"allOf", *UNIONS}
# These cannot hide a field or change its type.
_ANNOTATIONS = {
    *("title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly", "format"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "pattern"),
    *("minLength", "maxLength", "minItems", "maxItems", "uniqueItems"),
    *("$schema", "$id", "$comment", "discriminator"),
}
_SCALARS = {bool: "boolean", int: "integer", float: "number", str: "string", type(None): "null"}
_TAG_FIELDS = ("type", "subtype", "method", "sessionUpdate", "state", "status", "kind")


class SchemaError(Exception):
    """A schema file cannot be used."""


class UnknownConstruct(SchemaError):
    def __init__(self, where: str, construct: str) -> None:
        super().__init__(f"{where} uses {construct}, which the schema walker does not know")
        self.where = where


@dataclass(frozen=True, eq=False)
class Record:
    """An object with named fields."""

    name: str  # "file.Type", or "file.Type.field" for one written in place
    fields: Mapping[str, Shape]
    required: frozenset[str]
    is_usage: bool

    @property
    def tags(self) -> dict[str, tuple[Any, ...]]:
        """The fields that tell this record from the other arms of a union."""
        return {name: tags for name in _TAG_FIELDS if name in self.fields and (tags := self.fields[name].values)}

    @property
    def label(self) -> str:
        return "/".join(str(values[0]) for values in self.tags.values()) or self.name.partition(".")[2]


@dataclass(frozen=True)
class Shape:
    """Everything that a value may be. With nothing set, it may be anything."""

    scalars: frozenset[str] = frozenset()
    values: tuple[Any, ...] = ()  # the only values allowed, if the type is closed
    records: tuple[Record, ...] = ()
    item: Shape | None = None  # of a list
    entry: Shape | None = None  # of an object with free keys

    @property
    def kinds(self) -> frozenset[str]:
        """The JSON types, null aside."""
        containers = {"object": self.records or self.entry, "array": self.item}
        return (self.scalars - {"null"}) | {kind for kind, present in containers.items() if present}

    def describe(self) -> str:
        return " or ".join(sorted(self.kinds)) or "anything"

    def arm_path(self, path: str, record: Record) -> str:
        return f"{path}<{record.label}>" if len(self.records) > 1 else path


def kind_of(value: object) -> str:
    return _SCALARS.get(type(value)) or ("array" if isinstance(value, list) else "object")


def _either(left: Shape, right: Shape) -> Shape:
    is_open = any(side.scalars - {"null"} and not side.values for side in (left, right))
    return Shape(
        left.scalars | right.scalars,
        () if is_open else left.values + right.values,
        left.records + right.records,
        _either(left.item, right.item) if left.item and right.item else left.item or right.item,
        _either(left.entry, right.entry) if left.entry and right.entry else left.entry or right.entry,
    )


def _both(left: Shape, right: Shape) -> Shape:
    if left.records and right.records:
        return replace(left, records=tuple(_joined(a, b) for a in left.records for b in right.records))
    if left.item and right.item:
        return replace(left, item=_both(left.item, right.item))
    return left if left.kinds and not (right.records or right.values) else right if right.kinds else left


def _joined(left: Record, right: Record) -> Record:
    fields = dict(left.fields)
    for name, shape in right.fields.items():
        fields[name] = _both(fields[name], shape) if name in fields else shape
    return Record(left.name, fields, left.required | right.required, left.is_usage or right.is_usage)


@dataclass
class Library:
    """Schema files by name, which may refer to each other."""

    documents: Mapping[str, Schema]
    _open: list[str] = field(default_factory=list)
    _shapes: dict[tuple[str, bool], Shape] = field(default_factory=dict)

    def has(self, name: str) -> bool:
        file, _, type_name = name.partition(".")
        return type_name in self.documents.get(file, {}).get("$defs", {})

    def shape(self, name: str, in_usage: bool = False) -> Shape:
        """The shape of "file.Type". A type that is gone has no fields, so that each is found missing."""
        if not self.has(name):
            return Shape(records=(Record(name, {}, frozenset(), in_usage),))
        file, _, type_name = name.partition(".")
        in_usage = in_usage or type_name in self.documents[file].get("x-usage", ())
        if (name, in_usage) not in self._shapes:
            if name in self._open:
                raise UnknownConstruct(name, "a reference to itself")
            self._open.append(name)
            try:
                node = self.documents[file]["$defs"][type_name]
                self._shapes[name, in_usage] = self._walk(node, name, in_usage)
            finally:
                self._open.pop()
        return self._shapes[name, in_usage]

    def _walk(self, node: Any, where: str, in_usage: bool) -> Shape:
        if node is True:
            return Shape()
        if not isinstance(node, dict):
            raise UnknownConstruct(where, f"a schema of type {kind_of(node)}")
        for keyword in node:
            if keyword not in _STRUCTURE and keyword not in _ANNOTATIONS and not keyword.startswith("x-"):
                raise UnknownConstruct(where, f"the keyword {keyword!r}")
        parts = [self._walk(part, where, in_usage) for part in node.get("allOf", ())]
        if "$ref" in node:
            file, _, pointer = node["$ref"].partition("#")
            file = file.removesuffix(".json") or where.partition(".")[0]
            parts.append(self.shape(f"{file}.{pointer.rpartition('/')[2]}", in_usage))
        for union in UNIONS:
            if node.get(union):
                parts.append(reduce(_either, (self._walk(arm, where, in_usage) for arm in node[union])))
        return reduce(_both, [*parts, self._own(node, where, in_usage)])

    def _own(self, node: Schema, where: str, in_usage: bool) -> Shape:
        """What a node says by itself, references and unions aside."""
        values = (node["const"],) if "const" in node else tuple(node.get("enum", ()))
        declared = node.get("type", [kind_of(value) for value in values])
        kinds = {declared} if isinstance(declared, str) else set(declared)
        if unknown := kinds - {*_SCALARS.values(), "object", "array"}:
            raise UnknownConstruct(where, f"the type {min(unknown)!r}")
        fractions = self.documents[where.partition(".")[0]].get("x-fractions")
        if "number" in kinds and fractions is not None and where.rpartition(".")[2] not in fractions:
            kinds = kinds - {"number"} | {"integer"}
        shape = Shape(frozenset(kinds - {"object", "array"}), values)
        if "array" in kinds or "items" in node:
            shape = replace(shape, item=self._walk(node.get("items", True), where, in_usage))
        free = node.get("additionalProperties", True)
        if "properties" in node:
            if isinstance(free, dict) and self._walk(free, where, in_usage).kinds:
                raise UnknownConstruct(where, "typed additionalProperties beside named fields")
            fields = {n: self._walk(f, f"{where}.{n}", in_usage) for n, f in node["properties"].items()}
            return replace(shape, records=(Record(where, fields, frozenset(node.get("required", ())), in_usage),))
        if "object" in kinds:
            return replace(shape, entry=self._walk(free or True, where, in_usage))
        return shape


def read_schema(path: Path) -> Schema:
    try:
        document = json.loads(path.read_bytes())
    except OSError as error:
        raise SchemaError(f"{path}: {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise SchemaError(f"{path}: not JSON") from error
    if not isinstance(document, dict):
        raise SchemaError(f"{path}: not a JSON Schema")
    return document


def load(folder: Path) -> tuple[dict[str, Any], Library]:
    """sources.toml and the schemas that it names."""
    try:
        config = tomllib.loads((folder / "sources.toml").read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise SchemaError(f"{folder / 'sources.toml'}: {getattr(error, 'strerror', error)}") from error
    library = Library({path.stem: read_schema(path) for path in sorted(folder.glob("*.json"))})
    files = {
        root.partition(".")[0] for models in config["sources"].values() for roots in models.values() for root in roots
    }
    for name in sorted(files | config["schemas"].keys()):
        if name not in library.documents:
            raise SchemaError(f"{folder / name}.json: No such file")
        usage = config["schemas"].get(name, {}).get("usage", ())
        if usage and not any(library.has(f"{name}.{each}") for each in usage):
            raise SchemaError(f"{folder / name}.json: has none of the usage types: {', '.join(usage)}")
    return config, library
