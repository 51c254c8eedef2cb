# Written by `nox -s regenerate`. Do not edit.
# From openai_responses.json (pypi:openai@3.77.0)
# From ours_openai_compatible.json (usage-shim)

from shim_models.base import Count, Counts, Envelope, Flag, Number, Text


class InputTokensDetailsCacheWriteTokensDetails(Counts):
    ttl_12h_tokens: Count | None = None
    ttl_30m_tokens: Count | None = None


class OutputTokensDetails(Counts):
    reasoning_tokens: Count | None = None


class ToolUsageImageGenCachedTokensDetails(Counts):
    cached_image_tokens: Count | None = None
    cached_text_tokens: Count | None = None


class ToolUsageImageGenInputTokensDetails(Counts):
    image_tokens: Count | None = None
    text_tokens: Count | None = None


class ToolUsageImageGenOutputTokensDetails(Counts):
    image_tokens: Count | None = None
    text_tokens: Count | None = None


class ToolUsageWebSearch(Counts):
    num_requests: Count | None = None


class UsageCostDetails(Counts):
    upstream_inference_completions_cost: Number | None = None
    upstream_inference_cost: Number | None = None
    upstream_inference_input_cost: Number | None = None
    upstream_inference_output_cost: Number | None = None
    upstream_inference_prompt_cost: Number | None = None


class UsageExtras(Counts):
    cost: Number | None = None
    cost_details: UsageCostDetails | None = None
    cost_in_usd_ticks: Count | None = None
    is_byok: Flag | None = None


class InputTokensDetails(Counts):
    cache_write_tokens: Count | None = None
    cache_write_tokens_details: InputTokensDetailsCacheWriteTokensDetails | None = None
    cached_tokens: Count | None = None


class ToolUsageImageGen(Counts):
    cached_tokens: Count | None = None
    cached_tokens_details: ToolUsageImageGenCachedTokensDetails | None = None
    input_tokens: Count | None = None
    input_tokens_details: ToolUsageImageGenInputTokensDetails | None = None
    output_tokens: Count | None = None
    output_tokens_details: ToolUsageImageGenOutputTokensDetails | None = None
    total_tokens: Count | None = None


class Usage(Counts):
    input_tokens: Count | None = None
    input_tokens_details: InputTokensDetails | None = None
    output_tokens: Count | None = None
    output_tokens_details: OutputTokensDetails | None = None
    total_tokens: Count | None = None


class ToolUsage(Counts):
    image_gen: ToolUsageImageGen | None = None
    web_search: ToolUsageWebSearch | None = None


class Response(Envelope):
    created_at: Number | None = None
    id: Text | None = None
    model: Text | None = None
    service_tier: Text | None = None
    tool_usage: ToolUsage | None = None
    usage: Usage | None = None


class Event(Envelope):
    created_at: Number | None = None
    id: Text | None = None
    model: Text | None = None
    response: Response | None = None
    service_tier: Text | None = None
    tool_usage: ToolUsage | None = None
    type: Text | None = None
    usage: Usage | None = None
