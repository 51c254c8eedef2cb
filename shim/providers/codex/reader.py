"""Sorts Codex's events by surface, and passes over those that hold no usage."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any, ClassVar

from shim.providers.codex.app_server import AppServer
from shim.providers.codex.counts import SOURCE
from shim.providers.codex.exec_json import Exec
from shim.providers.codex.rollouts import Rollouts
from shim.providers.validation import Validator
from shim.reader import fields_of, may_hold_counts
from shim_models import codex as wire

_MESSAGE = Validator(SOURCE, wire.AppServerMessage)
_LINE = Validator(SOURCE, wire.RolloutLine)
_EXEC = Validator(SOURCE, wire.ExecEvent)

_METHODS = {
    *("thread/tokenUsage/updated", "rawResponse/completed", "thread/started", "thread/settings/updated"),
    *("turn/started", "turn/completed", "item/started", "item/completed", "model/rerouted"),
}
_ITEMS = ("contextCompaction", "exitedReviewMode", "collabAgentToolCall", "subAgentActivity", "collab_tool_call")
_EXEC_TYPES = ("thread.started", "turn.started", "turn.completed", "turn.failed")
_ROLLOUT_TYPES = (
    *("token_count", "token_usage_record", "session_meta", "turn_context", "compacted"),
    *("task_started", "task_complete", "turn_aborted", "thread_settings_applied"),
)
# The rollout lines that hold most of the bytes.
_BULK = ("response_item", "item_completed", "exec_command_end", "agent_message", "agent_reasoning", "user_message")
_FIRST_TYPE = re.compile(f'"(?:({"|".join(_ROLLOUT_TYPES)})|{"|".join(_BULK)})"'.encode())


def _type_of(value: Any) -> Any:
    return value.get("type") if type(value) is dict else None


@dataclass(repr=False, eq=False)
class CodexReader(AppServer, Rollouts, Exec):
    source: ClassVar[str] = SOURCE

    def passes_over(self, event: dict[str, Any]) -> bool:
        method = event.get("method")
        if type(method) is str:
            if method not in _METHODS or event.get("id") is not None:  # with an id, it is a request
                return True
            params = event.get("params")
            return method[:5] == "item/" and type(params) is dict and _type_of(params.get("item")) not in _ITEMS
        kind = event.get("type")
        if kind == "event_msg":
            return _type_of(event.get("payload")) not in _ROLLOUT_TYPES
        if kind == "item.completed":
            return _type_of(event.get("item")) not in _ITEMS
        if kind is None:
            result = event.get("result")
            return "tokenUsage" not in event and not (type(result) is dict and "thread" in result)
        return kind not in _ROLLOUT_TYPES and kind not in _EXEC_TYPES

    def take(self, event: object) -> None:
        fields = fields_of(event)
        if "type" not in fields:
            is_bare = "tokenUsage" in fields
            self.take_message(
                _MESSAGE.from_value({"method": "thread/tokenUsage/updated", "params": event} if is_bare else event)
            )
        elif "payload" in fields:
            self.take_rollout(_LINE.from_value(event))
        else:
            self.take_exec(_EXEC.from_value(event))

    def take_line(self, line: bytes) -> bool | None:
        found = _FIRST_TYPE.search(line)
        if found is None:
            return None
        if found[1] is None:
            return None if may_hold_counts(line) or b'"payload"' not in line else False
        model = _LINE.from_json(line)
        if model is None or model.payload is None:
            return None
        self.take_rollout(model)
        return True
