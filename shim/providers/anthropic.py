"""Anthropic's Messages API. Its `input_tokens` is only the uncached part of the prompt."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

from shim.call import ANSWERING_PASSES, Call, Pass
from shim.providers.api import ApiReader
from shim.providers.mapping import Details, add_lifetimes, checked, keep_unmapped, unfinished
from shim.providers.sightings import is_final
from shim.providers.validation import Validator
from shim.usage import NOTHING, UNREPORTED, Usage
from shim_models import anthropic as wire

if TYPE_CHECKING:
    from shim.accounts.ledger import Ledger

SOURCE = "anthropic"
_STREAM_EVENTS = ("message_start", "message_delta")


def to_usage(source: str, counts: wire.Usage, problems: list[str]) -> Usage:
    """The top-level counts, without regard to `iterations`."""
    details: Details = {}
    thinking, unknown = None, counts.__pydantic_extra__
    if (split := counts.cache_creation) is not None:
        add_lifetimes(details, split.ephemeral_5m_input_tokens, split.ephemeral_1h_input_tokens)
        unknown = unknown or split.__pydantic_extra__
    if (tools := counts.server_tool_use) is not None:
        if (count := tools.web_search_requests) is not None:
            details["tool.web_search"] = count
        if (count := tools.web_fetch_requests) is not None:
            details["tool.web_fetch"] = count
        unknown = unknown or tools.__pydantic_extra__
    if (output := counts.output_tokens_details) is not None:
        thinking = output.thinking_tokens
        unknown = unknown or output.__pydantic_extra__
    if unknown or counts.fallback_credit is not None or (counts.iterations and _have_unknown(counts.iterations)):
        keep_unmapped(details, problems, source, counts)
    prompt, read, write = (counts.input_tokens, counts.cache_read_input_tokens, counts.cache_creation_input_tokens)
    if prompt is not None:
        prompt += (read or 0) + (write or 0)
    return checked(source, problems, prompt, read, write, counts.output_tokens, thinking, details)


def _have_unknown(iterations: list[wire.Iteration]) -> bool:
    for each in iterations:
        if each.__pydantic_extra__ or (each.cache_creation is not None and each.cache_creation.__pydantic_extra__):
            return True
    return False


def to_pass(source: str, iteration: wire.Iteration, model: str | None) -> Pass:
    details: Details = {}
    if (split := iteration.cache_creation) is not None:
        add_lifetimes(details, split.ephemeral_5m_input_tokens, split.ephemeral_1h_input_tokens)
    prompt, read, write = (
        iteration.input_tokens,
        iteration.cache_read_input_tokens,
        iteration.cache_creation_input_tokens,
    )
    if prompt is not None:
        prompt += (read or 0) + (write or 0)
    usage = checked(source, [], prompt, read, write, iteration.output_tokens, None, details)
    return Pass(iteration.type or "message", iteration.model or model, usage)


def _restates(iteration: wire.Iteration, counts: wire.Usage) -> bool:
    return (
        iteration.type == "message"
        and iteration.input_tokens == counts.input_tokens
        and iteration.output_tokens == counts.output_tokens
        and iteration.cache_read_input_tokens == counts.cache_read_input_tokens
        and iteration.cache_creation_input_tokens == counts.cache_creation_input_tokens
        and (counts.cache_creation is not None or iteration.cache_creation is None)
    )


def set_passes(call: Call, passes: list[Pass], top: Usage) -> None:
    """Make the call the sum of its passes. What only the top level reports goes to the last answering pass."""
    from shim.accounts.totals import completed, excess

    placed = sum((part.usage for part in passes), NOTHING)
    unplaced = excess(top, placed)
    details = {key: count for key, count in unplaced.details.items() if count or key not in placed.details}
    if unplaced.input_tokens or unplaced.output_tokens:
        call.problems += (f"{call.source}: the top-level counts exceed the sum of usage.iterations",)
    answering = [index for index, part in enumerate(passes) if part.kind in ANSWERING_PASSES] or [len(passes) - 1]
    for index in answering:
        rest = Usage(reasoning_tokens=top.reasoning_tokens and 0)
        if index == answering[-1]:
            rest = Usage.of((*(n or None for n in unplaced.counts[:-1]), top.reasoning_tokens), details)
        passes[index] = replace(passes[index], usage=completed(passes[index].usage, rest))
    call.usage = sum((part.usage for part in passes), NOTHING)
    if len(passes) > 1 or passes[0].kind != "message":
        call.passes = tuple(passes)


def usage_to_call(source: str, id: str | None, model: str | None, counts: wire.Usage | None) -> Call:
    if counts is None:
        return Call(source, id, model, UNREPORTED)
    problems: list[str] = []
    usage = to_usage(source, counts, problems)
    call = Call(source, id, model, usage, None, counts.service_tier, counts.speed, counts.inference_geo or None)
    if problems:
        call.problems = tuple(problems)
    if (iterations := counts.iterations) and not (len(iterations) == 1 and _restates(iterations[0], counts)):
        set_passes(call, [to_pass(source, iteration, model) for iteration in iterations], usage)
    return call


def with_delta(started: Call, delta: wire.Usage) -> Call:
    """A `message_delta` is cumulative. What it leaves null keeps its value, and so does an all-zero input side."""
    update, old = usage_to_call(str(started.source), started.id, started.model, delta), started.usage
    call = replace(started, problems=tuple(dict.fromkeys(started.problems + update.problems)))
    call.service_tier, call.speed = update.service_tier or call.service_tier, update.speed or call.speed
    if update.passes:
        call.passes, call.usage = update.passes, update.usage
        return call
    if started.passes:  # the top level leaves some passes out, so it cannot replace their sum
        return call
    new = update.usage
    sides = (new.uncached_input_tokens, new.cache_read_tokens, new.cache_write_tokens)
    earlier = (old.uncached_input_tokens, old.cache_read_tokens, old.cache_write_tokens)
    is_blank = not any(sides) and old.input_tokens is not None
    prompt, read, write = (was if now is None or is_blank else now for now, was in zip(sides, earlier, strict=True))
    if prompt is not None:
        prompt += (read or 0) + (write or 0)
    output = old.output_tokens if new.output_tokens is None else new.output_tokens
    thinking = old.reasoning_tokens if new.reasoning_tokens is None else new.reasoning_tokens
    details = {
        **old.details,
        **{key: n for key, n in new.details.items() if not is_blank or n or key not in old.details},
    }
    problems = list(call.problems)
    call.usage = checked(str(call.source), problems, prompt, read, write, output, thinking, details)
    call.problems = tuple(dict.fromkeys(problems))
    return call


def still_open(call: Call) -> Call:
    """A copy whose output is marked as a lower bound."""
    passes = tuple(replace(part, usage=unfinished(part.usage)) for part in call.passes)
    return replace(call, usage=unfinished(call.usage), passes=passes)


def ends_reply(event: wire.Event) -> bool:
    """On an interrupt, Claude Code makes up a delta that has no stop reason."""
    has_output = event.usage is not None and (event.usage.output_tokens is not None or bool(event.usage.iterations))
    delta = event.delta
    return has_output and (delta is None or delta.stop_reason is not None or not delta.model_fields_set)


def is_orphan(started: Call, delta: wire.Usage, ledger: Ledger) -> bool:
    """Whether a delta's own `message_start` was lost to damage, so that it must not overwrite the call before."""
    return ledger.damaged and is_final(started) and delta.output_tokens != started.answer.output_tokens


