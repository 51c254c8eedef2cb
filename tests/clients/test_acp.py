from decimal import Decimal

import pytest
from acp import schema

import shim
from shim import Context, Usage

FORMS = {
    "object": lambda value: value,
    "wire": lambda value: value.model_dump(mode="json", by_alias=True, exclude_none=True),
    "model_dump": lambda value: value.model_dump(),
}


@pytest.fixture(params=FORMS)
def form(request):
    """This SDK's field names differ from those on the wire, so it has two dumps."""
    return FORMS[request.param]


@pytest.fixture
def meter():
    return shim.Meter("acp", fresh=True)


def notification(update, session="session-1"):
    return schema.SessionNotification(session_id=session, update=update)


def gauge(used, **fields):
    return schema.UsageUpdate(session_update="usage_update", used=used, size=200_000, **fields)


def counts(prompt, read, write, output, thoughts):
    return {
        "input_tokens": prompt,
        "cached_read_tokens": read,
        "cached_write_tokens": write,
        "output_tokens": output,
        "thought_tokens": thoughts,
        "total_tokens": prompt + output,
    }


def test_the_gauge_is_context_and_never_spend(meter, feed):
    cost = schema.Cost(amount=0.37, currency="USD")
    feed(meter, [notification(gauge(12_000)), notification(gauge(15_500, cost=cost))])
    assert meter.context == Context(15_500, window=200_000)
    assert meter.usage == Usage(partial={"input_tokens", "output_tokens"})
    assert meter.threads["session-1"].reported_cost_usd == Decimal("0.37")
    assert meter.problems == []


def test_a_bare_update_as_a_client_callback_gets_it(meter, feed):
    feed(meter, [gauge(9000, cumulative_usage=schema.CumulativeUsage(**counts(9000, 6000, 2500, 300, 120)))])
    assert meter.usage == Usage(9000, 6000, 2500, 300, 120)
    assert meter.context == Context(9000, window=200_000)
    assert meter.problems == []


def test_a_running_total_counts_by_its_growth(meter, feed):
    first = gauge(9300, cumulative_usage=schema.CumulativeUsage(**counts(9000, 6000, 2500, 300, 120)))
    second = gauge(10_200, cumulative_usage=schema.CumulativeUsage(**counts(19_000, 14_500, 3400, 500, 150)))
    end = schema.PromptResponse(stop_reason="end_turn")
    feed(meter, [notification(first), notification(second), notification(second), end])
    assert meter.usage == Usage(19_000, 14_500, 3400, 500, 150)
    assert meter.context == Context(10_200, window=200_000)
    assert [turn.done for turn in meter.turns] == [True]
    assert meter.problems == []


def test_a_running_total_split_by_model(meter, feed):
    models = [
        schema.ModelUsage(model="large", usage=schema.Usage(**counts(8000, 6000, 1500, 250, 120))),
        schema.ModelUsage(model="small", usage=schema.Usage(**counts(1000, 0, 900, 50, 0))),
    ]
    total = schema.CumulativeUsage(**counts(9000, 6000, 2400, 300, 120), models=models)
    feed(meter, [notification(gauge(8250, cumulative_usage=total))])
    assert meter.by_model == {"large": Usage(8000, 6000, 1500, 250, 120), "small": Usage(1000, 0, 900, 50, 0)}
    assert meter.problems == []


def test_a_token_usage_update_is_spend(meter, feed):
    usage = schema.Usage(**counts(8000, 6000, 1500, 250, 120))
    feed(
        meter, [notification(schema.SessionUpdateTokenUsage(session_update="token_usage", model="large", usage=usage))]
    )
    assert meter.by_model == {"large": Usage(8000, 6000, 1500, 250, 120)}
    assert meter.problems == []


def test_sessions_keep_their_own_context(meter, feed):
    feed(meter, [notification(gauge(12_000), "session-1"), notification(gauge(700), "session-2")])
    sizes = {id: thread.context.input_tokens for id, thread in meter.threads.items()}
    assert sizes == {"session-1": 12_000, "session-2": 700}
    assert meter.problems == []


def test_text_changes_nothing(meter, form):
    text = schema.TextContentBlock(type="text", text="Hello")
    chunk = schema.AgentMessageChunk(session_update="agent_message_chunk", content=text)
    assert meter.feed(form(notification(chunk))) is False
    assert meter.usage == Usage()
    assert meter.problems == []
