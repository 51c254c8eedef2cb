"""The fields of a schema, and where a payload holds them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from shim.drift.shapes import Record, Shape, kind_of

Pointer = tuple[str | int, ...]
# One level down: a record and one of its fields, or None and "[]" for a list's items or "*" for a map's entries.
Step = tuple[Record | None, str]


@dataclass(frozen=True)
class Field:
    """A value with nothing inside it."""

    path: str
    shape: Shape
    steps: tuple[Step, ...]

    @property
    def owner(self) -> tuple[Record, str]:
        return next((record, name) for record, name in reversed(self.steps) if record is not None)

    @property
    def name(self) -> str:
        """As the vendor would say it: Type.field."""
        record, name = self.owner
        return f"{record.name.partition('.')[2].rpartition('__')[2]}.{name}"

    @property
    def is_usage(self) -> bool:
        """Whether it has to survive. An envelope's fields, and a union's tags, only have to be there."""
        record, name = self.owner
        return record.is_usage and name not in record.tags

    @property
    def is_number(self) -> bool:
        return bool(self.shape.kinds) and self.shape.kinds <= {"integer", "number"}


def has_suffix(path: str, suffix: str) -> bool:
    return path == suffix or path.endswith(f".{suffix}")


def fields_of(shape: Shape, path: str, steps: tuple[Step, ...] = ()) -> Iterator[Field]:
    for record in shape.records:
        for name, child in record.fields.items():
            yield from fields_of(child, f"{shape.arm_path(path, record)}.{name}", (*steps, (record, name)))
    if shape.item is not None:
        yield from fields_of(shape.item, f"{path}[]", (*steps, (None, "[]")))
    if shape.entry is not None and shape.entry.kinds:
        yield from fields_of(shape.entry, f"{path}.*", (*steps, (None, "*")))
    elif not shape.records and shape.item is None:
        yield Field(path, shape, steps)


@dataclass(frozen=True)
class Place:
    """Where a payload has a field, or a whole usage object."""

    path: str
    pointer: Pointer
    is_usage_object: bool = False


@dataclass(frozen=True)
class Misfit:
    """Something in a payload that the schema does not allow."""

    rule: str
    path: str
    detail: str


def arm_of(shape: Shape, value: dict[str, Any]) -> Record | None:
    if len(shape.records) == 1:
        return shape.records[0]
    fitting = [arm for arm in shape.records if all(value.get(name, tags[0]) in tags for name, tags in arm.tags.items())]
    return max(fitting, key=lambda arm: (len(arm.fields.keys() & value.keys()), -len(arm.fields)), default=None)


def places(
    shape: Shape, value: Any, path: str, pointer: Pointer = (), *, exact: bool = False
) -> Iterator[Place | Misfit]:
    """Walk a payload beside its schema. With `exact`, as inside usage objects, a type may not have widened."""
    kind, kinds = kind_of(value), shape.kinds
    allowed = not kinds or kind in kinds or (kind == "integer" and "number" in kinds)
    if value is not None and (not allowed or (exact and kind == "integer" and kinds != {kind})):
        yield Misfit("field-retyped", path, f"We read it as {kind}, and upstream now has {shape.describe()}.")
    elif isinstance(value, dict) and shape.records:
        yield from _record_places(shape, value, path, pointer)
    elif isinstance(value, dict) and shape.entry is not None and shape.entry.kinds:
        for key, entry in value.items():
            yield from places(shape.entry, entry, f"{path}.*", (*pointer, key), exact=exact)
    elif isinstance(value, list) and shape.item is not None:
        for index, item in enumerate(value):
            yield from places(shape.item, item, f"{path}[]", (*pointer, index), exact=exact)
    elif value is not None and shape.values and value not in shape.values:
        yield Misfit("field-removed", path, f"We rely on the value {value!r}, which upstream no longer has.")
    else:
        yield Place(path, pointer)


def _record_places(shape: Shape, value: dict[str, Any], path: str, pointer: Pointer) -> Iterator[Place | Misfit]:
    record = arm_of(shape, value)
    if record is None:
        tag = next(
            name for arm in shape.records for name, tags in arm.tags.items() if value.get(name, tags[0]) not in tags
        )
        yield Misfit("field-removed", f"{path}<{value[tag]}>.{tag}", f"Upstream no longer has {value[tag]!r}.")
        return
    path = shape.arm_path(path, record)
    if record.is_usage:
        yield Place(path, pointer, is_usage_object=True)
    for name, child in value.items():
        if name in record.fields:
            yield from places(record.fields[name], child, f"{path}.{name}", (*pointer, name), exact=record.is_usage)
        else:
            owner = record.name.partition(".")[2]
            yield Misfit("field-removed", f"{path}.{name}", f"We read {name}, and upstream's {owner} no longer has it.")


def example(shape: Shape) -> Any:
    """Some value of a field that no sample has."""
    if shape.values:
        return shape.values[0]
    examples = {"integer": 3, "number": 0.5, "boolean": False, "object": {}, "string": "text"}
    return next((value for kind, value in examples.items() if kind in shape.kinds), "text")


def graft(shape: Shape, value: Any, steps: tuple[Step, ...]) -> Any:
    """`value` with a field added, along with whatever has to hold it."""
    if not steps:
        return example(shape)
    (record, name), rest = steps[0], steps[1:]
    if record is not None:
        if not isinstance(value, dict) or arm_of(shape, value) is not record:
            plain = {n: child for n, child in record.fields.items() if child.scalars and not child.records}
            value = {n: example(child) for n, child in plain.items() if child.kinds <= child.scalars}
        return {**value, name: graft(record.fields[name], value.get(name), rest)}
    inner = (shape.item if name == "[]" else shape.entry) or Shape()
    if name == "*":
        return {key: graft(inner, entry, rest) for key, entry in (value or {"key": None}).items()}
    items = list(value or ())
    arm = rest[0][0] if rest else None
    index = next((i for i, item in enumerate(items) if arm and arm_of(inner, item) is arm), len(items))
    items[index : index + 1] = [graft(inner, items[index] if index < len(items) else None, rest)]
    return items
