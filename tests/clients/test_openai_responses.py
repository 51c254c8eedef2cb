import openai
import pytest

import shim
from shim import Context, Usage

REQUEST = {"model": "gpt-5.5", "input": "Hi"}
COUNTS = {
    "input_tokens": 5000,
    "input_tokens_details": {"cached_tokens": 3072, "cache_write_tokens": 1500},
    "output_tokens": 220,
    "output_tokens_details": {"reasoning_tokens": 192},
    "total_tokens": 5220,
}
EXPECTED = Usage(5000, 3072, 1500, 220, 192)
TEXT = {"type": "output_text", "text": "Hello", "annotations": []}
ITEM = {"id": "msg_1", "type": "message", "role": "assistant", "status": "completed", "content": [TEXT]}


def response(usage=COUNTS, id="resp_1", status="completed"):
    return {
        "id": id,
        "object": "response",
        "created_at": 1_790_000_000,
        "model": "gpt-5.5",
        "status": status,
        "service_tier": "default",
        "output": [ITEM] if usage else [],
        "usage": usage,
    }


def events(usage=COUNTS, id="resp_1", status="completed"):
    place = {"item_id": "msg_1", "output_index": 0, "content_index": 0}
    unnumbered = [
        {"type": "response.created", "response": response(None, id, "in_progress")},
        {"type": "response.in_progress", "response": response(None, id, "in_progress")},
        {"type": "response.output_item.added", "output_index": 0, "item": ITEM | {"content": []}},
        {"type": "response.content_part.added", **place, "part": TEXT | {"text": ""}},
        {"type": "response.output_text.delta", **place, "delta": "Hello", "logprobs": []},
        {"type": "response.output_text.done", **place, "text": "Hello", "logprobs": []},
        {"type": "response.output_item.done", "output_index": 0, "item": ITEM},
        {"type": f"response.{status}", "response": response(usage, id, status)},
    ]
    return [event | {"sequence_number": number} for number, event in enumerate(unnumbered)]


@pytest.fixture
def responses(server):
    with openai.OpenAI(base_url=server.url, api_key="test", max_retries=0) as client:
        yield client.responses


@pytest.fixture
def meter():
    return shim.Meter("openai-responses")


def test_whole_response(server, responses, form):
    server.reply(response())
    call = shim.parse("openai-responses", form(responses.create(**REQUEST)))
    assert call.usage == EXPECTED
    assert (call.id, call.model, call.service_tier, call.problems) == ("resp_1", "gpt-5.5", "default", ())


@pytest.mark.parametrize("status", ["completed", "incomplete", "failed"])
def test_raw_stream(server, responses, meter, feed, status):
    server.reply_sse(events(status=status))
    feed(meter, responses.create(**REQUEST, stream=True))
    assert meter.usage == EXPECTED
    assert meter.context == Context(5000, 220)
    assert meter.problems == []


def test_stream_helper_and_its_final_response_count_once(server, responses, meter, feed):
    server.reply_sse(events())
    with responses.stream(**REQUEST) as stream:
        feed(meter, stream)
        assert meter.usage == EXPECTED
        feed(meter, [stream.get_final_response()])
    assert meter.usage == EXPECTED
    assert len(meter.calls) == 1
    assert meter.problems == []


def test_requests_in_a_row(server, responses, meter, feed):
    server.reply_sse(events(id="resp_1"))
    server.reply(response(id="resp_2"))
    server.reply_sse(events(COUNTS | {"input_tokens": 6000, "total_tokens": 6220}, "resp_3"))
    feed(meter, responses.create(**REQUEST, stream=True))
    feed(meter, [responses.create(**REQUEST)])
    with responses.stream(**REQUEST) as stream:
        feed(meter, stream)
    assert meter.usage == Usage(16000, 9216, 4500, 660, 576)
    assert [call.id for call in meter.calls] == ["resp_1", "resp_2", "resp_3"]
    assert meter.context == Context(6000, 220)
    assert meter.problems == []


def test_unknown_count_is_kept_and_reported_once(server, responses, meter, feed):
    server.reply_sse(events(COUNTS | {"output_tokens_details": {"reasoning_tokens": 192, "hologram_tokens": 9}}))
    with responses.stream(**REQUEST) as stream:
        feed(meter, stream)
        feed(meter, [stream.get_final_response()])
    assert meter.usage == Usage(5000, 3072, 1500, 220, 192, {"unmapped.output_tokens_details.hologram_tokens": 9})
    assert ["hologram_tokens" in problem for problem in meter.problems] == [True]
