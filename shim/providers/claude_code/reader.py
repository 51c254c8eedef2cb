"""Sorts Claude Code's events: most hold no usage, and the rest belong to the stream or to a transcript."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, ClassVar

from shim.providers.claude_code.results import Results
from shim.providers.claude_code.sessions import SOURCE
from shim.providers.validation import Validator
from shim.reader import fields_of, may_hold_counts
from shim_models import claude_code as wire

_MESSAGE = Validator(SOURCE, wire.StreamMessage)
_RECORD = Validator(SOURCE, wire.TranscriptRecord)

_ALWAYS_READ = (None, "assistant", "result", "cost-state", "conversation_reset")
_HEAD = 400  # bytes that mostly suffice to tell a line's kind
_ANY_CLUE = re.compile(
    rb'"(?:assistant|user|usage|result|cost-state|compact_boundary|init|conversation_reset|message_start|message_delta'
    rb'|new_conversation_id)"'
)
_SDK_TYPES = {
    "AssistantMessage": "assistant",
    "UserMessage": "user",
    "ResultMessage": "result",
    "StreamEvent": "stream_event",
    "ConversationResetMessage": "conversation_reset",
}
# For a message that went through `dataclasses.asdict`, and so lost its class.
_SDK_FIELDS = {
    "message_id": "assistant",
    "tool_use_result": "user",
    "model_usage": "result",
    "event": "stream_event",
    "new_conversation_id": "conversation_reset",
}


def _from_sdk(event: object) -> object:
    """A message of the Python Agent SDK as the stream-json line that it was made from."""
    fields = fields_of(event)
    if not fields or fields.get("type") is not None:
        return event
    if isinstance(fields.get("data"), dict):
        return {"type": "system", "subtype": fields.get("subtype"), **fields["data"]}
    kind = _SDK_TYPES.get(fields.get("__class__") or type(event).__name__)
    kind = kind or next((kind for name, kind in _SDK_FIELDS.items() if name in fields), None)
    if kind == "assistant":
        message = {name: fields.get(name) for name in ("model", "usage", "stop_reason")}
        return {**fields, "type": kind, "usage": None, "message": {**message, "id": fields.get("message_id")}}
    return {**fields, "type": kind or "unknown", "modelUsage": fields.get("model_usage")}


@dataclass(repr=False, eq=False)
class ClaudeCodeReader(Results):
    source: ClassVar[str] = SOURCE

    def __post_init__(self) -> None:
        self._last_usage: bytes | None = None
        self._last_id = self._last_request = b""

    def begin_file(self) -> None:
        super().begin_file()
        self._last_usage = None

    def passes_over(self, event: dict[str, Any]) -> bool:
        kind = event.get("type")
        if kind == "stream_event" or (kind is None and "event" in event):
            inner = event.get("event")
            return type(inner) is dict and inner.get("type") not in ("message_start", "message_delta")
        if kind == "user":
            self.prompted = True
            result = event.get("tool_use_result") or event.get("toolUseResult")
            if type(result) is dict and "agentId" in result:
                return False
            return result is not None or "sessionId" not in event or _holds_tool_result(event.get("message"))
        if kind == "system":
            return event.get("subtype") not in ("init", "compact_boundary")
        return kind not in _ALWAYS_READ

    def take(self, event: object) -> None:
        line = _from_sdk(event)
        if line is not event and isinstance(line, dict) and self.passes_over(line):
            return
        if isinstance(line, dict) and ("sessionId" in line or "isSidechain" in line):
            self.take_record(_RECORD.from_value(line))
        elif (message := _MESSAGE.from_value(line)).type == "result":
            self.take_result(message)
        else:
            self.take_message(message)

    def take_line(self, line: bytes) -> bool | None:
        # A quoted word cannot come from inside a JSON string, where quotes are escaped.
        if (at := line.find(b'"tool_result"', 0, _HEAD)) < 0 and line.find(b'"assistant"', 0, _HEAD) < 0:
            at = line.find(b'"tool_result"')
            if at < 0 and not _ANY_CLUE.search(line):
                return False
        if at >= 0:
            # Unless it holds a subagent's usage, or another record ran into it.
            if may_hold_counts(line) or line.find(b'"assistant"', 0, at) >= 0 or line.find(line[:12], 1, at) >= 0:
                return None
            self.prompted = True
            return False
        usage_text = _usage_text(line)
        if usage_text == self._last_usage and self._last_id in line and line.rfind(self._last_request) >= 0:
            self.prompted = False
            return False  # another content block of the same call
        record = _RECORD.from_json(line) if line.rfind(b'"sessionId"') > 0 else None
        if record is None or record.sessionId is None:
            return None
        self.take_record(record)
        if usage_text and (message := record.message) is not None and message.id:
            self._last_usage, self._last_id = usage_text, f'"{message.id}"'.encode()
            self._last_request = (record.requestRef or "").encode()
        return True


def _usage_text(line: bytes) -> bytes:
    """From the stop reason to the last brace but one: all of the usage, or nothing if the keys are in another order."""
    text = line[line.rfind(b'"stop_reason"') : line.rfind(b"}", 0, line.rfind(b"}"))]
    return text if b'"usage"' in text else b""


def _holds_tool_result(message: Any) -> bool:
    content = message.get("content") if type(message) is dict else None
    return type(content) is list and any(type(part) is dict and part.get("type") == "tool_result" for part in content)
