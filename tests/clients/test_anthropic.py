import asyncio

import anthropic
import pytest

import shim
from shim import Context, Usage

MODEL = "claude-sonnet-4-6"
REQUEST = {"model": MODEL, "max_tokens": 1000, "messages": [{"role": "user", "content": "Hi"}]}
PROMPT_COUNTS = {
    "input_tokens": 12,
    "cache_read_input_tokens": 4000,
    "cache_creation_input_tokens": 300,
    "cache_creation": {"ephemeral_5m_input_tokens": 100, "ephemeral_1h_input_tokens": 200},
    "service_tier": "standard",
}
REPLY_COUNTS = {
    "output_tokens": 90,
    "output_tokens_details": {"thinking_tokens": 35},
    "server_tool_use": {"web_search_requests": 2, "web_fetch_requests": 1},
}
DETAILS = {"cache_write.5m": 100, "cache_write.1h": 200, "tool.web_search": 2, "tool.web_fetch": 1}
EXPECTED = Usage(4312, 4000, 300, 90, 35, DETAILS)


def message(usage, id="msg_1"):
    return {
        "id": id,
        "type": "message",
        "role": "assistant",
        "model": MODEL,
        "content": [{"type": "text", "text": "Hello"}],
        "stop_reason": "end_turn",
        "usage": usage,
    }


def events(start=PROMPT_COUNTS, end=REPLY_COUNTS, id="msg_1"):
    opening = message({**start, "output_tokens": 1}, id) | {"content": [], "stop_reason": None}
    return [
        {"type": "message_start", "message": opening},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
        {"type": "ping"},
        {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Hello"}},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn", "stop_sequence": None}, "usage": end},
        {"type": "message_stop"},
    ]


@pytest.fixture
def client(server):
    with anthropic.Anthropic(base_url=server.url, api_key="test", max_retries=0) as client:
        yield client


@pytest.fixture(params=["stable", "beta"])
def messages(request, client):
    return client.beta.messages if request.param == "beta" else client.messages


@pytest.fixture
def meter():
    return shim.Meter("anthropic")


def test_whole_message(server, messages, form):
    server.reply(message(PROMPT_COUNTS | REPLY_COUNTS))
    call = shim.parse("anthropic", form(messages.create(**REQUEST)))
    assert call.usage == EXPECTED
    assert (call.id, call.model, call.service_tier, call.problems) == ("msg_1", MODEL, "standard", ())


def test_raw_stream(server, messages, meter, feed):
    server.reply_sse(events())
    feed(meter, messages.create(**REQUEST, stream=True))
    assert meter.usage == EXPECTED
    assert meter.context == Context(4312, 90)
    assert meter.problems == []


def test_stream_helper_and_its_final_message_count_once(server, messages, meter, feed):
    server.reply_sse(events())
    with messages.stream(**REQUEST) as stream:
        feed(meter, stream)
        assert meter.usage == EXPECTED
        feed(meter, [stream.get_final_message()])
    assert meter.usage == EXPECTED
    assert len(meter.calls) == 1
    assert meter.problems == []


def test_async_stream_helper(server, meter):
    async def ask():
        client = anthropic.AsyncAnthropic(base_url=server.url, api_key="test", max_retries=0)
        async with client, client.messages.stream(**REQUEST) as stream:
            return [event.type async for event in stream if meter.feed(event)]

    server.reply_sse(events())
    assert asyncio.run(ask()) == ["message_start", "message_delta"]
    assert meter.usage == EXPECTED
    assert meter.problems == []


def test_requests_in_a_row(server, client, meter, feed):
    server.reply_sse(events(id="msg_1"))
    server.reply_sse(events(id="msg_2"))
    cached = {"cache_read_input_tokens": 4300, "cache_creation_input_tokens": 0}
    counts = {"input_tokens": 20, "output_tokens": 7, "output_tokens_details": {"thinking_tokens": 0}}
    server.reply(message(cached | counts, "msg_3"))
    feed(meter, client.messages.create(**REQUEST, stream=True))
    with client.messages.stream(**REQUEST) as stream:
        feed(meter, stream)
    feed(meter, [client.messages.create(**REQUEST)])
    details = {"cache_write.5m": 200, "cache_write.1h": 400, "tool.web_search": 4, "tool.web_fetch": 2}
    assert meter.usage == Usage(12944, 12300, 600, 187, 70, details)
    assert [call.id for call in meter.calls] == ["msg_1", "msg_2", "msg_3"]
    assert meter.context == Context(4320, 7)
    assert meter.problems == []


