from shim.drift.samples.openai_chat import CHARGE_WAIVERS, CHARGES
from shim.drift.spec import Spec

_USAGE = {
    **{"input_tokens": 1000, "output_tokens": 200, "total_tokens": 1200},
    "input_tokens_details": {
        **{"cached_tokens": 400, "cache_write_tokens": 100},
        "cache_write_tokens_details": {"ttl_30m_tokens": 30, "ttl_12h_tokens": 70},
    },
    "output_tokens_details": {"reasoning_tokens": 60},
}
_TOOL_USAGE = {
    "web_search": {"num_requests": 2},
    "image_gen": {
        **{"input_tokens": 300, "cached_tokens": 100, "output_tokens": 500, "total_tokens": 800},
        "input_tokens_details": {"text_tokens": 100, "image_tokens": 200},
        "cached_tokens_details": {"cached_text_tokens": 40, "cached_image_tokens": 60},
        "output_tokens_details": {"text_tokens": 50, "image_tokens": 450},
    },
}
_RESPONSE = {
    **{"id": "resp_1", "created_at": 1_800_000_000.0, "model": "gpt", "service_tier": "flex"},
    **{"usage": _USAGE, "tool_usage": _TOOL_USAGE},
}

SPEC = Spec(
    [
        *([("ours_openai_compatible.Response", {**_RESPONSE, "usage": _USAGE | charge})] for charge in CHARGES),
        *(
            [(f"openai_responses.Response{name.title()}Event", {"type": f"response.{name}", "response": _RESPONSE})]
            for name in ("created", "completed", "incomplete", "failed")
        ),
    ],
    CHARGE_WAIVERS,
    {"total_tokens": ("input_tokens", "output_tokens")},
)
