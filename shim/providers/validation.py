"""From a payload to a generated model, with errors that name the field and quote nothing."""

from collections.abc import Iterator, Mapping
from datetime import datetime
from enum import Enum
from functools import cache, cached_property
from typing import Any, Generic, TypeVar, cast, get_args

from pydantic import BaseModel
from pydantic_core import ValidationError

from shim.errors import UsageError

M = TypeVar("M", bound=BaseModel)


class Validator(Generic[M]):
    def __init__(self, source: str, model: type[M], at: str = "") -> None:
        """`at` is the path to the model in a payload, for errors."""
        self._source, self._model, self._at = source, model, at

    @cached_property
    def _core(self) -> Any:
        self._model.model_rebuild()
        return self._model.__pydantic_validator__

    @cached_property
    def _names(self) -> frozenset[str]:
        return frozenset(_field_names(self._model))

    def from_value(self, event: object) -> M:
        """From a dict or an SDK's object."""
        try:
            model: M = self._core.validate_python(event if type(event) is dict else _plain(event, self._names))
        except ValidationError as error:
            if type(event) is dict and any(_is_sdk_object(found["input"]) for found in error.errors()):
                return self.from_value(_plain(event, self._names))
            raise UsageError(f"{self._source}: {self._at}{_explain(error)}") from None
        except RecursionError:
            raise UsageError(f"{self._source}: nested too deeply") from None
        return model

    def from_json(self, text: bytes | bytearray | str) -> M | None:
        """None if the text is refused. Decoding it and calling `from_value` then recovers it, or says why not."""
        try:
            model: M = self._core.validate_json(text)
        except ValidationError:
            return None
        return model


def _explain(error: ValidationError) -> str:
    found = error.errors()[0]
    field, value = ".".join(map(str, found["loc"])) or "the payload", found["input"]
    if found["type"] != "count":
        return f"{field} is not {'a list' if found['type'] == 'list_type' else 'an object'}"
    if isinstance(value, bool):
        return f"{field} is a boolean, not a count"
    if not isinstance(value, int | float) or value != value:
        return f"{field} is not a number"
    return f"{field} is {'negative' if value < 0 else 'too large' if value > 2**53 else 'fractional'}"


def _field_names(annotation: Any) -> Iterator[str]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for name, field in annotation.model_fields.items():
            yield name
            yield from _field_names(field.annotation)
    for argument in get_args(annotation):
        yield from _field_names(argument)


def _is_sdk_object(value: object) -> bool:
    return not isinstance(value, Enum) and hasattr(value, "__dict__") and not isinstance(value, dict | type)


@cache
def _wire_names(kind: Any) -> dict[str, str]:
    fields = kind.model_fields if issubclass(kind, BaseModel) else {}
    return {name: field.alias for name, field in fields.items() if field.alias}


def _plain(value: object, wanted: frozenset[str] | None) -> object:
    """An SDK's object as the JSON that it came from: all of its usage, and of the rest only what is wanted."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return [_plain(item, wanted) for item in value]
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, Mapping):
        fields, names = value, {}
    elif _is_sdk_object(value):
        fields = {**vars(value), **(getattr(value, "__pydantic_extra__", None) or {})}
        names = _wire_names(cast(Any, type(value)))
    else:
        return value
    plain = {}
    for key, field in fields.items():
        if field is not None:
            name = names.get(key, key)
            is_usage = wanted is None or "usage" in str(name).lower()
            if is_usage or name in wanted:  # type: ignore[operator]
                plain[name] = _plain(field, None if is_usage else wanted)
    return plain


def camel_case(value: Any, depth: int = 8) -> Any:
    """The `model_dump()` of an SDK whose attributes are in snake case, with the keys as they are on the wire."""
    if isinstance(value, list) and depth:
        return [camel_case(item, depth - 1) for item in value]
    if isinstance(value, dict) and depth:
        return {_camel(key): camel_case(field, depth - 1) for key, field in value.items()}
    return value


def _camel(key: object) -> str:
    first, *rest = str(key).split("_")
    return "_meta" if key in ("_meta", "field_meta") else first + "".join(word.capitalize() for word in rest)
