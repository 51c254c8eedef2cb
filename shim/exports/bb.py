"""The usage that bb's daemon sends to its server. Its five old fields mean different things for each provider."""

from collections.abc import Mapping
from typing import Any

from shim.errors import UsageError
from shim.exports.common import current_turn, reported, session_spend
from shim.meter import Meter
from shim.usage import UNMAPPED, UNSPLIT_CACHE, Usage

# For these, `inputTokens` leaves the cache out and `cachedInputTokens` is reads plus writes.
_CACHE_OUTSIDE_INPUT = ("claude-code", "claude", "anthropic", "pi")
_OLD_FIELDS = ("totalTokens", "inputTokens", "cachedInputTokens", "outputTokens", "reasoningOutputTokens")
_NEW_FIELDS = ("cacheReadInputTokens", "cacheWriteInputTokens")


def breakdown(usage: Usage, source: str | None) -> dict[str, int]:
    """The old fields are required, so there an unreported count is 0. The two new ones are left out instead."""
    prompt, cached, reasoning = usage.input_tokens or 0, usage.cache_read_tokens or 0, usage.reasoning_tokens or 0
    if source in _CACHE_OUTSIDE_INPUT:
        uncached = max(0, usage.uncached_input_tokens or 0)
        prompt, cached, reasoning = uncached, prompt - uncached, 0
    total = (usage.input_tokens or 0) + (usage.output_tokens or 0)
    old = total, prompt, cached, usage.output_tokens or 0, reasoning
    # With part of the cache unsplit, the two counts would look complete and be short.
    new = (None, None) if usage.details.get(UNSPLIT_CACHE) else (usage.cache_read_tokens, usage.cache_write_tokens)
    return reported(dict(zip(_OLD_FIELDS + _NEW_FIELDS, old + new, strict=True)))


def deltas(meter: Meter) -> list[dict[str, Any]]:
    """A `usage` delta, if any spend is known, and a `contextWindow` delta, for the main thread last active."""
    if meter.session is None:
        return []
    source, turn, context = meter.source, current_turn(meter), meter.context
    window = meter._ledger.threads[meter.session].window
    of_turn = None if turn is None else turn.usage
    if source == "codex":
        last_call = next((call for call in reversed(meter.calls) if call.thread == meter.session), None)
        last, total = last_call.usage if last_call else of_turn, meter.reported_total
        used = context and context.input_tokens + (context.output_tokens or 0)
        shared = reported({"providerTurnId": turn.id if turn and last_call else None})
    else:
        last, total, shared = of_turn, session_spend(meter), {}
        used = context and context.input_tokens
    gauge = {
        "kind": "contextWindow",
        "used": used,
        "size": window,
        # bb calls Claude's figure an estimate, because it leaves the reply out.
        "estimated": source != "codex" or bool(context and context.estimated),
        "attach": "open" if source != "codex" and turn and not turn.done else "currentOrLast",
        **shared,
    }
    if last is None or total is None or total.input_tokens is None:
        return [gauge]
    counts = {"total": breakdown(total, source), "last": breakdown(last, source)}
    return [{"kind": "usage", **counts, "modelContextWindow": window, **shared}, gauge]


def to_usage(breakdown: Mapping[str, Any], source: str) -> Usage:
    """Read what an old or a new daemon sent for a provider such as `claude-code`, `pi` or `codex`."""
    for name in _OLD_FIELDS + _NEW_FIELDS:
        count = breakdown.get(name)
        if (count is not None or name in _OLD_FIELDS) and (type(count) is not int or count < 0):
            raise UsageError(f"bb: {name} is not a count")
    _, prompt, cached, output, reasoning = (breakdown[name] for name in _OLD_FIELDS)
    read, write = (breakdown.get(name) for name in _NEW_FIELDS)
    known = _OLD_FIELDS + _NEW_FIELDS
    details = {UNMAPPED + name: count for name, count in breakdown.items() if name not in known and type(count) is int}
    if source not in _CACHE_OUTSIDE_INPUT:
        return Usage(prompt, cached if read is None else read, write, output, reasoning, details)
    # bb's own sum over an old and a new daemon has parts that fall short of the merged count.
    unsplit = cached - (read or 0) - (write or 0)
    is_short = unsplit > 0
    if is_short or (read is None and write is None):
        details[UNSPLIT_CACHE] = unsplit
    parts = {"cache_read_tokens": read, "cache_write_tokens": write}
    return Usage(prompt + cached, read, write, output, reasoning or None, details, reported(parts) if is_short else ())
