"""Our dataclasses to plain JSON types and back."""

from functools import cache
from typing import Any, TypeVar, cast

from shim.errors import UsageError

T = TypeVar("T")


@cache
def _adapter(kind: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def dump(value: Any) -> dict[str, Any]:
    saved: dict[str, Any] = _adapter(value.__class__).dump_python(value, mode="json")
    return saved


def load(kind: type[T], saved: object, what: str) -> T:
    from pydantic import ValidationError

    try:
        value: T = _adapter(cast(Any, kind)).validate_python(saved)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise UsageError(f"{what}: {'.'.join(map(str, first['loc'])) or 'top level'}: {first['msg']}") from None
    return value
