# Written by `nox -s regenerate`. Do not edit.
# From openai_chat.json (pypi:openai@3.77.0)
# From ours_openai_compatible.json (usage-shim)

from shim_models.base import Count, Counts, Envelope, Flag, Number, Text, Whole


class CompletionTokensDetails(Counts):
    accepted_prediction_tokens: Count | None = None
    audio_tokens: Count | None = None
    image_tokens: Count | None = None
    reasoning_tokens: Count | None = None
    rejected_prediction_tokens: Count | None = None
    text_tokens: Count | None = None


class PromptTokensDetailsCacheCreationTokenDetails(Counts):
    ephemeral_1h_input_tokens: Count | None = None
    ephemeral_5m_input_tokens: Count | None = None


class UsageCostDetails(Counts):
    upstream_inference_completions_cost: Number | None = None
    upstream_inference_cost: Number | None = None
    upstream_inference_input_cost: Number | None = None
    upstream_inference_output_cost: Number | None = None
    upstream_inference_prompt_cost: Number | None = None


class UsageServerToolUse(Counts):
    web_search_requests: Count | None = None


class PromptTokensDetails(Counts):
    audio_tokens: Count | None = None
    cache_creation_token_details: (
        PromptTokensDetailsCacheCreationTokenDetails | None
    ) = None
    cache_creation_tokens: Count | None = None
    cache_write_tokens: Count | None = None
    cached_tokens: Count | None = None
    image_tokens: Count | None = None
    text_tokens: Count | None = None
    video_tokens: Count | None = None
    web_search_requests: Count | None = None


class Usage(Counts):
    completion_tokens: Count | None = None
    completion_tokens_details: CompletionTokensDetails | None = None
    prompt_tokens: Count | None = None
    prompt_tokens_details: PromptTokensDetails | None = None
    total_tokens: Count | None = None


class UsageExtras(Counts):
    cache_creation_input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cached_tokens: Count | None = None
    completion_time: Number | None = None
    cost: Number | None = None
    cost_details: UsageCostDetails | None = None
    cost_in_usd_ticks: Count | None = None
    is_byok: Flag | None = None
    num_cached_tokens: Count | None = None
    num_sources_used: Count | None = None
    prompt_audio_seconds: Count | None = None
    prompt_cache_hit_tokens: Count | None = None
    prompt_cache_miss_tokens: Count | None = None
    prompt_time: Number | None = None
    queue_time: Number | None = None
    reasoning_tokens: Count | None = None
    server_tool_use: UsageServerToolUse | None = None
    total_time: Number | None = None


class EventChoicesItem(Envelope):
    finish_reason: Text | None = None
    usage: Usage | None = None


class EventXGroq(Envelope):
    usage: Usage | None = None


class Event(Envelope):
    choices: list[EventChoicesItem] | None = None
    created: Whole | None = None
    id: Text | None = None
    model: Text | None = None
    object: Text | None = None
    service_tier: Text | None = None
    usage: Usage | None = None
    x_groq: EventXGroq | None = None
