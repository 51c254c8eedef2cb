# Written by `nox -s regenerate`. Do not edit.
# From acp_python.json (pypi:agent-client-protocol@1.2.0)
# From acp_v1.json (npm:@agentclientprotocol/sdk@2.14.0)
# From acp_v2.json (npm:@agentclientprotocol/sdk@2.14.0)
# From ours_acp.json (usage-shim)

from typing import Annotated, Any

from pydantic import Field
from shim_models.base import Count, Counts, Envelope, Number, Text


class Cost(Counts):
    field_meta: Annotated[Any | None, Field(alias="_meta")] = None
    amount: Number | None = None
    currency: Text | None = None


class Usage(Counts):
    field_meta: Annotated[Any | None, Field(alias="_meta")] = None
    cachedReadTokens: Count | None = None
    cachedWriteTokens: Count | None = None
    inputTokens: Count | None = None
    outputTokens: Count | None = None
    thoughtTokens: Count | None = None
    totalTokens: Count | None = None


class ModelUsage(Counts):
    field_meta: Annotated[Any | None, Field(alias="_meta")] = None
    model: Text | None = None
    usage: Usage | None = None


class PromptResponse(Envelope):
    stopReason: Text | None = None
    usage: Usage | None = None


class CumulativeUsage(Counts):
    field_meta: Annotated[Any | None, Field(alias="_meta")] = None
    cachedReadTokens: Count | None = None
    cachedWriteTokens: Count | None = None
    inputTokens: Count | None = None
    models: list[ModelUsage] | None = None
    outputTokens: Count | None = None
    thoughtTokens: Count | None = None
    totalTokens: Count | None = None


class Update(Counts):
    field_meta: Annotated[Any | None, Field(alias="_meta")] = None
    cost: Cost | None = None
    cumulativeUsage: CumulativeUsage | None = None
    model: Text | None = None
    sessionUpdate: Text | None = None
    size: Count | None = None
    state: Text | None = None
    usage: Usage | None = None
    used: Count | None = None


class MessageParams(Envelope):
    sessionId: Text | None = None
    update: Update | None = None


class Message(Envelope):
    id: Any | None = None
    method: Text | None = None
    params: MessageParams | None = None
    result: PromptResponse | None = None
