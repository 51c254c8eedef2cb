"""OpenAI's Chat Completions, and the servers that copy its shape. The payload decides, never a host or model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from shim.call import Call
from shim.providers.api import ApiReader
from shim.providers.compatible import take_extras
from shim.providers.mapping import Details, add_lifetimes, checked, from_epoch, keep_unmapped
from shim.providers.validation import Validator
from shim.reader import fields_of
from shim.usage import UNREPORTED
from shim_models import openai_chat as wire

SOURCE = "openai-chat"
_EXTRAS = Validator(SOURCE, wire.UsageExtras, at="usage.")


def _either(problems: list[str], what: str, known: int | None, other: int) -> int:
    """One count under two names. A server may leave the name that it does not use at zero."""
    if known and other and known != other:
        problems.append(f"{SOURCE}: the {what} count is given as {known} and as {other}")
    return known or other


def _add_extras(
    details: Details,
    problems: list[str],
    counts: wire.UsageExtras,
    read: int | None,
    write: int | None,
    reasoning: int | None,
) -> tuple[int | None, int | None, int | None]:
    """The compatible servers' own names. LiteLLM's `prompt_tokens` holds its Anthropic-style counts already."""
    for count in (
        counts.cached_tokens,
        counts.num_cached_tokens,
        counts.prompt_cache_hit_tokens,
        counts.cache_read_input_tokens,
    ):
        if count is not None:
            read = _either(problems, "cache read", read, count)
    if (count := counts.cache_creation_input_tokens) is not None:
        write = _either(problems, "cache write", write, count)
    if (count := counts.reasoning_tokens) is not None:
        reasoning = _either(problems, "reasoning", reasoning, count)
    if (count := counts.prompt_cache_miss_tokens) is not None:
        details["input.cache_miss"] = count
    if (count := counts.prompt_audio_seconds) is not None:
        details["input.audio_seconds"] = count
    if (count := counts.num_sources_used) is not None:
        details["tool.search_sources"] = count
    if (tools := counts.server_tool_use) is not None and (count := tools.web_search_requests) is not None:
        details["tool.web_search"] = _either(problems, "web search", details.get("tool.web_search"), count)
    return read, write, reasoning


def _add_counts(call: Call, counts: wire.Usage) -> None:
    details: Details = {}
    problems: list[str] = []
    read = write = reasoning = unknown = None
    if (of_prompt := counts.prompt_tokens_details) is not None:
        read, write, unknown = of_prompt.cached_tokens, of_prompt.cache_write_tokens, of_prompt.__pydantic_extra__
        if (count := of_prompt.text_tokens) is not None:
            details["input.text"] = count
        if (count := of_prompt.audio_tokens) is not None:
            details["input.audio"] = count
        if (count := of_prompt.image_tokens) is not None:
            details["input.image"] = count
        if (count := of_prompt.video_tokens) is not None:
            details["input.video"] = count
        if (count := of_prompt.web_search_requests) is not None:
            details["tool.web_search"] = count
        if (count := of_prompt.cache_creation_tokens) is not None:
            write = _either(problems, "cache write", write, count)
        if (split := of_prompt.cache_creation_token_details) is not None:
            add_lifetimes(details, split.ephemeral_5m_input_tokens, split.ephemeral_1h_input_tokens)
            unknown = unknown or split.__pydantic_extra__
    if (of_completion := counts.completion_tokens_details) is not None:
        reasoning, unknown = of_completion.reasoning_tokens, unknown or of_completion.__pydantic_extra__
        if (count := of_completion.text_tokens) is not None:
            details["output.text"] = count
        if (count := of_completion.audio_tokens) is not None:
            details["output.audio"] = count
        if (count := of_completion.image_tokens) is not None:
            details["output.image"] = count
        if (count := of_completion.accepted_prediction_tokens) is not None:
            details["prediction.accepted"] = count
        if (count := of_completion.rejected_prediction_tokens) is not None:
            details["prediction.rejected"] = count
    if counts.__pydantic_extra__:
        extras = take_extras(_EXTRAS, counts, call, details, problems)
        read, write, reasoning = _add_extras(details, problems, extras, read, write, reasoning)
    if unknown:
        keep_unmapped(details, problems, SOURCE, counts)

    prompt, output, total = counts.prompt_tokens, counts.completion_tokens, counts.total_tokens
    if total and prompt is not None and output is not None and (beyond := total - prompt - output) > 0:
        # xAI's reasoning is outside `completion_tokens`. Gemini's is in the total alone.
        is_unstated_reasoning = reasoning is None and beyond != (read or 0) + (write or 0)
        if beyond == reasoning or is_unstated_reasoning:
            output, reasoning = output + beyond, beyond
    call.usage = checked(SOURCE, problems, prompt, read, write, output, reasoning, details, total, "usage.total_tokens")
    if problems:
        call.problems = tuple(problems)


def _counts(event: wire.Event) -> wire.Usage | None:
    """Moonshot streams its usage inside a choice, and Groq under a key of its own."""
    for holder in (event.x_groq, *(event.choices or ())):
        if holder is not None and holder.usage is not None:
            return holder.usage
    return None


def _is_whole(body: object, call: Call) -> bool:
    """For a body that does not say what it is: a chunk has a list of choices, and each has a `delta`."""
    choices = fields_of(body).get("choices")
    if choices is None:
        return call.usage is not UNREPORTED
    return any("message" in fields_of(choice) and "delta" not in fields_of(choice) for choice in choices)


@dataclass(repr=False, eq=False)
class ChatReader(ApiReader):
    source: ClassVar[str] = SOURCE
    validator: ClassVar[Validator[wire.Event]] = Validator(SOURCE, wire.Event)

    may_trail: bool = False  # the last chunk gave a finish reason, so its usage may follow

    @staticmethod
    def to_call(event: wire.Event) -> Call:
        time = from_epoch(created) if (created := event.created) else None
        call = Call(SOURCE, event.id, event.model, UNREPORTED, time, event.service_tier)
        if (counts := event.usage or _counts(event)) is not None:
            _add_counts(call, counts)
        return call

    def passes_over(self, event: dict[str, Any]) -> bool:
        if event.get("id", "") != self.current_id or event.get("usage") is not None:
            return False
        choices = event.get("choices")
        if type(choices) is not list or len(choices) != 1 or "x_groq" in event:
            return False
        choice = choices[0]
        if type(choice) is dict:
            return choice.get("finish_reason") is None and "usage" not in choice
        return getattr(choice, "finish_reason", "") is None and "usage" not in (choice.model_extra or ())

    def take(self, event: object) -> None:
        # The SDK's `stream()` helper wraps each chunk.
        chunk = fields_of(event).get("chunk", event)
        model: wire.Event = self.validate(chunk)
        call = self.to_call(model)
        trails = self.may_trail and call.id == self.current_id
        if model.object == "chat.completion" or (model.object is None and not trails and _is_whole(chunk, call)):
            self.whole(call)
        elif call.usage is not UNREPORTED or model.choices:
            finishes = any(choice.finish_reason for choice in model.choices or ())
            trails = trails and (call.usage is not UNREPORTED or finishes)
            self.piece(call, done=finishes or trails or not model.choices, trails=trails)
            self.may_trail = finishes or (trails and bool(call.id))


READER = ChatReader
