from typing import Any

from shim.drift.spec import Event, Spec


def _counts(scale: int) -> dict[str, int]:
    counts = {"inputTokens": 1000, "cachedReadTokens": 400, "cachedWriteTokens": 80, "outputTokens": 70}
    return {name: count * scale for name, count in {**counts, "thoughtTokens": 20, "totalTokens": 1070}.items()}


def _update(version: str, update: dict[str, Any]) -> Event:
    return f"ours_acp.Update{version}", {
        "method": "session/update",
        "params": {"sessionId": "session", "update": update},
    }


_GAUGE = {"sessionUpdate": "usage_update", "used": 5000, "size": 200_000, "cost": {"amount": 0.5, "currency": "USD"}}
_CUMULATIVE = {**_counts(3), "models": [{"model": "claude", "usage": _counts(1)}]}

SPEC = Spec(
    [
        [
            ("ours_acp.Load", {"method": "session/load", "params": {"sessionId": "session"}}),
            ("ours_acp.Prompt", {"id": 1, "method": "session/prompt", "params": {"sessionId": "session"}}),
            ("ours_acp.Reply", {"id": 1, "result": {"stopReason": "end_turn", "usage": _counts(1)}}),
        ],
        [_update("V1", _GAUGE)],
        [_update("V2", _GAUGE)],
        [_update("V2", {"sessionUpdate": "state_update", "state": "idle", "usage": _counts(1)})],
        [_update("Python", {"sessionUpdate": "token_usage", "model": "claude", "usage": _counts(1)})],
        [_update("Python", {**_GAUGE, "cumulativeUsage": _CUMULATIVE})],
    ],
    {"_meta": "ACP forbids giving its keys a meaning."},
    {"totalTokens": ("inputTokens", "outputTokens")},
    zero_is_absent=("used", "size"),
)
