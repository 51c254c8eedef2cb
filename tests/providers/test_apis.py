import json

import pytest

import shim
from events import counts, fed, message
from shim import Usage
from shim.usage import UNREPORTED


def chat(prompt=100, completion=20, total=120, **more):
    return {"usage": {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": total, **more}}


def gemini(**fields):
    return {"usageMetadata": {"promptTokenCount": 100, **fields}}


BODIES = {
    "anthropic": {"usage": {"input_tokens": 100, "output_tokens": 20}},
    "openai-chat": chat(),
    "openai-responses": {"usage": {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}},
    "gemini": gemini(candidatesTokenCount=20),
    "bedrock": {"usage": {"inputTokens": 100, "outputTokens": 20, "totalTokens": 120}},
}
LITELLM = {"cache_creation_tokens": 30, "cache_creation_token_details": {"ephemeral_1h_input_tokens": 30}}
TTLS = {"cache_write_tokens": 30, "cache_write_tokens_details": {"ttl_30m_tokens": 10, "ttl_12h_tokens": 20}}
BEDROCK = {
    "inputTokens": 5,
    "outputTokens": 2,
    "cacheReadInputTokenCount": 60,
    "cacheWriteInputTokens": 30,
    "totalTokens": 97,
}


@pytest.mark.parametrize(
    ("source", "body", "expected"),
    [
        ("anthropic", {"usage": counts(5, 60, 30, 2)}, Usage(95, 60, 30, 2)),
        ("anthropic", {"usage": counts(5.0, None, None, 2)}, Usage(5, None, None, 2)),
        (
            "openai-chat",
            chat(prompt_tokens_details={"cached_tokens": 60, "cache_write_tokens": 30}),
            Usage(100, 60, 30, 20),
        ),
        (
            "openai-chat",
            chat(prompt_cache_hit_tokens=60, prompt_cache_miss_tokens=40),
            Usage(100, 60, None, 20, None, {"input.cache_miss": 40}),
        ),
        (
            "openai-chat",
            chat(num_cached_tokens=60, prompt_tokens_details={"cached_tokens": 0}),
            Usage(100, 60, None, 20),
        ),
        (
            "openai-chat",
            chat(total=127, completion_tokens_details={"reasoning_tokens": 7}),
            Usage(100, None, None, 27, 7),
        ),
        ("openai-chat", chat(completion_tokens_details={"reasoning_tokens": 7}), Usage(100, None, None, 20, 7)),
        ("openai-chat", chat(total=150), Usage(100, None, None, 50, 30)),
        (
            "openai-chat",
            chat(cache_read_input_tokens=60, prompt_tokens_details=LITELLM),
            Usage(100, 60, 30, 20, None, {"cache_write.1h": 30}),
        ),
        ("openai-chat", chat(queue_time=0, cost=0), Usage(100, None, None, 20)),
        (
            "openai-responses",
            {"usage": {"input_tokens": 100, "output_tokens": 2, "input_tokens_details": TTLS}},
            Usage(100, None, 30, 2, None, {"cache_write.30m": 10, "cache_write.12h": 20}),
        ),
        (
            "gemini",
            gemini(candidatesTokenCount=20, thoughtsTokenCount=7, totalTokenCount=127),
            Usage(100, 0, None, 27, 7),
        ),
        (
            "gemini",
            gemini(candidatesTokenCount=20, thoughtsTokenCount=7, totalTokenCount=120),
            Usage(100, 0, None, 20, 7),
        ),
        (
            "gemini",
            gemini(thoughtsTokenCount=7, toolUsePromptTokenCount=50),
            Usage(150, 0, None, 7, 7, {"input.tool": 50}),
        ),
        (
            "gemini",
            gemini(promptTokensDetails=[{"modality": "SMELL", "tokenCount": 9}, {"modality": "TEXT"}]),
            Usage(100, 0, None, 0, 0, {"input.smell": 9, "input.text": 0}),
        ),
        (
            "bedrock",
            {"usage": BEDROCK | {"cacheDetails": [{"ttl": "1h", "inputTokens": 30}]}},
            Usage(95, 60, 30, 2, None, {"cache_write.1h": 30}),
        ),
    ],
)
def test_what_each_count_includes(source, body, expected):
    for form in body, json.dumps(body), json.dumps(body).encode():
        call = shim.parse(source, form)
        assert (call.usage, call.problems) == (expected, ())
    assert fed(source, [body]).usage == expected


@pytest.mark.parametrize("source", BODIES)
@pytest.mark.parametrize("body", [{}, {"id": "a", "usage": None}, {"usage": {}}, b'{"error": {"message": "no"}}'])
def test_no_usage_is_not_zero(source, body):
    assert shim.parse(source, body).usage == UNREPORTED


@pytest.mark.parametrize("source", BODIES)
@pytest.mark.parametrize(
    ("bad", "why"),
    [(-1, "negative"), (1.5, "fractional"), (True, "a boolean"), ("12", "not a number"), (2**64, "too large")],
)
def test_a_bad_count(source, bad, why):
    [(key, usage)] = BODIES[source].items()
    field = next(iter(usage))
    body, expected = {key: usage | {field: bad}}, f"{source}: {key}.{field} is {why}"
    for form in body, json.dumps(body):
        with pytest.raises(shim.UsageError, match=expected):
            shim.parse(source, form)
    assert fed(source, [body]).problems[0].startswith(expected)


SHARE_THEIR_NAMES = {"anthropic", "openai-responses"}


@pytest.mark.parametrize(
    ("source", "other"), [(a, b) for a in BODIES for b in BODIES if a != b and {a, b} != SHARE_THEIR_NAMES]
)
def test_another_sources_shape(source, other):
    with pytest.raises(shim.UsageError, match=f"{source}: usage.* is in another source's shape"):
        shim.parse(source, json.dumps(BODIES[other]))
    assert "another source's shape" in fed(source, [BODIES[other]]).problems[0]


@pytest.mark.parametrize("body", ["{", b"\xff", "[]", None, 5, "[" * 100_000])
def test_what_is_no_response(body):
    with pytest.raises(shim.UsageError, match="anthropic: "):
        shim.parse("anthropic", body)


def test_contradictions_are_kept_and_reported():
    call = shim.parse("openai-chat", chat(total=110, cached_tokens=150))
    assert (call.usage, call.usage.uncached_input_tokens) == (Usage(100, 150, None, 20), -50)
    assert call.problems == (
        "openai-chat: usage.total_tokens is 110, but the counts add up to 120",
        "openai-chat: the cache counts add up to 150, above the input of 100",
    )


def test_a_new_kind_of_iteration_is_counted():
    passes = [
        {"type": "dreaming", "model": "other", **counts(50, output=5)},
        {"type": "message", **counts(7, output=1)},
    ]
    call = shim.parse("anthropic", message("a", counts(7, output=1, iterations=passes, service_tier="new")))
    assert (call.usage, call.context.input_tokens) == (Usage(57, 0, 0, 6), 7)
    assert [(part.kind, part.model) for part in call.passes] == [("dreaming", "other"), ("message", call.model)]


def test_a_delta_replaces_all_but_nulls_and_a_blank_input_side():
    start = {"type": "message_start", "message": message("a", counts(50, 60, 30, 1))}
    for usage, expected in [
        ({"input_tokens": None, "output_tokens": 9}, Usage(140, 60, 30, 9)),
        (counts(output=9), Usage(140, 60, 30, 9)),
        (counts(5, 0, 0, 9), Usage(5, 0, 0, 9)),
    ]:
        meter = fed(
            "anthropic", [start, {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": usage}]
        )
        assert (meter.usage, len(meter.calls)) == (expected, 1)
    assert fed("anthropic", [start, {"type": "error"}]).usage == Usage(140, 60, 30, 1, partial=["output_tokens"])


def test_responses_that_share_only_an_id_are_different_requests():
    bodies = [{"id": "same", "object": "chat.completion", **chat(100, n, 100 + n)} for n in (1, 2, 1, 2)]
    assert fed("openai-chat", bodies).usage == Usage(200, None, None, 3)


def test_chat_streams_with_no_ids():
    text, stop = ({"choices": [{"delta": {}, "finish_reason": reason}]} for reason in (None, "stop"))
    meter = fed("openai-chat", [text, text, stop, {"choices": [], **chat()}] * 2)
    assert (meter.usage, len(meter.calls)) == (Usage(200, None, None, 40), 2)


def test_a_model_can_be_given_where_the_response_names_none():
    assert shim.parse("bedrock", BODIES["bedrock"], model="m").model == "m"
    assert list(fed("bedrock", [BODIES["bedrock"]], model="m").by_model) == ["m"]


def anthropic_stream(id, prompt, output, kind="message_delta"):
    start = {"type": "message_start", "message": message(id, counts(prompt, output=1))}
    return [start, {"type": kind, "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": output}}]


def gemini_chunk(prompt, output=None, reason=None, *, text=True, **more):
    counts = {"promptTokenCount": prompt, "candidatesTokenCount": output}
    return {"usageMetadata": counts, **({"candidates": [{"finishReason": reason}]} if text else {}), **more}


REPLY = {"choices": [{"message": {"content": "Hi"}}]}
STOP = {"choices": [{"delta": {}, "finish_reason": "stop"}]}


@pytest.mark.parametrize(
    ("source", "events", "outputs", "is_partial"),
    [
        ("anthropic", anthropic_stream("a", 10, 900) + anthropic_stream("b", -1, 4), [900, 4], True),
        ("anthropic", (anthropic_stream("a", 10, 7) + anthropic_stream("a", 10, 9)) * 2, [7, 9], False),
        ("anthropic", anthropic_stream("a", 10, 7, "message_news"), [7], False),
        ("gemini", [gemini_chunk(9, text=False, responseId="a"), gemini_chunk(9, 30, responseId="a")], [30], True),
        ("gemini", [gemini_chunk(9, 30, "STOP"), gemini_chunk(9, 30, text=False)], [30], False),
        ("gemini", [gemini_chunk(1000, 5), gemini_chunk(20, 7, "STOP")], [5, 7], True),
        ("openai-chat", [STOP | chat(), {"choices": []} | chat()], [20], False),
        ("openai-chat", [REPLY | chat(), REPLY | chat()], [20, 20], False),
        ("openai-chat", [{"id": "a", "object": "chat.completion"}], [None], True),
    ],
)
def test_where_one_request_ends_and_the_next_begins(source, events, outputs, is_partial):
    meter = fed(source, events)
    assert ([call.usage.output_tokens for call in meter.calls], bool(meter.usage.partial)) == (outputs, is_partial)


def test_a_bare_usage_object_is_refused():
    with pytest.raises(shim.UsageError, match="pass the whole response"):
        shim.parse("anthropic", counts(5))
