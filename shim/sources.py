"""The sources by name. Each one's models are loaded on first use."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from shim.errors import UsageError

if TYPE_CHECKING:
    from shim.call import Call
    from shim.reader import Reader

SOURCES = ("claude-code", "codex", "anthropic", "openai-chat", "openai-responses", "gemini", "bedrock", "acp")


@cache
def reader_type(source: str) -> type[Reader]:
    if source not in SOURCES:
        raise UsageError(f"unknown source {source!r}; choose from {', '.join(SOURCES)}")
    reader: type[Reader] = import_module(f"shim.providers.{source.replace('-', '_')}").READER
    return reader


@cache
def _parser(source: str) -> Callable[[object], Call]:
    return reader_type(source).parse


def parse(source: str, response: object, *, model: str | None = None) -> Call:
    """Read one whole response: a dict, JSON bytes or text, or the vendor SDK's own object.

    `model` is used where the response names none, as on Bedrock. Raises `UsageError` on a bad count.
    """
    call = _parser(source)(response)
    if model is not None and call.model is None:
        call.model = model
    return call
