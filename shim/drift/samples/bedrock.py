from shim.drift.spec import Spec

_TERMS = {"inputTokens": 11, "cacheReadInputTokens": 900, "cacheWriteInputTokens": 300, "outputTokens": 70}
_USAGE = {**_TERMS, "totalTokens": 1281, "cacheDetails": [{"ttl": "5m", "inputTokens": 300}]}
_REPEATED = {"cacheReadInputTokenCount": 900, "cacheWriteInputTokenCount": 300}
_METADATA = {
    "usage": _USAGE,
    "serviceTier": {"type": "flex"},
    "performanceConfig": {"latency": "optimized"},
    "trace": {"promptRouter": {"invokedModelId": "claude"}},
}
_RESPONSE = {**_METADATA, "usage": _USAGE | _REPEATED, "stopReason": "end_turn", "ResponseMetadata": {"RequestId": "1"}}

SPEC = Spec(
    [
        [("ours_bedrock.ConverseResponse", _RESPONSE)],
        [
            ("bedrock.ConverseStreamOutput", {"messageStart": {"role": "assistant"}}),
            ("bedrock.ConverseStreamOutput", {"metadata": _METADATA}),
        ],
    ],
    totals={"totalTokens": (*_TERMS, *_REPEATED)},
    spellings=[
        ("cacheReadInputTokens", "cacheReadInputTokenCount"),
        ("cacheWriteInputTokens", "cacheWriteInputTokenCount"),
    ],
)
