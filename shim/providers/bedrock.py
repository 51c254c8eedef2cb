"""Bedrock's Converse API. Its `inputTokens` is only the uncached part of the prompt."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from shim.call import Call
from shim.providers.api import ApiReader
from shim.providers.mapping import Details, checked, keep_unmapped
from shim.providers.validation import Validator
from shim.usage import UNREPORTED, Usage
from shim_models import bedrock as wire

SOURCE = "bedrock"
_NO_SERVER_TOOLS: dict[str, object] = {"serverToolUsage": {}}  # in most responses, and in no schema


def to_usage(counts: wire.TokenUsage, problems: list[str]) -> Usage:
    details: Details = {}
    unknown: object = counts.__pydantic_extra__
    if unknown == _NO_SERVER_TOOLS:
        unknown = None
    for entry in counts.cacheDetails or ():
        if entry.inputTokens is not None:
            key = f"cache_write.{entry.ttl or 'unspecified'}"
            details[key] = details.get(key, 0) + entry.inputTokens
        unknown = unknown or entry.__pydantic_extra__
    if unknown:
        keep_unmapped(details, problems, SOURCE, counts)
    prompt, read, write = counts.inputTokens, counts.cacheReadInputTokens, counts.cacheWriteInputTokens
    if read is None:
        read = counts.cacheReadInputTokenCount
    if write is None:
        write = counts.cacheWriteInputTokenCount
    if prompt is not None:
        prompt += (read or 0) + (write or 0)
    output, total = counts.outputTokens, counts.totalTokens
    return checked(SOURCE, problems, prompt, read, write, output, None, details, total, "usage.totalTokens")


@dataclass(repr=False, eq=False)
class BedrockReader(ApiReader):
    source: ClassVar[str] = SOURCE
    validator: ClassVar[Validator[wire.Event]] = Validator(SOURCE, wire.Event)

    # A stream has no id, so only its order shows that an event is a repeat.
    stage: Literal["started", "replying", "ended"] | None = None

    @staticmethod
    def to_call(event: wire.Event) -> Call:
        body = event.metadata or event
        call = Call(SOURCE, None, None, UNREPORTED)
        if event.ResponseMetadata is not None:
            call.id = event.ResponseMetadata.RequestId
        if body.trace is not None and body.trace.promptRouter is not None:
            call.model = body.trace.promptRouter.invokedModelId
        if body.serviceTier is not None:
            call.service_tier = body.serviceTier.type
        if body.performanceConfig is not None:
            call.speed = body.performanceConfig.latency
        if body.usage is not None:
            problems: list[str] = []
            call.usage = to_usage(body.usage, problems)
            if problems:
                call.problems = tuple(problems)
        return call

    def passes_over(self, event: dict[str, Any]) -> bool:
        if "contentBlockDelta" in event or "contentBlockStart" in event or "contentBlockStop" in event:
            self.stage = "replying"
            return True
        return False

    def take(self, event: object) -> None:
        model: wire.Event = self.validate(event)
        call = self.to_call(model)
        if model.messageStart is not None:
            if self.stage != "started":
                self.piece(call, done=False, opens=True)
            self.stage = "started"
        elif model.metadata is not None:
            if self.stage != "ended" or self.ledger.calls[self.current or 0].usage != call.usage:
                self.piece(call, done=True)
            # A host that passes on nothing but `metadata` has no stages, and each of its events counts.
            self.stage = self.stage and "ended"
        elif model.usage is not None or model.stopReason is not None:
            self.whole(call)


READER = BedrockReader
