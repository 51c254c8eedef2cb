# Written by `nox -s regenerate`. Do not edit.
# From codex_app_server.json (npm:@openai/codex@0.177.4)
# From codex_exec.json (npm:@openai/codex-sdk@0.169.0)
# From codex_rollout.json (npm:@openai/codex@0.177.4)
# From ours_codex.json (usage-shim)

from shim_models.base import Count, Counts, Envelope, Flag, Text, Whole


class ExecEventItem(Envelope):
    type: Text | None = None


class HistoryPosition(Envelope):
    thread_id: Text | None = None


class SubAgentSourceThreadSpawn(Envelope):
    parent_thread_id: Text | None = None


class ThreadItem(Envelope):
    agentThreadId: Text | None = None
    id: Text | None = None
    model: Text | None = None
    receiverThreadIds: list[Text] | None = None
    tool: Text | None = None
    type: Text | None = None


class ThreadSettings(Envelope):
    model: Text | None = None
    serviceTier: Text | None = None


class ThreadSettingsSnapshot(Envelope):
    service_tier: Text | None = None


class TokenUsage(Counts):
    cache_write_input_tokens: Count | None = None
    cached_input_tokens: Count | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    reasoning_output_tokens: Count | None = None
    total_tokens: Count | None = None


class TokenUsageBreakdown(Counts):
    cacheWriteInputTokens: Count | None = None
    cachedInputTokens: Count | None = None
    inputTokens: Count | None = None
    outputTokens: Count | None = None
    reasoningOutputTokens: Count | None = None
    totalTokens: Count | None = None


class TokenUsageInfo(Counts):
    last_token_usage: TokenUsage | None = None
    last_usage_includes_reasoning: Flag | None = None
    model_context_window: Count | None = None
    total_token_usage: TokenUsage | None = None


class Turn(Envelope):
    id: Text | None = None
    status: Text | None = None


class Usage(Counts):
    cache_write_input_tokens: Count | None = None
    cached_input_tokens: Count | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    reasoning_output_tokens: Count | None = None


class ExecEvent(Envelope):
    item: ExecEventItem | None = None
    thread_id: Text | None = None
    type: Text | None = None
    usage: Usage | None = None


class SubAgentSource(Envelope):
    thread_spawn: SubAgentSourceThreadSpawn | None = None


class Thread(Envelope):
    forkedFromId: Text | None = None
    id: Text | None = None
    model: Text | None = None
    parentThreadId: Text | None = None
    turns: list[Turn] | None = None


class ThreadTokenUsage(Counts):
    last: TokenUsageBreakdown | None = None
    modelContextWindow: Count | None = None
    total: TokenUsageBreakdown | None = None


class AppServerMessageParams(Envelope):
    item: ThreadItem | None = None
    responseId: Text | None = None
    thread: Thread | None = None
    threadId: Text | None = None
    threadSettings: ThreadSettings | None = None
    toModel: Text | None = None
    tokenUsage: ThreadTokenUsage | None = None
    turn: Turn | None = None
    turnId: Text | None = None
    usage: TokenUsageBreakdown | None = None


class AppServerMessageResult(Envelope):
    model: Text | None = None
    serviceTier: Text | None = None
    thread: Thread | None = None


class SessionSource(Envelope):
    subagent: SubAgentSource | str | None = None


class AppServerMessage(Envelope):
    emittedAtMs: Whole | None = None
    method: Text | None = None
    params: AppServerMessageParams | None = None
    result: AppServerMessageResult | None = None


class RolloutLinePayload(Envelope):
    compaction_response_id: Text | None = None
    forked_from_id: Text | None = None
    history_base: HistoryPosition | None = None
    id: Text | None = None
    info: TokenUsageInfo | None = None
    message: Text | None = None
    model: Text | None = None
    parent_thread_id: Text | None = None
    response_id: Text | None = None
    root_turn_id: Text | None = None
    session_id: Text | None = None
    source: SessionSource | str | None = None
    thread_id: Text | None = None
    thread_settings: ThreadSettingsSnapshot | None = None
    thread_token_usage: TokenUsage | None = None
    turn_id: Text | None = None
    turn_token_usage: TokenUsage | None = None
    type: Text | None = None
    usage: TokenUsage | None = None


class RolloutLine(Envelope):
    payload: RolloutLinePayload | None = None
    timestamp: Text | None = None
    type: Text | None = None
