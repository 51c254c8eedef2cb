"""One API request, and the context that it leaves behind."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal

from shim import saving
from shim.usage import Usage

Role = Literal["main", "subagent", "compaction"]

# The passes that answer the prompt. Others, such as an advisor's, do not hold the conversation.
ANSWERING_PASSES = ("message", "fallback_message")
TOOL_PROMPT = "input.tool"


@dataclass(frozen=True, slots=True)
class Context:
    """How full the window is. It is one call's size, so it cannot be added."""

    input_tokens: int
    output_tokens: int | None = None
    window: int | None = None
    estimated: bool = False


@dataclass(frozen=True, slots=True)
class Pass:
    """One of several model runs inside a request."""

    kind: str
    model: str | None
    usage: Usage


@dataclass(slots=True)
class Call:
    """One API request. Where it has `passes`, its usage is their sum."""

    source: str | None = None
    id: str | None = None
    model: str | None = None
    usage: Usage = Usage()  # noqa: RUF009 (immutable)
    time: datetime | None = None
    service_tier: str | None = None
    speed: str | None = None
    region: str | None = None
    cost_usd: Decimal | None = None  # the provider's own figure
    passes: tuple[Pass, ...] = ()
    problems: tuple[str, ...] = ()
    role: Role = "main"
    thread: str | None = None
    turn: str | None = None

    @property
    def answer(self) -> Usage:
        """The usage of the pass that holds the conversation; for most calls, of the whole call."""
        for part in reversed(self.passes):
            if part.kind in ANSWERING_PASSES:
                return part.usage
        return self.usage

    @property
    def context(self) -> Context | None:
        """The size of the conversation at this call. An output that is only a placeholder is left out."""
        usage = self.answer
        if not usage.input_tokens or "input_tokens" in usage.partial:
            return None
        output = None if "output_tokens" in usage.partial else usage.output_tokens
        return Context(usage.input_tokens - usage.details.get(TOOL_PROMPT, 0), output)

    def to_dict(self) -> dict[str, Any]:
        return saving.dump(self)

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Call:
        return saving.load(cls, saved, "saved call")
