"""What compatible servers add to OpenAI's usage objects, in both the Chat and the Responses shape."""

from __future__ import annotations

from decimal import Decimal
from typing import TYPE_CHECKING, TypeVar

from shim.call import Call
from shim.providers.mapping import Details, dollars, keep_unmapped
from shim.providers.validation import Validator
from shim_models.base import Counts

if TYPE_CHECKING:
    from shim_models import openai_chat, openai_responses

Extras = TypeVar("Extras", "openai_chat.UsageExtras", "openai_responses.UsageExtras")

_TICKS_PER_DOLLAR = 10**10
_NESTED = {"cost_details", "server_tool_use"}


def take_extras(
    validator: Validator[Extras], counts: Counts, call: Call, details: Details, problems: list[str]
) -> Extras:
    """Read the fields that OpenAI's own type does not have. The stated cost goes to the call."""
    extras = validator.from_value(counts.__pydantic_extra__)
    counts.__pydantic_extra__.clear()  # type: ignore[union-attr]
    if extras.__pydantic_extra__ or not _NESTED.isdisjoint(extras.__pydantic_fields_set__):
        keep_unmapped(details, problems, str(call.source), extras)
    ticks = extras.cost_in_usd_ticks
    call.cost_usd = dollars(extras.cost) if ticks is None else Decimal(ticks) / _TICKS_PER_DOLLAR
    return extras