def test_stream_cut_by_an_error_keeps_its_prompt(server, client, meter, feed):
    server.reply_sse([*events()[:4], {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}])
    with pytest.raises(anthropic.APIError, match="Busy"):
        feed(meter, client.messages.create(**REQUEST, stream=True))
    assert meter.usage.counts == (4312, 4000, 300, 1, None)
    assert meter.usage.partial == {"output_tokens"}
    assert meter.problems == []


def test_unknown_count_is_kept(server, messages, form):
    server.reply(message(PROMPT_COUNTS | REPLY_COUNTS | {"hologram_tokens": 9}))
    call = shim.parse("anthropic", form(messages.create(**REQUEST)))
    assert call.usage == Usage(4312, 4000, 300, 90, 35, DETAILS | {"unmapped.hologram_tokens": 9})
    assert ["hologram_tokens" in problem for problem in call.problems] == [True]


def test_unknown_count_outlives_a_final_message_that_lacks_it(server, messages, meter, feed):
    """The helper copies only the fields that it knows from `message_delta` to its final message."""
    server.reply_sse(events(end=REPLY_COUNTS | {"hologram_tokens": 9}))
    expected = Usage(4312, 4000, 300, 90, 35, DETAILS | {"unmapped.hologram_tokens": 9})
    with messages.stream(**REQUEST) as stream:
        feed(meter, stream)
        assert meter.usage == expected
        feed(meter, [stream.get_final_message()])
    assert meter.usage == expected
    assert ["hologram_tokens" in problem for problem in meter.problems] == [True]


def test_gateway_that_sends_the_prompt_count_last(server, client, meter, feed):
    server.reply_sse(events({"input_tokens": 0}, {"input_tokens": 640, "output_tokens": 25}))
    with client.messages.stream(**REQUEST) as stream:
        feed(meter, stream)
        feed(meter, [stream.get_final_message()])
    assert meter.usage == Usage(input_tokens=640, output_tokens=25)
    assert len(meter.calls) == 1
    assert meter.problems == []


def test_gateway_that_zeroes_the_prompt_count_last(server, client, meter, feed):
    """The helper takes the zero for a count, so its final message has lost the prompt."""
    server.reply_sse(events({"input_tokens": 640}, {"input_tokens": 0, "output_tokens": 25}))
    with client.messages.stream(**REQUEST) as stream:
        feed(meter, stream)
        assert meter.usage == Usage(input_tokens=640, output_tokens=25)
        feed(meter, [stream.get_final_message()])
    assert meter.usage == Usage(input_tokens=640, output_tokens=25)
    assert len(meter.calls) == 1
    assert meter.problems == []


def counts(uncached, read, output):
    return {
        "input_tokens": uncached,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": 0,
        "output_tokens": output,
    }


# The top level leaves out every pass but the answer.
WITH_ITERATIONS = counts(40, 2000, 60) | {
    "iterations": [
        {"type": "compaction", **counts(150_000, 0, 3000)},
        {"type": "advisor_message", "model": "claude-opus-4-8", **counts(800, 0, 500)},
        {"type": "message", **counts(40, 2000, 60)},
        {"type": "not_yet_invented", **counts(7, 0, 3)},
    ]
}


def test_iterations_of_a_whole_message(server, messages, form):
    server.reply(message(WITH_ITERATIONS))
    call = shim.parse("anthropic", form(messages.create(**REQUEST)))
    assert call.usage == Usage(152_847, 2000, 0, 3563)
    assert [(part.kind, part.model, part.usage.input_tokens) for part in call.passes] == [
        ("compaction", MODEL, 150_000),
        ("advisor_message", "claude-opus-4-8", 800),
        ("message", MODEL, 2040),
        ("not_yet_invented", MODEL, 7),
    ]
    assert call.problems == ()


def test_iterations_of_a_stream_and_its_final_message_count_once(server, messages, meter, feed):
    """The stable helper leaves `iterations` out of its final message, and the beta one keeps them."""
    server.reply_sse(events(counts(150_000, 0, 1), WITH_ITERATIONS))
    by_model = {MODEL: Usage(152_047, 2000, 0, 3063), "claude-opus-4-8": Usage(800, 0, 0, 500)}
    with messages.stream(**REQUEST) as stream:
        feed(meter, stream)
        assert meter.by_model == by_model
        feed(meter, [stream.get_final_message()])
    assert meter.by_model == by_model
    assert meter.context == Context(2040, 60)
    assert len(meter.calls) == 1
    assert meter.problems == []
