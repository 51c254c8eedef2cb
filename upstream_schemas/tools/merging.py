"""Turn the vendored schemas into one open JSON Schema for each module of generated models.

The arms of a union are merged into one object whose fields are all optional. That way an old payload, a new
enum value or a new kind of iteration is never refused, and its counts are still read.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from shim.drift.pruning import Schema
from shim.drift.shapes import Library, Record, Shape

_SCALAR_TYPES = {"integer": "Whole", "number": "Number", "string": "Text", "boolean": "Flag"}


def module_name(source: str) -> str:
    return source.replace("-", "_")


def _pascal(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def _imported(path: str) -> Schema:
    module, _, name = path.partition(".")
    return {"$ref": f"{module}.json#/$defs/{name}"}


class Merger:
    def __init__(self, library: Library, config: Mapping[str, Any]) -> None:
        self._shared: dict[str, str] = {
            name: model for model, names in config["shared_models"].items() for name in names
        }
        self._members: dict[str, dict[Record, None]] = defaultdict(dict)  # "module.Class" to what it merges
        self._roots: list[str] = []
        self._vendor_fields = {
            model: {
                field
                for name in config["shared_models"][model]
                for record in library.shape(name).records
                for field in record.fields
            }
            for model in config["split_models"]["extras"]
        }
        for source, models in config["sources"].items():
            for model, names in models.items():
                self._roots.append(f"{module_name(source)}.{model}")
                self._join(self._roots[-1], [record for name in names for record in library.shape(name).records])

    def modules(self) -> dict[str, Schema]:
        """A shared model gains members as it is met again, so go round until nothing is added."""
        size = 0
        while True:
            modules: dict[str, Schema] = defaultdict(dict)
            for root in self._roots:
                self._emit(root, modules)
            size, before = sum(map(len, self._members.values())), size
            if size == before:
                return {name: {"$defs": dict(sorted(models.items()))} for name, models in modules.items()}

    def origins(self, module: str) -> list[str]:
        """The schema files that a module's models come from."""
        models = (records for model, records in self._members.items() if model.startswith(f"{module}."))
        return sorted({record.name.partition(".")[0] for records in models for record in records})

    def _join(self, model: str, records: Sequence[Record]) -> None:
        self._members[model].update(dict.fromkeys(records))

    def _emit(self, model: str, modules: dict[str, Schema]) -> None:
        module, _, name = model.partition(".")
        if name in modules[module]:
            return
        records = list(self._members[model])
        is_usage = any(record.is_usage for record in records)
        base = "shim_models.base.Counts" if is_usage else "shim_models.base.Envelope"
        for each in (name, f"{name}Extras") if model in self._vendor_fields else (name,):
            modules[module][each] = {"type": "object", "customBasePath": base, "properties": {}}
        for field in sorted({field for record in records for field in record.fields}):
            shapes = [record.fields[field] for record in records if field in record.fields]
            holder = name if field in self._vendor_fields.get(model, (field,)) else f"{name}Extras"
            modules[module][holder]["properties"][field] = self._type(shapes, model + _pascal(field), is_usage, modules)

    def _type(self, shapes: Sequence[Shape], fallback: str, is_usage: bool, modules: dict[str, Schema]) -> Schema:
        scalars = {kind for shape in shapes for kind in shape.scalars} - {"null"}
        if records := [record for shape in shapes for record in shape.records]:
            model = self._model_for(records, fallback)
            self._join(model, records)
            self._emit(model, modules)
            module, _, name = model.partition(".")
            reference = {"$ref": f"#/$defs/{name}"} if fallback.startswith(f"{module}.") else _imported(model)
            return {"anyOf": [reference, *({"type": kind} for kind in sorted(scalars))]} if scalars else reference
        if items := [shape.item for shape in shapes if shape.item]:
            return {"type": "array", "items": self._type(items, f"{fallback}Item", is_usage, modules)}
        if entries := [shape.entry for shape in shapes if shape.entry and shape.entry.kinds]:
            return {"type": "object", "additionalProperties": self._type(entries, fallback, is_usage, modules)}
        if "number" in scalars:
            scalars.discard("integer")
        if len(scalars) != 1:
            return {}
        kind = scalars.pop()
        return _imported(f"base.{'Count' if is_usage and kind == 'integer' else _SCALAR_TYPES[kind]}")

    def _model_for(self, records: Sequence[Record], fallback: str) -> str:
        """A shared model's name; else the vendor's, where the records agree on one; else parent and field."""
        for record in records:
            if record.name in self._shared:
                return self._shared[record.name]
        names = {record.name.partition(".")[2] for record in records}
        if len(names) == 1 and (name := names.pop()).isalnum():
            return f"{fallback.partition('.')[0]}.{name}"
        return fallback
