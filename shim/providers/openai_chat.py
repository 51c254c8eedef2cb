"""OpenAI's Chat Completions, and the servers that copy its shape. The payload decides, never a host or model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, ClassVar

from shim.call import Call
from shim.providers.api import ApiReader
from shim.providers.charges import stated_cost
from shim.providers.mapping import Details, checked, from_epoch, keep_unmapped
from shim.providers.validation import Validator
from shim.reader import fields_of
from shim.usage import UNREPORTED, Usage
from shim_models import openai_chat as wire

SOURCE = "openai-chat"


def _one_of(problems: list[str], what: str, *spellings: int | None) -> int | None:
    """One count under several names. A server may leave the names that it does not use at zero."""
    stated = {count for count in spellings if count is not None}
    if len(stated - {0}) > 1:
        problems.append(f"{SOURCE}: the {what} count is given as {' and as '.join(map(str, sorted(stated - {0})))}")
    return max(stated, default=None)


def _add_prompt_details(details: Details, prompt: wire.PromptTokensDetails) -> None:
    if (count := prompt.text_tokens) is not None:
        details["input.text"] = count
    if (count := prompt.audio_tokens) is not None:
        details["input.audio"] = count
    if (count := prompt.image_tokens) is not None:
        details["input.image"] = count
    if (count := prompt.video_tokens) is not None:
        details["input.video"] = count
    if (count := prompt.web_search_requests) is not None:
        details["tool.web_search"] = count
    if (split := prompt.cache_creation_token_details) is not None:
        if (count := split.ephemeral_5m_input_tokens) is not None:
            details["cache_write.5m"] = count
        if (count := split.ephemeral_1h_input_tokens) is not None:
            details["cache_write.1h"] = count


def _add_completion_details(details: Details, completion: wire.CompletionTokensDetails) -> None:
    if (count := completion.text_tokens) is not None:
        details["output.text"] = count
    if (count := completion.audio_tokens) is not None:
        details["output.audio"] = count
    if (count := completion.image_tokens) is not None:
        details["output.image"] = count
    if (count := completion.accepted_prediction_tokens) is not None:
        details["prediction.accepted"] = count
    if (count := completion.rejected_prediction_tokens) is not None:
        details["prediction.rejected"] = count


def to_usage(counts: wire.Usage, problems: list[str]) -> Usage:
    details: Details = {}
    read = write = reasoning = None
    unknown: object = counts.__pydantic_extra__ or (counts.cost_details and counts.cost_details.__pydantic_extra__)
    if (of_prompt := counts.prompt_tokens_details) is not None:
        _add_prompt_details(details, of_prompt)
        read, write = of_prompt.cached_tokens, of_prompt.cache_write_tokens
        if of_prompt.cache_creation_tokens is not None:
            write = _one_of(problems, "cache write", write, of_prompt.cache_creation_tokens)
        unknown = unknown or of_prompt.__pydantic_extra__ or of_prompt.cache_creation_token_details
    if (of_completion := counts.completion_tokens_details) is not None:
        _add_completion_details(details, of_completion)
        reasoning = of_completion.reasoning_tokens
        unknown = unknown or of_completion.__pydantic_extra__

    # The compatible servers' own names. LiteLLM's `prompt_tokens` holds its Anthropic-style counts already.
    reads = (
        counts.cached_tokens,
        counts.num_cached_tokens,
        counts.prompt_cache_hit_tokens,
        counts.cache_read_input_tokens,
    )
    if reads != (None, None, None, None):
        read = _one_of(problems, "cache read", read, *reads)
    if counts.cache_creation_input_tokens is not None:
        write = _one_of(problems, "cache write", write, counts.cache_creation_input_tokens)
    if counts.reasoning_tokens is not None:
        reasoning = _one_of(problems, "reasoning", reasoning, counts.reasoning_tokens)
    if (count := counts.prompt_cache_miss_tokens) is not None:
        details["input.cache_miss"] = count
    if (count := counts.prompt_audio_seconds) is not None:
        details["input.audio_seconds"] = count
    if (count := counts.num_sources_used) is not None:
        details["tool.search_sources"] = count
    if (tools := counts.server_tool_use) is not None:
        searches = _one_of(problems, "web search", details.get("tool.web_search"), tools.web_search_requests)
        details.update({} if searches is None else {"tool.web_search": searches})
    if unknown or tools is not None:
        keep_unmapped(details, problems, SOURCE, counts)

    prompt, output, total = counts.prompt_tokens, counts.completion_tokens, counts.total_tokens
    if total and prompt is not None and output is not None and (beyond := total - prompt - output) > 0:
        # xAI's reasoning is outside `completion_tokens`. Gemini's is in the total alone.
        is_unstated_reasoning = reasoning is None and beyond != (read or 0) + (write or 0)
        if beyond == reasoning or is_unstated_reasoning:
            output, reasoning = output + beyond, beyond
    return checked(SOURCE, problems, prompt, read, write, output, reasoning, details, total, "usage.total_tokens")


def _counts(event: wire.Event) -> wire.Usage | None:
    """Moonshot streams its usage inside a choice, and Groq under a key of its own."""
    for holder in (event.x_groq, *(event.choices or ())):
        if holder is not None and holder.usage is not None:
            return holder.usage
    return None


@dataclass(repr=False, eq=False)
class ChatReader(ApiReader):
    source: ClassVar[str] = SOURCE
    validator: ClassVar[Validator[wire.Event]] = Validator(SOURCE, wire.Event)

    finished: int | None = None  # the last call whose stream gave a finish reason

    @staticmethod
    def to_call(event: wire.Event) -> Call:
        call = Call(SOURCE, event.id, event.model, UNREPORTED, from_epoch(event.created), event.service_tier)
        if (counts := event.usage or _counts(event)) is not None:
            problems: list[str] = []
            call.usage = to_usage(counts, problems)
            if problems:
                call.problems = tuple(problems)
            if counts.cost is not None or counts.cost_in_usd_ticks is not None:
                call.cost_usd = stated_cost(counts)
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
        model: wire.Event = self.validate(fields_of(event).get("chunk", event))
        call = self.to_call(model)
        if call.usage is UNREPORTED and not model.choices:
            return
        finishes = any(choice.finish_reason for choice in model.choices or ())
        if model.object == "chat.completion" or (model.object is None and not call.id and not model.choices):
            if model.object is None and self.finished is not None and self.finished == self.current:
                self.piece(call, done=True)  # the closing chunk of a stream that has no ids
                self.finished = None
            else:
                self.whole(call)
            return
        had_finished = self.finished is not None and self.finished == self.current and call.id == self.current_id
        self.piece(call, done=finishes or had_finished or not model.choices)
        if finishes:
            self.finished = self.current


READER = ChatReader
