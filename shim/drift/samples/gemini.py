from shim.drift.spec import Spec

_TERMS = {
    "promptTokenCount": 1000,
    "toolUsePromptTokenCount": 300,
    "candidatesTokenCount": 200,
    "thoughtsTokenCount": 60,
}
_SPLITS = ("promptTokensDetails", "cacheTokensDetails", "candidatesTokensDetails", "toolUsePromptTokensDetails")
_COUNTS = {
    **_TERMS,
    **{"cachedContentTokenCount": 400, "totalTokenCount": 1560},
    **{split: [{"modality": "AUDIO", "tokenCount": 50}] for split in _SPLITS},
}
_HEAD = {"responseId": "1", "modelVersion": "gemini", "createTime": "2027-01-01T00:00:00Z"}

SPEC = Spec(
    [
        [
            (
                "gemini.GenerateContentResponse",
                {**_HEAD, "candidates": [{"finishReason": "STOP"}], "usageMetadata": _COUNTS | tier},
            )
        ]
        for tier in ({"serviceTier": "flex"}, {"trafficType": "ON_DEMAND"})
    ],
    totals={"totalTokenCount": tuple(_TERMS)},
    zero_is_absent=("cachedContentTokenCount", "candidatesTokenCount", "thoughtsTokenCount", "tokenCount"),
)
