from contextlib import closing

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import EventStreamError

import shim
from shim import Context, Usage

MODEL = "anthropic.claude-sonnet-4-6"
REQUEST = {"modelId": MODEL, "messages": [{"role": "user", "content": [{"text": "Hi"}]}]}
METADATA = {
    "usage": {
        "inputTokens": 14,
        "cacheReadInputTokens": 6000,
        "cacheWriteInputTokens": 450,
        "cacheDetails": [{"ttl": "1h", "inputTokens": 300}, {"ttl": "5m", "inputTokens": 150}],
        "outputTokens": 75,
        "totalTokens": 6539,
    },
    "metrics": {"latencyMs": 420},
    "serviceTier": {"type": "priority"},
}
RESPONSE = {
    "output": {"message": {"role": "assistant", "content": [{"text": "Hello"}]}},
    "stopReason": "end_turn",
    **METADATA,
}
EVENTS = [
    {"messageStart": {"role": "assistant"}},
    {"contentBlockDelta": {"contentBlockIndex": 0, "delta": {"text": "Hello"}}},
    {"contentBlockStop": {"contentBlockIndex": 0}},
    {"messageStop": {"stopReason": "end_turn"}},
    {"metadata": METADATA},
]
EXPECTED = Usage(6464, 6000, 450, 75, None, {"cache_write.1h": 300, "cache_write.5m": 150})


@pytest.fixture
def client(server):
    session = boto3.Session(aws_access_key_id="test", aws_secret_access_key="test", region_name="us-east-1")
    config = Config(retries={"total_max_attempts": 1})
    with closing(session.client("bedrock-runtime", endpoint_url=server.url, config=config)) as client:
        yield client


@pytest.fixture
def meter():
    return shim.Meter("bedrock", model=MODEL)


def feed_stream(meter, client):
    for event in client.converse_stream(**REQUEST)["stream"]:
        meter.feed(event)


def test_converse(server, client):
    server.reply(RESPONSE, {"x-amzn-RequestId": "request-1"})
    call = shim.parse("bedrock", client.converse(**REQUEST), model=MODEL)
    assert call.usage == EXPECTED
    assert (call.id, call.model, call.service_tier, call.problems) == ("request-1", MODEL, "priority", ())


def test_converse_stream(server, client, meter):
    server.reply_aws_stream(EVENTS)
    feed_stream(meter, client)
    assert meter.by_model == {MODEL: EXPECTED}
    assert meter.context == Context(6464, 75)
    assert len(meter.calls) == 1
    assert meter.problems == []


def test_the_dict_around_a_stream_is_no_call(server, client, meter):
    server.reply_aws_stream(EVENTS)
    response = client.converse_stream(**REQUEST)
    for event in (response, *response["stream"]):
        meter.feed(event)
    assert [call.usage for call in meter.calls] == [EXPECTED]
    assert meter.problems == []


def test_equal_requests_in_a_row_each_count(server, client, meter):
    """A stream has no id to tell them apart."""
    server.reply_aws_stream(EVENTS)
    server.reply_aws_stream(EVENTS)
    server.reply(RESPONSE, {"x-amzn-RequestId": "request-3"})
    server.reply(RESPONSE, {"x-amzn-RequestId": "request-4"})
    feed_stream(meter, client)
    feed_stream(meter, client)
    meter.feed(client.converse(**REQUEST))
    meter.feed(client.converse(**REQUEST))
    assert meter.usage == Usage(25856, 24000, 1800, 300, None, {"cache_write.1h": 1200, "cache_write.5m": 600})
    assert len(meter.calls) == 4
    assert meter.problems == []


def test_stream_cut_by_an_error_makes_the_total_a_lower_bound(server, client, meter):
    server.reply_aws_stream([*EVENTS[:2], {"modelStreamErrorException": {"message": "Broken"}}])
    server.reply_aws_stream(EVENTS)
    with pytest.raises(EventStreamError, match="Broken"):
        feed_stream(meter, client)
    feed_stream(meter, client)
    assert meter.usage.counts == (6464, 6000, 450, 75, None)
    assert meter.usage.partial == {"input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"}
    assert len(meter.calls) == 2
    assert meter.problems == []
