# Written by `nox -s regenerate`. Do not edit.
# From bedrock.json (pypi:botocore@1.45.11)
# From ours_bedrock.json (usage-shim)

from shim_models.base import Count, Counts, Envelope, Text


class CacheDetail(Counts):
    inputTokens: Count | None = None
    ttl: Text | None = None


class EventResponseMetadata(Envelope):
    RequestId: Text | None = None


class MessageStartEvent(Envelope):
    role: Text | None = None


class PerformanceConfiguration(Envelope):
    latency: Text | None = None


class PromptRouterTrace(Envelope):
    invokedModelId: Text | None = None


class ServiceTier(Envelope):
    type: Text | None = None


class TokenUsage(Counts):
    cacheDetails: list[CacheDetail] | None = None
    cacheReadInputTokenCount: Count | None = None
    cacheReadInputTokens: Count | None = None
    cacheWriteInputTokenCount: Count | None = None
    cacheWriteInputTokens: Count | None = None
    inputTokens: Count | None = None
    outputTokens: Count | None = None
    totalTokens: Count | None = None


class ConverseStreamTrace(Envelope):
    promptRouter: PromptRouterTrace | None = None


class ConverseTrace(Envelope):
    promptRouter: PromptRouterTrace | None = None


class ConverseStreamMetadataEvent(Envelope):
    performanceConfig: PerformanceConfiguration | None = None
    serviceTier: ServiceTier | None = None
    trace: ConverseStreamTrace | None = None
    usage: TokenUsage | None = None


class Event(Envelope):
    ResponseMetadata: EventResponseMetadata | None = None
    messageStart: MessageStartEvent | None = None
    metadata: ConverseStreamMetadataEvent | None = None
    performanceConfig: PerformanceConfiguration | None = None
    serviceTier: ServiceTier | None = None
    stopReason: Text | None = None
    trace: ConverseTrace | None = None
    usage: TokenUsage | None = None
