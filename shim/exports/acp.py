"""The Agent Client Protocol's `usage_update`."""

from typing import Any

from shim.exports.common import reported, session_spend
from shim.meter import Meter
from shim.usage import Usage


def counts(usage: Usage) -> dict[str, int]:
    return reported(
        {
            "totalTokens": usage.total_tokens,
            "inputTokens": usage.input_tokens,
            "cachedReadTokens": usage.cache_read_tokens,
            "cachedWriteTokens": usage.cache_write_tokens,
            "outputTokens": usage.output_tokens,
            "thoughtTokens": usage.reasoning_tokens,
        }
    )


def usage_update(meter: Meter, *, window: int | None = None) -> dict[str, Any] | None:
    """The update for the main thread last active. `window` is used where the source gives none.

    ACP requires both the context and the window, so it is None while either is unknown.
    """
    context = meter.context
    if context is None or meter.session is None or (size := context.window or window) is None:
        return None
    update: dict[str, Any] = {"sessionUpdate": "usage_update", "used": context.input_tokens, "size": size}
    if (cost := meter.threads[meter.session].reported_cost_usd) is not None:
        update["cost"] = {"amount": float(cost), "currency": "USD"}
    if (spend := session_spend(meter)).total_tokens is not None:
        update["cumulativeUsage"] = counts(spend)
        if spend.partial:
            update["cumulativeUsage"]["_meta"] = {"shim.partial": sorted(spend.partial)}
    return update
