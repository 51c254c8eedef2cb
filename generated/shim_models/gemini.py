# Written by `nox -s regenerate`. Do not edit.
# From gemini.json (pypi:google-genai@3.12.0)

from shim_models.base import Count, Counts, Envelope, Text


class Candidate(Envelope):
    finishReason: Text | None = None


class ModalityTokenCount(Counts):
    modality: Text | None = None
    tokenCount: Count | None = None


class GenerateContentResponseUsageMetadata(Counts):
    cacheTokensDetails: list[ModalityTokenCount] | None = None
    cachedContentTokenCount: Count | None = None
    candidatesTokenCount: Count | None = None
    candidatesTokensDetails: list[ModalityTokenCount] | None = None
    promptTokenCount: Count | None = None
    promptTokensDetails: list[ModalityTokenCount] | None = None
    serviceTier: Text | None = None
    thoughtsTokenCount: Count | None = None
    toolUsePromptTokenCount: Count | None = None
    toolUsePromptTokensDetails: list[ModalityTokenCount] | None = None
    totalTokenCount: Count | None = None
    trafficType: Text | None = None


class Event(Envelope):
    candidates: list[Candidate] | None = None
    createTime: Text | None = None
    modelVersion: Text | None = None
    responseId: Text | None = None
    usageMetadata: GenerateContentResponseUsageMetadata | None = None
