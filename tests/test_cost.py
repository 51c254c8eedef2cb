from datetime import UTC, datetime
from decimal import Decimal

import genai_prices
import pytest
from hypothesis import given
from hypothesis import strategies as st

import shim
from events import counts, fed, frame, message, model_usage, result
from shim import Call, Usage

BANDED = "claude-sonnet-4-5"


def priced(usage, model="claude-sonnet-4-6"):
    return shim.cost(shim.parse("anthropic", message("a", usage, model)))


@pytest.mark.parametrize(
    ("usage", "part", "usd"),
    [
        (counts(100_000), "uncached_input", "0.30"),
        (counts(read=100_000), "cache_read", "0.03"),
        (counts(write=100_000, cache_creation={"ephemeral_5m_input_tokens": 100_000}), "cache_write", "0.375"),
        (counts(write=100_000, cache_creation={"ephemeral_1h_input_tokens": 100_000}), "cache_write", "0.60"),
        (counts(output=100_000), "output", "1.50"),
        (counts(server_tool_use={"web_search_requests": 3}), "tools", "0.03"),
    ],
)
def test_each_part(usage, part, usd):
    cost = priced(usage)
    assert (cost.usd, getattr(cost, part), cost.partial) == (Decimal(usd), Decimal(usd), False)


def test_the_band_goes_by_the_request_not_the_sum():
    assert shim.cost(fed("anthropic", [message(id, counts(100_000), BANDED) for id in "abc"])).usd == Decimal("0.90")
    assert [priced(counts(n), BANDED).usd for n in (200_000, 300_000)] == [Decimal("0.60"), Decimal("1.80")]


def test_each_pass_has_its_own_model():
    passes = [
        {"type": "compaction", **counts(100_000)},
        {"type": "advisor_message", "model": "claude-opus-4-8", **counts(100_000)},
        {"type": "message", **counts(1_000)},
    ]
    assert priced(counts(1_000, iterations=passes)).usd == Decimal("0.803")


piles = st.integers(0, 90_000)


@given(
    st.sampled_from([BANDED, "claude-opus-4-6", "gpt-5.4", "gemini-2.5-pro", "gemini-2.5-flash", "deepseek-chat"]),
    st.lists(st.tuples(*[piles] * 7, st.datetimes(datetime(2025, 1, 1), datetime(2027, 3, 1))), min_size=1, max_size=4),
    st.sampled_from([None, "flex", "priority"]),
)
def test_it_is_what_genai_prices_gives_request_by_request(model, requests, tier):
    meter, expected = shim.Meter("openai-chat"), 0
    for number, (text, audio, read, short, long, reply, thoughts, time) in enumerate(requests):
        prompt, time = text + audio + read + short + long, time.replace(tzinfo=UTC, microsecond=0)
        split = {"ephemeral_5m_input_tokens": short, "ephemeral_1h_input_tokens": long}
        of_prompt = {"audio_tokens": audio, "cached_tokens": read, "cache_write_tokens": short + long}
        usage = {"prompt_tokens": prompt, "completion_tokens": reply + thoughts, "reasoning_tokens": thoughts}
        usage["prompt_tokens_details"] = of_prompt | {"cache_creation_token_details": split}
        meter.feed(
            {"id": str(number), "created": int(time.timestamp()), "model": model, "service_tier": tier, "usage": usage}
        )
        theirs = genai_prices.Usage(
            **{"input_tokens": prompt, "input_audio_tokens": audio, "output_tokens": reply + thoughts},
            **{"cache_read_tokens": read, "cache_audio_read_tokens": 0, "output_reasoning_tokens": thoughts},
            **{"cache_write_tokens": short + long, "cache_write_5m_tokens": short, "cache_write_1h_tokens": long},
            **dict.fromkeys(
                ("cache_audio_write_tokens", "cache_audio_write_5m_tokens", "cache_audio_write_1h_tokens"), 0
            ),
        )
        context = tier and {"service_tier": tier}
        expected += genai_prices.calc_price(
            theirs, model, genai_request_timestamp=time, price_context=context
        ).total_price
    assert shim.cost(meter).usd == expected


def test_batch_and_speed():
    assert priced(counts(100_000, service_tier="batch")).usd == Decimal("0.15")
    assert priced(counts(100_000, speed="fast"), "claude-opus-4-8").usd > priced(counts(100_000), "claude-opus-4-8").usd


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (Call("anthropic", model="mystery", usage=Usage(5, 0, 0, 5)), "no price for the model mystery"),
        (Call("bedrock", usage=Usage(5, 0, 0, 5)), "the model is not known"),
        (Call("anthropic", model=BANDED, usage=Usage(5, partial=["output_tokens"])), "some counts are lower bounds"),
        (Call("anthropic", model=BANDED, usage=Usage(5, 0, 0, 5), speed="warp"), "no warp price"),
        (Call("codex", model="gpt-5.4", usage=Usage(9, 0, 9, 1, details={"cache_write.12h": 9})), "cache_write.12h"),
    ],
)
def test_a_partial_cost_says_why(call, reason):
    cost = shim.cost(call)
    assert cost.partial
    assert reason in cost.reasons[0]


@pytest.mark.parametrize(("tokens", "usd", "is_partial"), [(100_000, "0.30", False), (300_000, "0.90", True)])
def test_spend_known_only_as_a_total_is_priced_at_the_base_band(tokens, usd, is_partial):
    cost = shim.cost(fed("claude-code", [result(counts(tokens), {BANDED: model_usage(tokens)}, total_cost_usd=1.25)]))
    assert (cost.usd, cost.partial, cost.reported_usd) == (Decimal(usd), is_partial, Decimal("1.25"))


def test_a_total_makes_the_cost_of_placeholders_exact():
    events = [frame("a", counts(100_000, output=1)), result(counts(100_000, output=1_000))]
    assert shim.cost(fed("claude-code", events[:1])).partial
    cost = shim.cost(fed("claude-code", events))
    assert (cost.usd, cost.partial) == (Decimal("0.315"), False)


def test_a_gateways_own_cost_stays_beside_ours():
    usage = {"prompt_tokens": 100_000, "completion_tokens": 0, "cost": 0.11}
    cost = shim.cost(shim.parse("openai-chat", {"model": "anthropic/claude-haiku-4.5", "usage": usage}))
    assert (cost.usd, cost.reported_usd) == (Decimal("0.1"), Decimal("0.11"))


def test_a_stated_cost_gives_way_to_a_later_one_for_the_same_call():
    meter = shim.Meter("openai-chat")
    for id, output, stated, expected in ("a", 1, 0.25, "0.25"), ("b", 1, 0.25, "0.5"), ("b", 9, 1.5, "1.75"):
        usage = {"prompt_tokens": 5, "completion_tokens": output, "cost": stated}
        meter.feed({"id": id, "object": "chat.completion.chunk", "model": "m", "choices": [], "usage": usage})
        assert meter.reported_cost_usd == Decimal(expected)
    assert shim.Meter.from_dict(meter.to_dict()).reported_cost_usd == Decimal("1.75")
