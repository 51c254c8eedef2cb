"""OpenAI's Responses API. Its counts are inclusive already."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from shim.call import Call
from shim.providers.api import ApiReader
from shim.providers.compatible import take_extras
from shim.providers.mapping import Details, checked, from_epoch, keep_unmapped
from shim.providers.validation import Validator
from shim.usage import UNREPORTED, Usage
from shim_models import openai_responses as wire

SOURCE = "openai-responses"
_EXTRAS = Validator(SOURCE, wire.UsageExtras, at="usage.")
_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed")


def to_usage(counts: wire.Usage, details: Details, problems: list[str]) -> Usage:
    read = write = reasoning = unknown = None
    if (of_input := counts.input_tokens_details) is not None:
        read, write = of_input.cached_tokens, of_input.cache_write_tokens
        if (split := of_input.cache_write_tokens_details) is not None:
            if split.ttl_30m_tokens is not None:
                details["cache_write.30m"] = split.ttl_30m_tokens
            if split.ttl_12h_tokens is not None:
                details["cache_write.12h"] = split.ttl_12h_tokens
            unknown = unknown or split.__pydantic_extra__
        unknown = unknown or of_input.__pydantic_extra__
    if (of_output := counts.output_tokens_details) is not None:
        reasoning = of_output.reasoning_tokens
        unknown = unknown or of_output.__pydantic_extra__
    if unknown:
        keep_unmapped(details, problems, SOURCE, counts)
    prompt, output, total = counts.input_tokens, counts.output_tokens, counts.total_tokens
    return checked(SOURCE, problems, prompt, read, write, output, reasoning, details, total, "usage.total_tokens")


def _tool_details(tools: wire.ToolUsage, problems: list[str]) -> Details:
    """The image tool runs a model of its own, whose tokens are outside the response's counts."""
    counts: dict[str, object] = {"tool.web_search": tools.web_search and tools.web_search.num_requests}
    if (image := tools.image_gen) is not None:
        prompt, cache, output = (image.input_tokens_details, image.cached_tokens_details, image.output_tokens_details)
        counts |= {
            "tool.image_gen.input": image.input_tokens,
            "tool.image_gen.input.text": prompt and prompt.text_tokens,
            "tool.image_gen.input.image": prompt and prompt.image_tokens,
            "tool.image_gen.cache_read": image.cached_tokens,
            "tool.image_gen.cache_read.text": cache and cache.cached_text_tokens,
            "tool.image_gen.cache_read.image": cache and cache.cached_image_tokens,
            "tool.image_gen.output": image.output_tokens,
            "tool.image_gen.output.text": output and output.text_tokens,
            "tool.image_gen.output.image": output and output.image_tokens,
        }
        if image.total_tokens not in (None, (image.input_tokens or 0) + (image.output_tokens or 0)):
            problems.append(f"{SOURCE}: tool_usage.image_gen.total_tokens is not the sum of its input and output")
    details = {key: count for key, count in counts.items() if isinstance(count, int)}
    keep_unmapped(details, problems, SOURCE, tools)
    return details


@dataclass(repr=False, eq=False)
class ResponsesReader(ApiReader):
    source: ClassVar[str] = SOURCE
    validator: ClassVar[Validator[wire.Event]] = Validator(SOURCE, wire.Event)

    @staticmethod
    def to_call(event: wire.Event) -> Call:
        body = event.response or event
        time = from_epoch(created) if (created := body.created_at) else None
        call = Call(SOURCE, body.id, body.model, UNREPORTED, time, body.service_tier)
        problems: list[str] = []
        details = {} if (tools := body.tool_usage) is None else _tool_details(tools, problems)
        if (counts := body.usage) is not None:
            if counts.__pydantic_extra__:
                take_extras(_EXTRAS, counts, call, details, problems)
            call.usage = to_usage(counts, details, problems)
        elif any(details.values()):
            call.usage = Usage(details=details, partial=UNREPORTED.partial)
        if problems:
            call.problems = tuple(problems)
        return call

    def passes_over(self, event: dict[str, Any]) -> bool:
        return "type" in event and "response" not in event and "usage" not in event

    def take(self, event: object) -> None:
        model: wire.Event = self.validate(event)
        if model.response is not None:
            call = self.to_call(model)
            done = model.type in _LAST_EVENTS or bool(call.usage.output_tokens and model.type is None)
            self.piece(call, done=done, opens=model.type == "response.created")
        elif model.usage is not None or model.id is not None:
            self.whole(self.to_call(model))


READER = ResponsesReader
