"""What changed between two versions of a schema. A rename is a removal and an addition.

`python -m shim.drift.comparing BEFORE AFTER` prints it for two files that name their `x-roots`.
"""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from shim.drift.fields import fields_of
from shim.drift.pruning import Schema
from shim.drift.shapes import Library, Record, Shape, read_schema


@dataclass(frozen=True)
class Change:
    kind: str  # added, removed, retyped or made optional
    field: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.kind}: {self.field}" + (f" ({self.detail})" if self.detail else "")


def compare(before: Schema, after: Schema, roots: Sequence[str] | None = None) -> list[Change]:
    """Each changed field once, as Type.field. Without `roots`, each file's `x-roots` are compared."""
    library = Library({"before": before, "after": after})
    old, new = ([r for r in roots or doc["x-roots"] if r in doc["$defs"]] for doc in (before, after))
    gone, come = [root for root in old if root not in new], [root for root in new if root not in old]
    pairs = [(root, root) for root in old if root in new]
    if len(gone) == len(come):  # the types were renamed
        pairs, gone, come = [*pairs, *zip(gone, come, strict=True)], [], []
    comparison = _Comparison()
    changes = [
        c for a, b in pairs for c in comparison.shapes(library.shape(f"before.{a}"), library.shape(f"after.{b}"), b)
    ]
    changes += (change for root in gone for change in _all("removed", library.shape(f"before.{root}"), root))
    changes += (change for root in come for change in _all("added", library.shape(f"after.{root}"), root))
    return list(dict.fromkeys(changes))


def _all(kind: str, shape: Shape, path: str) -> Iterator[Change]:
    yield Change(kind, path)
    yield from (Change(kind, field.path) for field in fields_of(shape, path) if field.path not in (path, f"{path}[]"))


def _type_name(record: Record) -> str:
    return record.name.partition(".")[2]


def _partner(record: Record, candidates: Sequence[Record]) -> Record | None:
    """The same arm in the other version: one with the same tags, and the most fields in common."""
    fitting = [
        other
        for other in candidates
        if all(set(tags) & set(other.tags.get(n, tags)) for n, tags in record.tags.items())
    ]
    return max(fitting, key=lambda other: len(other.fields.keys() & record.fields.keys()), default=None)


def _is_optional(record: Record, name: str) -> bool:
    return name not in record.required or "null" in record.fields[name].scalars


class _Comparison:
    def __init__(self) -> None:
        self._done: set[tuple[Record, Record]] = set()

    def shapes(self, old: Shape, new: Shape, path: str) -> Iterator[Change]:
        if old.kinds != new.kinds:
            yield Change("retyped", path, f"from {old.describe()} to {new.describe()}")
        elif len(old.values) == 1 and new.values and old.values[0] not in new.values:
            yield Change("removed", path, f"the value {old.values[0]!r}")
        unpaired = list(new.records)
        for record in old.records:
            is_plain = len(old.records) == len(new.records) == 1
            if partner := unpaired[0] if is_plain else _partner(record, unpaired):
                unpaired.remove(partner)
                yield from self._records(
                    record, partner, path if len(new.records) == 1 else new.arm_path(path, partner)
                )
            else:
                yield from self._arm("removed", record, old.arm_path(path, record))
        for record in unpaired:
            yield from self._arm("added", record, new.arm_path(path, record))
        if old.item and new.item:
            yield from self.shapes(old.item, new.item, f"{path}[]")
        if old.entry and new.entry:
            yield from self.shapes(old.entry, new.entry, f"{path}.*")

    def _arm(self, kind: str, record: Record, path: str) -> Iterator[Change]:
        for name, shape in record.fields.items():
            yield from _all(kind, shape, f"{path}.{name}")

    def _records(self, old: Record, new: Record, path: str) -> Iterator[Change]:
        if (old, new) in self._done:
            return
        self._done.add((old, new))
        owner = path if path.startswith(f"{_type_name(new)}<") else _type_name(new)
        for name in {**old.fields, **new.fields}:
            where = f"{owner}.{name}"
            if name not in new.fields:
                yield from _all("removed", old.fields[name], where)
            elif name not in old.fields:
                yield from _all("added", new.fields[name], where)
            else:
                if _is_optional(new, name) and not _is_optional(old, name):
                    yield Change("made optional", where)
                yield from self.shapes(old.fields[name], new.fields[name], where)


if __name__ == "__main__":
    before_path, after_path = map(Path, sys.argv[1:])
    print(*compare(read_schema(before_path), read_schema(after_path)), sep="\n")
