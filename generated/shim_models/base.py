# Written by `nox -s regenerate`. Do not edit.
"""The base classes and field types of the generated models."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict
from pydantic_core import core_schema

LARGEST_COUNT = 2**63 - 1


class Envelope(BaseModel):
    """Drops unknown fields, since they can hold prompt text."""

    model_config = ConfigDict(extra="ignore", defer_build=True, protected_namespaces=())


class Counts(Envelope):
    """Keeps unknown fields, since they can be new counts."""

    model_config = ConfigDict(extra="allow")


class _Validated:
    def __init__(self, schema: core_schema.CoreSchema) -> None:
        self._schema = schema

    def __get_pydantic_core_schema__(self, _source: Any, _handler: Any) -> core_schema.CoreSchema:
        return self._schema


def _whole(number: float) -> int:
    if not number.is_integer():
        raise ValueError("not a whole number")
    return int(number)


def _or_none(schema: core_schema.CoreSchema) -> _Validated:
    """A label of the wrong type must not cost an event its counts."""
    return _Validated(core_schema.with_default_schema(schema, default=None, on_error="default"))


# Some JSON writers spell 12 as 12.0.
_COUNT = core_schema.union_schema(
    [
        core_schema.int_schema(strict=True, ge=0, le=LARGEST_COUNT),
        core_schema.no_info_after_validator_function(_whole, core_schema.float_schema(strict=True, ge=0, le=2**53)),
    ],
    mode="left_to_right",
    custom_error_type="count",
    custom_error_message="not a count",
)

Count = Annotated[int, _Validated(_COUNT)]
Whole = Annotated[int, _or_none(core_schema.int_schema(ge=0, le=LARGEST_COUNT))]
Number = Annotated[float, _or_none(core_schema.float_schema(allow_inf_nan=False))]
# The bound makes pydantic decode the text, and so refuse a lone surrogate, which could not be saved.
Text = Annotated[str, _or_none(core_schema.str_schema(min_length=0))]
Flag = Annotated[bool, _or_none(core_schema.bool_schema())]
