"""Gemini's generateContent. Its wire format leaves zeros out."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, ClassVar

from shim.call import TOOL_PROMPT, Call
from shim.providers.api import ApiReader
from shim.providers.mapping import Details, checked, keep_unmapped, moment
from shim.providers.validation import Validator, camel_case
from shim.usage import UNREPORTED, Usage
from shim_models import gemini as wire

SOURCE = "gemini"
_TIERS = {"ON_DEMAND": "standard", "ON_DEMAND_PRIORITY": "priority", "ON_DEMAND_FLEX": "flex"}


@lru_cache(maxsize=64)
def _key(side: str, modality: str | None) -> str:
    return f"{side}.{(modality or 'unspecified').lower().removeprefix('modality_')}"


def _add_modalities(details: Details, side: str, entries: list[wire.ModalityTokenCount]) -> bool:
    """True if an entry has unknown fields."""
    unknown = False
    for entry in entries:
        key = _key(side, entry.modality)
        details[key] = details.get(key, 0) + (entry.tokenCount or 0)
        if entry.__pydantic_extra__:
            unknown = True
    return unknown


def to_usage(counts: wire.GenerateContentResponseUsageMetadata, problems: list[str]) -> Usage:
    details: Details = {}
    unknown = bool(counts.__pydantic_extra__)
    if counts.promptTokensDetails:
        unknown |= _add_modalities(details, "input", counts.promptTokensDetails)
    if counts.candidatesTokensDetails:
        unknown |= _add_modalities(details, "output", counts.candidatesTokensDetails)
    if counts.cacheTokensDetails:
        unknown |= _add_modalities(details, "cache_read", counts.cacheTokensDetails)
    if counts.toolUsePromptTokensDetails:
        unknown |= _add_modalities(details, TOOL_PROMPT, counts.toolUsePromptTokensDetails)
    if (tool_prompt := counts.toolUsePromptTokenCount) is not None:
        details[TOOL_PROMPT] = tool_prompt
    if unknown:
        keep_unmapped(details, problems, SOURCE, counts)

    prompt, read, total = counts.promptTokenCount, counts.cachedContentTokenCount, counts.totalTokenCount
    output, thoughts = counts.candidatesTokenCount, counts.thoughtsTokenCount
    if prompt is not None:
        prompt, read, thoughts = prompt + (tool_prompt or 0), read or 0, thoughts or 0
        if output is None:
            output = max(0, (total or 0) - prompt - thoughts)
    # Thoughts are outside the candidates, unless the total shows otherwise.
    if output is not None and thoughts and (total != (prompt or 0) + output or thoughts > output):
        output += thoughts
    return checked(
        SOURCE, problems, prompt, read, None, output, thoughts, details, total, "usageMetadata.totalTokenCount"
    )


@dataclass(repr=False, eq=False)
class GeminiReader(ApiReader):
    source: ClassVar[str] = SOURCE
    validator: ClassVar[Validator[wire.Event]] = Validator(SOURCE, wire.Event)
    usage_key: ClassVar[str] = "usageMetadata"

    may_trail: bool = False  # the last chunk gave a finish reason, so its usage may follow

    @staticmethod
    def to_call(event: wire.Event) -> Call:
        call = Call(SOURCE, event.responseId, event.modelVersion, UNREPORTED)
        if event.createTime is not None:
            call.time = moment(event.createTime)
        if (counts := event.usageMetadata) is not None:
            problems: list[str] = []
            call.usage = to_usage(counts, problems)
            call.service_tier = counts.serviceTier
            if (traffic := counts.trafficType) is not None and call.service_tier in (None, "unspecified"):
                call.service_tier = _TIERS.get(traffic) or traffic.lower()
            if problems:
                call.problems = tuple(problems)
        return call

    @classmethod
    def validate(cls, event: object) -> Any:
        # The SDK's `model_dump()` spells the keys in snake case.
        is_dump = isinstance(event, dict) and ("usage_metadata" in event or "response_id" in event)
        return super().validate(camel_case(event) if is_dump else event)

    def passes_over(self, event: dict[str, Any]) -> bool:
        if "usageMetadata" in event or event.get("responseId", "") != self.current_id:
            return False
        candidates = event.get("candidates")
        return type(candidates) is list and len(candidates) == 1 and "finishReason" not in candidates[0]

    def take(self, event: object) -> None:
        model: wire.Event = self.validate(event)
        if model.candidates or model.usageMetadata is not None:
            finishes = any(candidate.finishReason for candidate in model.candidates or ())
            trails = self.may_trail and not model.candidates
            self.piece(self.to_call(model), done=finishes or not model.candidates, trails=trails)
            self.may_trail = finishes


READER = GeminiReader
