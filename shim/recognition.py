"""Telling a source from the shape of one of its events."""

from typing import Any

_CLAUDE_TYPES = ("assistant", "stream_event", "summary", "file-history-snapshot", "queue-operation")
_CLAUDE_SDK_CLASSES = ("SystemMessage", "AssistantMessage", "UserMessage", "ResultMessage", "StreamEvent")
_CODEX_TYPES = ("thread.started", "turn.started", "turn.completed", "turn.failed", "item.started", "item.completed")
_ROLLOUT_TYPES = ("session_meta", "event_msg", "turn_context", "token_usage_record", "response_item", "compacted")


def recognise(event: Any) -> str | None:
    """None if this event does not tell; a later one may."""
    if not isinstance(event, dict):
        return None
    kind, method = event.get("type"), event.get("method")
    kind, method = kind if isinstance(kind, str) else "", method if isinstance(method, str) else ""
    result, usage = _inner(event, "result"), _inner(event, "usage")
    if kind in _CLAUDE_TYPES or event.get("__class__") in _CLAUDE_SDK_CLASSES:
        return "claude-code"
    if kind and ("sessionId" in event or (kind in ("system", "user") and "session_id" in event)):
        return "claude-code"
    if kind == "result" and ("modelUsage" in event or "input_tokens" in usage):
        return "claude-code"
    if kind in _CODEX_TYPES or (kind in _ROLLOUT_TYPES and "payload" in event):
        return "codex"
    if method.startswith(("thread/", "turn/", "item/", "rawResponse/")) or "thread" in result:
        return "codex"
    if method.startswith("session/") or "stopReason" in result:
        return "acp"
    if kind in ("message", "message_start", "message_delta") and ("message" in event or usage):
        return "anthropic"
    if kind.startswith("response.") or event.get("object") == "response" or "input_tokens_details" in usage:
        return "openai-responses"
    if "choices" in event or "prompt_tokens" in usage:
        return "openai-chat"
    if "usageMetadata" in event or "usage_metadata" in event or ("candidates" in event and "modelVersion" in event):
        return "gemini"
    if "messageStart" in event or "inputTokens" in (usage or _inner(_inner(event, "metadata"), "usage")):
        return "bedrock"
    if "input_tokens" in usage:
        return "openai-responses" if "total_tokens" in usage else "anthropic"
    return None


def _inner(event: dict[str, Any], key: str) -> dict[str, Any]:
    value = event.get(key)
    return value if isinstance(value, dict) else {}