@dataclass(repr=False, eq=False)
class AnthropicReader(ApiReader):
    source: ClassVar[str] = SOURCE
    validator: ClassVar[Validator[wire.Event]] = Validator(SOURCE, wire.Event)

    started: Call | None = None  # the stream's call, with all its deltas so far

    @staticmethod
    def to_call(event: wire.Event) -> Call:
        message = event.message or event
        return usage_to_call(SOURCE, message.id, message.model, message.usage)

    def passes_over(self, event: dict[str, Any]) -> bool:
        kind = event.get("type")
        return kind != "message" and kind is not None and kind not in _STREAM_EVENTS and "usage" not in event

    def take(self, event: object) -> None:
        model: wire.Event = self.validate(event)
        is_streaming = self.started is not None and not is_final(self.started)
        if model.type == "message_start":
            self.started = still_open(self.to_call(model))
            self.piece(replace(self.started), done=False, opens=True)
        elif model.type == "message_delta" or (is_streaming and model.type not in (None, "message")):
            if model.usage is not None:
                if self.started is None or is_orphan(self.started, model.usage, self.ledger):
                    self.started = Call(SOURCE, usage=UNREPORTED)
                call, done = with_delta(self.started, model.usage), ends_reply(model)
                self.started = call if done else still_open(call)
                self.piece(replace(self.started), done=done, trails=not is_streaming and bool(call.usage.input_tokens))
        elif model.usage is not None or model.id is not None:
            self.whole(self.to_call(model))


READER = AnthropicReader
