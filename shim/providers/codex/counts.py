"""Codex's counts are inclusive already. Each surface spells them its own way."""

from shim.providers.mapping import Details, checked, keep_unmapped
from shim.usage import Usage
from shim_models import codex as wire
from shim_models.base import Counts

SOURCE = "codex"


def from_breakdown(counts: wire.TokenUsageBreakdown, problems: list[str]) -> Usage:
    return checked(
        SOURCE,
        problems,
        counts.inputTokens,
        counts.cachedInputTokens,
        counts.cacheWriteInputTokens,
        counts.outputTokens,
        counts.reasoningOutputTokens,
        unmapped(counts, problems) if counts.__pydantic_extra__ else {},
    )


def from_token_usage(counts: wire.TokenUsage | wire.Usage, problems: list[str]) -> Usage:
    return checked(
        SOURCE,
        problems,
        counts.input_tokens,
        counts.cached_input_tokens,
        counts.cache_write_input_tokens,
        counts.output_tokens,
        counts.reasoning_output_tokens,
        unmapped(counts, problems) if counts.__pydantic_extra__ else {},
    )


def unmapped(counts: Counts, problems: list[str]) -> Details:
    details: Details = {}
    keep_unmapped(details, problems, SOURCE, counts)
    return details


def with_unknown_of(holder: Counts, usage: Usage, problems: list[str]) -> Usage:
    """Add to a call the unknown counts that stand beside it in a snapshot."""
    beside = unmapped(Counts.model_validate(holder.__pydantic_extra__), problems)
    return Usage.of(usage.counts, {**usage.details, **beside}, usage.partial)


def surplus(usage: Usage, total: int | None) -> int:
    """How far a `total_tokens` is above input plus output. Codex also puts estimates and markers there."""
    prompt, _, _, output, _ = usage.counts
    return 0 if total is None else total - (prompt or 0) - (output or 0)
