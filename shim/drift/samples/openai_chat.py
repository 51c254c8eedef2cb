from typing import Any

from shim.drift.spec import Event, Spec

_COUNTS = {
    **{"prompt_tokens": 1000, "completion_tokens": 200, "total_tokens": 1200},
    "prompt_tokens_details": {
        **{"cached_tokens": 400, "cache_write_tokens": 100, "cache_creation_tokens": 100, "web_search_requests": 2},
        **{"text_tokens": 500, "audio_tokens": 30, "image_tokens": 40, "video_tokens": 50},
        "cache_creation_token_details": {"ephemeral_5m_input_tokens": 30, "ephemeral_1h_input_tokens": 70},
    },
    "completion_tokens_details": {
        **{"reasoning_tokens": 60, "text_tokens": 70, "audio_tokens": 10, "image_tokens": 20},
        **{"accepted_prediction_tokens": 5, "rejected_prediction_tokens": 6},
    },
    **dict.fromkeys(("cached_tokens", "num_cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens"), 400),
    **{"prompt_cache_miss_tokens": 600, "cache_creation_input_tokens": 100, "reasoning_tokens": 60},
    **{"num_sources_used": 4, "prompt_audio_seconds": 8, "server_tool_use": {"web_search_requests": 2}},
}
# A server states its cost in one of these ways.
CHARGES = ({"cost": 0.5}, {"cost_in_usd_ticks": 5_000_000_000})
CHARGE_WAIVERS = dict.fromkeys(
    (
        *("is_byok", "upstream_inference_cost"),
        *(f"upstream_inference_{side}_cost" for side in ("prompt", "completions", "input", "output")),
    ),
    "It is about what the gateway's own provider charges. The gateway's `cost` is kept.",
)
_HEAD = {"id": "chatcmpl-1", "created": 1_800_000_000, "model": "gpt", "service_tier": "flex"}
_STOP = {"finish_reason": "stop"}


def _events(usage: dict[str, Any]) -> list[Event]:
    chunk, root = {**_HEAD, "object": "chat.completion.chunk"}, "ours_openai_compatible.ChatCompletion"
    return [
        (root, {**_HEAD, "object": "chat.completion", "choices": [_STOP], "usage": usage}),
        (f"{root}Chunk", {**chunk, "choices": [], "usage": usage}),
        (f"{root}Chunk", {**chunk, "choices": [{**_STOP, "usage": usage}]}),
        (f"{root}Chunk", {**chunk, "choices": [_STOP], "x_groq": {"usage": usage}}),
    ]


SPEC = Spec(
    [[event] for charge in CHARGES for event in _events(_COUNTS | charge)],
    {
        **CHARGE_WAIVERS,
        **dict.fromkeys(("queue_time", "prompt_time", "completion_time", "total_time"), "It is a timing, not spend."),
    },
    {"total_tokens": ("prompt_tokens", "completion_tokens")},
    [
        ("cached_tokens", "num_cached_tokens", "prompt_cache_hit_tokens", "cache_read_input_tokens"),
        ("cache_write_tokens", "cache_creation_tokens", "cache_creation_input_tokens"),
        ("reasoning_tokens",),
        ("web_search_requests",),
    ],
)
