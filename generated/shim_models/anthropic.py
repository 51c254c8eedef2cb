# Written by `nox -s regenerate`. Do not edit.
# From anthropic.json (pypi:anthropic@2.25.0)
# From claude_agent_sdk.json (npm:@anthropic-ai/claude-agent-sdk@0.3.358 with npm:@anthropic-ai/sdk@1.25.0)

from shim_models.base import Count, Counts, Envelope, Text


class BetaFallbackCreditUsageStatus(Counts):
    reason: Text | None = None
    remove_to_redeem: list[Text] | None = None
    type: Text | None = None


class CacheCreation(Counts):
    ephemeral_1h_input_tokens: Count | None = None
    ephemeral_5m_input_tokens: Count | None = None


class EventDelta(Envelope):
    stop_reason: Text | None = None


class Iteration(Counts):
    cache_creation: CacheCreation | None = None
    cache_creation_input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    input_tokens: Count | None = None
    model: Text | None = None
    output_tokens: Count | None = None
    type: Text | None = None


class UsageOutputTokensDetails(Counts):
    thinking_tokens: Count | None = None


class UsageServerToolUse(Counts):
    web_fetch_requests: Count | None = None
    web_search_requests: Count | None = None


class BetaFallbackCreditUsage(Counts):
    status: BetaFallbackCreditUsageStatus | None = None


class Usage(Counts):
    cache_creation: CacheCreation | None = None
    cache_creation_input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    fallback_credit: BetaFallbackCreditUsage | None = None
    inference_geo: Text | None = None
    input_tokens: Count | None = None
    iterations: list[Iteration] | None = None
    output_tokens: Count | None = None
    output_tokens_details: UsageOutputTokensDetails | None = None
    server_tool_use: UsageServerToolUse | None = None
    service_tier: Text | None = None
    speed: Text | None = None


class Message(Envelope):
    id: Text | None = None
    model: Text | None = None
    stop_reason: Text | None = None
    type: Text | None = None
    usage: Usage | None = None


class Event(Envelope):
    delta: EventDelta | None = None
    id: Text | None = None
    message: Message | None = None
    model: Text | None = None
    stop_reason: Text | None = None
    type: Text | None = None
    usage: Usage | None = None
