from decimal import Decimal

import openai
import pytest

import shim
from shim import Context, Usage

REQUEST = {"model": "gpt-5.5", "messages": [{"role": "user", "content": "Hi"}]}
WITH_USAGE = {"stream_options": {"include_usage": True}}
PLAIN = {"prompt_tokens": 1200, "completion_tokens": 80, "total_tokens": 1280}
COUNTS = PLAIN | {
    "prompt_tokens_details": {"cached_tokens": 1024, "audio_tokens": 16},
    "completion_tokens_details": {
        "reasoning_tokens": 48,
        "audio_tokens": 4,
        "accepted_prediction_tokens": 6,
        "rejected_prediction_tokens": 2,
    },
}
DETAILS = {"input.audio": 16, "output.audio": 4, "prediction.accepted": 6, "prediction.rejected": 2}
EXPECTED = Usage(1200, 1024, None, 80, 48, DETAILS)


def completion(usage, id="chatcmpl-1"):
    choice = {"index": 0, "message": {"role": "assistant", "content": "Hello"}, "finish_reason": "stop"}
    return chunk(id, choice, usage=usage) | {"object": "chat.completion"}


def chunk(id, *choices, **fields):
    envelope = {"id": id, "object": "chat.completion.chunk", "created": 1_790_000_000, "model": "gpt-5.5"}
    return {**envelope, "choices": choices, **fields}


def chunks(usage=None, id="chatcmpl-1", in_last_choice=None, beside_last_choice=None):
    return [
        chunk(id, {"index": 0, "delta": {"role": "assistant", "content": ""}, "finish_reason": None}),
        chunk(id, {"index": 0, "delta": {"content": "Hello"}, "finish_reason": None}),
        chunk(id, {"index": 0, "delta": {}, "finish_reason": "stop"} | (in_last_choice or {}))
        | (beside_last_choice or {}),
        *([chunk(id, usage=usage)] if usage else []),
        "[DONE]",
    ]


@pytest.fixture
def completions(server):
    with openai.OpenAI(base_url=server.url, api_key="test", max_retries=0) as client:
        yield client.chat.completions


@pytest.fixture
def meter():
    return shim.Meter("openai-chat")


def test_whole_completion(server, completions, form):
    server.reply(completion(COUNTS))
    call = shim.parse("openai-chat", form(completions.create(**REQUEST)))
    assert call.usage == EXPECTED
    assert (call.id, call.model, call.problems) == ("chatcmpl-1", "gpt-5.5", ())


def test_raw_stream(server, completions, meter, feed):
    server.reply_sse(chunks(COUNTS))
    feed(meter, completions.create(**REQUEST, **WITH_USAGE, stream=True))
    assert meter.usage == EXPECTED
    assert meter.context == Context(1200, 80)
    assert meter.problems == []


def test_stream_helper_and_its_final_completion_count_once(server, completions, meter, feed):
    server.reply_sse(chunks(COUNTS))
    with completions.stream(**REQUEST, **WITH_USAGE) as stream:
        feed(meter, stream)
        assert meter.usage == EXPECTED
        feed(meter, [stream.get_final_completion()])
    assert meter.usage == EXPECTED
    assert len(meter.calls) == 1
    assert meter.problems == []


def test_stream_without_usage_is_unreported(server, completions, meter, feed):
    server.reply_sse(chunks())
    feed(meter, completions.create(**REQUEST, stream=True))
    assert meter.usage == Usage(partial={"input_tokens", "output_tokens"})
    assert meter.context is None
    assert len(meter.calls) == 1
    assert meter.problems == []


