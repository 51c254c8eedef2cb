# Written by `nox -s regenerate`. Do not edit.
# From claude_agent_sdk.json (npm:@anthropic-ai/claude-agent-sdk@0.3.358 with npm:@anthropic-ai/sdk@1.25.0)
# From ours_claude_code.json (usage-shim)

from shim_models.anthropic import Event, Message, Usage
from shim_models.base import Count, Counts, Envelope, Flag, Number, Text, Whole


class AgentOutput(Envelope):
    agentId: Text | None = None
    resolvedModel: Text | None = None
    status: Text | None = None
    totalToolUseCount: Whole | None = None
    usage: Usage | None = None


class ModelUsage(Counts):
    cacheCreationEphemeral1hInputTokens: Count | None = None
    cacheCreationEphemeral5mInputTokens: Count | None = None
    cacheCreationInputTokens: Count | None = None
    cacheReadInputTokens: Count | None = None
    canonicalModel: Text | None = None
    contextWindow: Count | None = None
    costBasis: Text | None = None
    costUSD: Number | None = None
    inputTokens: Count | None = None
    maxOutputTokens: Count | None = None
    outputTokens: Count | None = None
    provider: Text | None = None
    thinkingTokens: Count | None = None
    webSearchRequests: Count | None = None


class SDKMessageOrigin(Envelope):
    kind: Text | None = None


class StreamMessage(Envelope):
    aborted: Flag | None = None
    claude_code_version: Text | None = None
    event: Event | None = None
    message: Message | None = None
    model: Text | None = None
    modelUsage: dict[str, ModelUsage] | None = None
    model_usage_since_last_result: dict[str, ModelUsage] | None = None
    num_turns: Whole | None = None
    origin: SDKMessageOrigin | None = None
    parent_tool_use_id: Text | None = None
    result_index: Whole | None = None
    session_id: Text | None = None
    subtype: Text | None = None
    timestamp: Text | None = None
    tool_use_result: AgentOutput | None = None
    total_cost_usd: Number | None = None
    type: Text | None = None
    usage: Usage | None = None
    uuid: Text | None = None
    written_at: Text | None = None


class TranscriptRecord(Envelope):
    agentId: Text | None = None
    isCompactSummary: Flag | None = None
    isMeta: Flag | None = None
    isSidechain: Flag | None = None
    message: Message | None = None
    modelUsage: dict[str, ModelUsage] | None = None
    requestRef: Text | None = None
    sessionId: Text | None = None
    startTime: Whole | None = None
    subtype: Text | None = None
    timestamp: Text | None = None
    toolUseResult: AgentOutput | None = None
    totalCostUSD: Number | None = None
    type: Text | None = None
    uuid: Text | None = None
