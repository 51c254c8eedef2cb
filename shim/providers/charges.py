"""The cost that a compatible server states in its usage object."""

from __future__ import annotations

from decimal import Decimal
from typing import TYPE_CHECKING

from shim.providers.mapping import dollars

if TYPE_CHECKING:
    from shim_models import openai_chat, openai_responses

_TICKS_PER_DOLLAR = 10**10


def stated_cost(counts: openai_chat.Usage | openai_responses.Usage) -> Decimal | None:
    if counts.cost_in_usd_ticks is not None:
        return Decimal(counts.cost_in_usd_ticks) / _TICKS_PER_DOLLAR
    return dollars(counts.cost)
