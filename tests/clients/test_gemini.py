import pytest
from google import genai

import shim
from shim import Context, Usage

MODEL = "gemini-2.5-pro"
REQUEST = {"model": MODEL, "contents": "Hi"}
COUNTS = {
    "promptTokenCount": 3000,
    "cachedContentTokenCount": 2048,
    "toolUsePromptTokenCount": 70,
    "candidatesTokenCount": 40,
    "thoughtsTokenCount": 110,
    "totalTokenCount": 3220,
    "promptTokensDetails": [{"modality": "TEXT", "tokenCount": 2742}, {"modality": "IMAGE", "tokenCount": 258}],
    "cacheTokensDetails": [{"modality": "TEXT", "tokenCount": 2048}],
    "trafficType": "ON_DEMAND",
}
DETAILS = {"input.text": 2742, "input.image": 258, "cache_read.text": 2048, "input.tool": 70}
EXPECTED = Usage(3070, 2048, None, 150, 110, DETAILS)


def response(usage=COUNTS, id="reply-1", finish="STOP"):
    candidate = {"content": {"role": "model", "parts": [{"text": "Hello"}]}, "index": 0}
    candidate |= {"finishReason": finish} if finish else {}
    return {"candidates": [candidate], "usageMetadata": usage, "modelVersion": MODEL, "responseId": id}


def chunks(id="reply-1"):
    """Each chunk's counts are cumulative."""
    return [
        response({"promptTokenCount": 3000, "totalTokenCount": 3000}, id, finish=None),
        response({"promptTokenCount": 3000, "candidatesTokenCount": 15, "totalTokenCount": 3015}, id, finish=None),
        response(COUNTS, id),
    ]


@pytest.fixture
def models(server):
    with genai.Client(vertexai=False, api_key="test", http_options={"base_url": server.url}) as client:
        yield client.models


@pytest.fixture
def meter():
    return shim.Meter("gemini")


def test_whole_response(server, models, form):
    server.reply(response())
    call = shim.parse("gemini", form(models.generate_content(**REQUEST)))
    assert call.usage == EXPECTED
    assert (call.id, call.model, call.service_tier, call.problems) == ("reply-1", MODEL, "standard", ())


def test_stream(server, models, meter, feed):
    server.reply_sse(chunks())
    feed(meter, models.generate_content_stream(**REQUEST))
    assert meter.usage == EXPECTED
    assert meter.context == Context(3000, 150)
    assert len(meter.calls) == 1
    assert meter.problems == []


def test_stream_that_ends_early_gives_a_lower_bound(server, models, meter, feed):
    server.reply_sse(chunks()[:2])
    feed(meter, models.generate_content_stream(**REQUEST))
    assert meter.usage == Usage(3000, 0, None, 15, 0, partial={"output_tokens", "reasoning_tokens"})
    assert meter.problems == []


def test_requests_in_a_row(server, models, meter, feed):
    server.reply_sse(chunks("reply-1"))
    server.reply_sse(chunks("reply-2"))
    server.reply(response({"promptTokenCount": 500, "candidatesTokenCount": 8, "totalTokenCount": 508}, "reply-3"))
    feed(meter, models.generate_content_stream(**REQUEST))
    feed(meter, models.generate_content_stream(**REQUEST))
    feed(meter, [models.generate_content(**REQUEST)])
    details = {"input.text": 5484, "input.image": 516, "cache_read.text": 4096, "input.tool": 140}
    assert meter.usage == Usage(6640, 4096, None, 308, 220, details)
    assert [call.id for call in meter.calls] == ["reply-1", "reply-2", "reply-3"]
    assert meter.context == Context(500, 8)
    assert meter.problems == []


def test_blocked_prompt_is_spend(server, models, meter, feed):
    counts = {"promptTokenCount": 21, "totalTokenCount": 21}
    server.reply({"promptFeedback": {"blockReason": "SAFETY"}, "usageMetadata": counts})
    feed(meter, [models.generate_content(**REQUEST)])
    assert meter.usage == Usage(21, 0, None, 0, 0)
    assert meter.problems == []


@pytest.mark.filterwarnings("ignore:HOLOGRAM is not a valid")
def test_unknown_modality_keeps_its_count(server, models, form):
    counts = {"promptTokenCount": 9, "candidatesTokenCount": 2, "totalTokenCount": 11}
    server.reply(response(counts | {"promptTokensDetails": [{"modality": "HOLOGRAM", "tokenCount": 9}]}))
    call = shim.parse("gemini", form(models.generate_content(**REQUEST)))
    assert call.usage == Usage(9, 0, None, 2, 0, {"input.hologram": 9})
    assert call.problems == ()
