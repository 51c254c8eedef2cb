"""The finish part of Vercel's AI SDK, for a host such as opencode that reads usage as "how full is the context"."""

from typing import Any

from shim.accounts.totals import at_least
from shim.exports.common import current_turn, reported
from shim.meter import Meter, Turn
from shim.usage import NOTHING, Usage

_ZEROS = Usage(0, 0, 0, 0, 0)


def finish(meter: Meter) -> dict[str, Any]:
    """`usage` and `providerMetadata` for the current turn: the last main call's input, and the turn's output.

    Until the turn ends it gives zeros, since the host adds up the cost of every finish.
    """
    turn = current_turn(meter)
    prompt, reply = _sides(turn) if turn is not None and turn.done else (_ZEROS, _ZEROS)
    output, reasoning = reply.output_tokens, reply.reasoning_tokens
    usage = {
        "inputTokens": reported(
            {
                "total": prompt.input_tokens,
                "noCache": prompt.uncached_input_tokens,
                "cacheRead": prompt.cache_read_tokens,
                "cacheWrite": prompt.cache_write_tokens,
            }
        ),
        "outputTokens": reported(
            {"total": output, "text": None if output is None else output - (reasoning or 0), "reasoning": reasoning}
        ),
    }
    metadata = {meter.source or "shim": _spend(meter, turn) if turn is not None and turn.done else {}}
    # opencode falls back on this when `cacheWrite` is missing, so the two must agree.
    write = reported({"cacheCreationInputTokens": prompt.cache_write_tokens})
    metadata["anthropic"] = {**metadata.get("anthropic", {}), **write}
    return {"usage": usage, "providerMetadata": metadata}


def _sides(turn: Turn) -> tuple[Usage, Usage]:
    last = next((call for call in reversed(turn.calls) if call.role == "main"), None)
    if last is not None:
        # A turn that shares its totals with the one before it has its exact output only in its result.
        return last.answer, at_least(turn.usage, turn.reported_total or NOTHING)
    # The result's own usage, not the turn's: a /compact turn spends the old context, which is gone now.
    result = turn.usage if turn.reported_total is None else turn.reported_total
    return (_ZEROS, _ZEROS) if result == NOTHING else (result, result)


def _spend(meter: Meter, turn: Turn) -> dict[str, Any]:
    costs = {"costUsd": turn.reported_cost_usd, "totalCostUsd": meter.threads[turn.thread].reported_cost_usd}
    return {"turnUsage": turn.usage.to_dict(), **{name: float(cost) for name, cost in reported(costs).items()}}