def test_requests_in_a_row(server, completions, meter, feed):
    server.reply_sse(chunks(PLAIN, "chatcmpl-1"))
    server.reply(completion(PLAIN, "chatcmpl-2"))
    server.reply_sse(chunks({"prompt_tokens": 1300, "completion_tokens": 5, "total_tokens": 1305}, "chatcmpl-3"))
    feed(meter, completions.create(**REQUEST, **WITH_USAGE, stream=True))
    feed(meter, [completions.create(**REQUEST)])
    feed(meter, completions.create(**REQUEST, **WITH_USAGE, stream=True))
    assert meter.usage == Usage(input_tokens=3700, output_tokens=165)
    assert [call.id for call in meter.calls] == ["chatcmpl-1", "chatcmpl-2", "chatcmpl-3"]
    assert meter.context == Context(1300, 5)
    assert meter.problems == []


def test_unknown_counts_are_kept(server, completions, form):
    server.reply(completion(PLAIN | {"hologram_tokens": 9, "prompt_tokens_details": {"scent_tokens": 3}}))
    call = shim.parse("openai-chat", form(completions.create(**REQUEST)))
    details = {"unmapped.hologram_tokens": 9, "unmapped.prompt_tokens_details.scent_tokens": 3}
    assert call.usage == Usage(input_tokens=1200, output_tokens=80, details=details)
    assert len(call.problems) == 2


# Compatible servers. The client's types lack these fields, and keep them only as extras.
EXTRAS = {
    "openrouter": (
        {"cost": 0.00412, "is_byok": False, "prompt_tokens_details": {"cached_tokens": 900, "cache_write_tokens": 250}},
        Usage(1200, 900, 250, 80),
        Decimal("0.00412"),
    ),
    "deepseek": (
        {"prompt_cache_hit_tokens": 1152, "prompt_cache_miss_tokens": 48},
        Usage(1200, 1152, None, 80, details={"input.cache_miss": 48}),
        None,
    ),
    "mistral": ({"num_cached_tokens": 640}, Usage(1200, 640, None, 80), None),
    "xai": (
        {"total_tokens": 1310, "completion_tokens_details": {"reasoning_tokens": 30}, "cost_in_usd_ticks": 25_000_000},
        Usage(1200, None, None, 110, 30),
        Decimal("0.0025"),
    ),
}


@pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])
@pytest.mark.parametrize(("extras", "usage", "cost"), EXTRAS.values(), ids=EXTRAS)
def test_extra_fields_in_usage(server, completions, meter, feed, streamed, extras, usage, cost):
    if streamed:
        server.reply_sse(chunks(PLAIN | extras))
        feed(meter, completions.create(**REQUEST, **WITH_USAGE, stream=True))
    else:
        server.reply(completion(PLAIN | extras))
        feed(meter, [completions.create(**REQUEST)])
    assert [(call.usage, call.cost_usd) for call in meter.calls] == [(usage, cost)]
    assert meter.problems == []


GROQ_TIMINGS = {"queue_time": 0.02, "prompt_time": 0.004, "completion_time": 0.11, "total_time": 0.114}
ELSEWHERE = {
    "moonshot": (chunks(in_last_choice={"usage": PLAIN | {"cached_tokens": 512}}), Usage(1200, 512, None, 80)),
    "groq": (
        chunks(beside_last_choice={"x_groq": {"id": "req_1", "usage": PLAIN | GROQ_TIMINGS}}),
        Usage(1200, None, None, 80),
    ),
}


@pytest.mark.parametrize(("sent", "usage"), ELSEWHERE.values(), ids=ELSEWHERE)
def test_usage_in_another_place(server, completions, meter, feed, sent, usage):
    server.reply_sse(sent)
    feed(meter, completions.create(**REQUEST, stream=True))
    assert [call.usage for call in meter.calls] == [usage]
    assert meter.problems == []


@pytest.mark.parametrize(("sent", "usage"), ELSEWHERE.values(), ids=ELSEWHERE)
def test_usage_in_another_place_through_the_stream_helper(server, completions, meter, sent, usage):
    server.reply_sse(sent)
    with completions.stream(**REQUEST) as stream:
        for event in stream:
            meter.feed(event)
        meter.feed(stream.get_final_completion())
    assert [call.usage for call in meter.calls] == [usage]
    assert meter.problems == []
