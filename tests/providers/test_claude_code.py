import pytest

import shim
from events import (
    SONNET,
    counts,
    delta,
    fed,
    frame,
    init,
    model_usage,
    prompt,
    record,
    result,
    started,
    through_json,
    tool_result,
)
from shim import Context, Usage

HAIKU = "claude-haiku-4-5"


def run(*events, **options):
    return fed("claude-code", events, **options)


def test_reads_and_writes_stay_apart():
    one, other = (run(result(counts(11, read, write, 7))).usage for read, write in ((90, 10), (10, 90)))
    assert (one, other) == (Usage(111, 90, 10, 7), Usage(111, 10, 90, 7))
    assert (one + one, other + other) == (Usage(222, 180, 20, 14), Usage(222, 20, 180, 14))
    assert (through_json(one), through_json(other)) == (one, other)


def test_the_context_is_the_last_call_and_the_spend_is_the_sum():
    frames = [frame(f"m{read}", counts(2, read, 0, 1)) for read in (100_000, 110_000, 120_000)]
    totals = {SONNET: model_usage(6, 330_000, 0, 900, contextWindow=200_000)}
    meter = run(init(), *frames, result(counts(6, 330_000, 0, 900, iterations=[]), totals))
    assert meter.context == Context(120_002, None, 200_000)
    assert meter.usage == meter.turns[0].usage == Usage(330_006, 330_000, 0, 900)
    assert all(call.usage.partial == {"output_tokens"} for call in meter.calls)


CALLS = list(zip("abcde", (3, 2, 2, 2, 2), (8, 3, 1, 1, 1), (180, 93, 95, 92, 30), strict=True))


def test_eleven_frames_are_five_calls():
    events = [
        event
        for id, frames, placeholder, output in CALLS
        for usage in [counts(5, 1000 + output, 0, placeholder)]
        for event in (started(id, usage), *(frame(id, usage) for _ in range(frames)), delta({"output_tokens": output}))
    ]
    meter = run(*events)
    assert (len(meter.calls), meter.usage.output_tokens, meter.usage.partial) == (5, 490, set())


def test_eleven_records_are_five_calls():
    meter = run(*(record(id, counts(5, 1000, 0, output)) for id, frames, _, output in CALLS for _ in range(frames)))
    assert (len(meter.calls), meter.usage.output_tokens, meter.usage.partial) == (5, 490, set())


def test_a_synthetic_frame_is_no_call():
    meter = run(frame("a", counts(5, 900)))
    assert not meter.feed(frame("b", counts(), model="<synthetic>"))
    assert (len(meter.calls), meter.context.input_tokens) == (1, 905)


def test_the_context_is_the_last_message_pass():
    passes = [
        {"type": "message", **counts(5, 900, 0, 10)},
        {"type": "message", **counts(3, 950, 0, 20)},
        {"type": "advisor_message", "model": "claude-opus-4-8", **counts(4000, 0, 0, 70)},
    ]
    meter = run(started("a", counts(5, 900, 0, 1)), delta(counts(8, 1850, 0, 30, iterations=passes)))
    assert meter.context == Context(953, 20)
    assert meter.by_model == {SONNET: Usage(1858, 1850, 0, 30), "claude-opus-4-8": Usage(4000, 0, 0, 70)}


def test_a_result_alone_gives_spend_and_no_context():
    meter = run(result(counts(6, 300, 40, 9), {SONNET: model_usage(6, 300, 40, 9)}))
    assert (meter.by_model, meter.context, meter.calls) == ({SONNET: Usage(346, 300, 40, 9)}, None, [])


@pytest.mark.parametrize(
    ("version", "fresh", "input_tokens", "is_partial"),
    [("2.1.281", False, 5, True), ("2.1.281", True, 905, False), ("2.1.200", False, 905, False)],
)
def test_a_total_that_may_be_inherited(version, fresh, input_tokens, is_partial):
    events = init(version), frame("a", counts(5)), result(counts(5, output=7), {SONNET: model_usage(905, output=70)})
    meter = run(*events, fresh=fresh)
    assert (meter.usage.input_tokens, bool(meter.usage.partial)) == (input_tokens, is_partial)
    assert meter.reported_total.input_tokens == 905


def test_a_subagent_has_its_own_context():
    meter = run(frame("a", counts(5, 900)), frame("b", counts(70), HAIKU, agent="tool"))
    assert (meter.context.input_tokens, meter.threads["tool"].context.input_tokens) == (905, 70)
    assert [call.role for call in meter.calls] == ["main", "subagent"]


def test_a_subagents_last_call_goes_to_a_model_whose_total_can_hold_it():
    last = {"type": "user", "tool_use_result": {"agentId": "x", "usage": counts(62, 100, 0, 5)}}
    totals = {SONNET: model_usage(90, 9000, 0, 50), HAIKU: model_usage(31, 500, 0, 9)}
    meter = run(init("2.0.77"), frame("a", counts(5, 900)), last, result(counts(5, 900, 0, 7), totals))
    assert meter.by_model == {SONNET: Usage(9090, 9000, 0, 50), HAIKU: Usage(531, 500, 0, 9)}


def test_a_total_under_an_alias_covers_the_served_model():
    totals = {"my-alias": model_usage(5, 900, 0, 7, contextWindow=1_000_000)}
    meter = run(init(model="my-alias"), frame("a", counts(5, 900, 0, 1)), result(counts(5, 900, 0, 7), totals))
    assert (meter.by_model, meter.context.window) == ({SONNET: Usage(905, 900, 0, 7)}, 1_000_000)


def test_a_gateways_blank_split_is_not_reported():
    blank = {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 0}
    assert run(record("a", counts(5, 0, 900, 7, cache_creation=blank))).usage.details == {}
    assert run(record("a", counts(5, 0, 0, 7, cache_creation=blank))).usage.details == {
        "cache_write.5m": 0,
        "cache_write.1h": 0,
    }


def test_requests_that_share_an_id_are_told_apart():
    by_prompt = run(record("x", counts(5, output=1)), tool_result(), record("x", counts(9, output=1)))
    by_reference = run(*(record("x", counts(5, output=1), requestRef=ref) for ref in "aabbc"))
    assert (len(by_prompt.calls), len(by_reference.calls)) == (2, 3)


def test_a_compaction_is_a_gap_until_a_total_covers_it():
    boundary = {"type": "system", "subtype": "compact_boundary", "sessionId": "s", "uuid": "b"}
    meter = run(prompt("p"), record("a", counts(900, output=7)), boundary)
    assert (meter.context, "input_tokens" in meter.usage.partial) == (None, True)
    meter.feed(
        {"type": "cost-state", "sessionId": "s", "startTime": 1, "modelUsage": {SONNET: model_usage(1810, output=50)}}
    )
    assert meter.usage == Usage(1810, 0, 0, 50)
    assert [each.usage for each in meter.remainders] == [Usage(910, 0, 0, 43)]


def test_a_transcripts_turns_start_at_prompts():
    events = prompt("p1"), record("a", counts(1), stop="tool_use"), tool_result(), record("b", counts(2))
    meter = run(*events, prompt("p2", "2027-01-01T13:00:00Z"), record("c", counts(4), stop="tool_use"))
    assert [(turn.id, turn.usage.input_tokens, turn.done) for turn in meter.turns] == [
        ("p1", 3, True),
        ("p2", 4, False),
    ]


def test_an_unknown_count_is_kept_and_reported_once():
    meter = run(*(record(id, counts(5, output=1, new={"tokens": 3})) for id in "ab"))
    assert meter.usage.details == {"unmapped.new.tokens": 6}
    assert meter.problems == ["claude-code: unknown count new.tokens is kept as details['unmapped.new.tokens']"]


def test_parse_names_the_source_and_the_field():
    assert shim.parse("claude-code", record("a", counts(5, 9, 0, 1))).usage == Usage(14, 9, 0, 1)
    with pytest.raises(shim.UsageError, match=r"^claude-code: message\.usage\.output_tokens is negative$"):
        shim.parse("claude-code", frame("a", counts(output=-1)))


def test_a_background_subagents_turn_counts_where_the_total_may_be_inherited():
    totals = {SONNET: model_usage(900, output=500)}
    frames = init("2.1.281"), frame("a", counts(5, output=1)), init("2.1.281"), frame("b", counts(7, output=1))
    extra = result(counts(7, output=40), totals, origin={"kind": "task-notification"})
    meter = run(*frames, result(counts(5, output=30), totals), extra)
    assert (meter.usage.input_tokens, meter.usage.output_tokens, len(meter.turns)) == (12, 70, 2)


def test_events_without_a_session_id_belong_to_the_session_named_later():
    meter = run(frame("a", counts(100, output=1), session=None), result(counts(100, output=70)))
    assert (meter.usage, meter.context.input_tokens) == (Usage(100, 0, 0, 70), 100)


@pytest.mark.parametrize(("totals", "problems"), [({"contextWindow": 200_000}, 0), (model_usage(), 1)])
def test_a_results_usage_is_never_lost_to_smaller_totals(totals, problems):
    meter = run(frame("a", counts(100, output=1)), result(counts(100, output=70), {SONNET: totals}), fresh=True)
    assert (meter.usage, len(meter.problems)) == (Usage(100, 0, 0, 70), problems)


def test_a_delta_whose_start_was_refused_leaves_the_call_before_alone():
    meter = run(
        started("a", counts(10)), delta({"output_tokens": 900}), started("b", counts(-1)), delta({"output_tokens": 4})
    )
    assert meter.calls[0].usage.output_tokens == 900
    assert "output_tokens" in meter.turns[0].usage.partial


def test_a_clear_that_keeps_the_totals():
    first = init("2.1.150"), frame("a", counts(40)), result(counts(40, output=4), {SONNET: model_usage(40, output=4)})
    cleared = init("2.1.150", session="b"), result(counts(), {SONNET: model_usage(40, output=4)}, session="b")
    last = (
        frame("c", counts(9), session="b"),
        result(counts(9, output=1), {SONNET: model_usage(49, output=5)}, session="b"),
    )
    assert run(*first, *cleared, *last).usage == Usage(49, 0, 0, 5)


def test_one_result_for_two_turns():
    frames = init("2.1.70"), frame("a", counts(20)), init("2.1.70"), frame("b", counts(30))
    assert run(*frames, result(counts(30, output=3), {SONNET: model_usage(90, output=9)})).usage.counts[::3] == (90, 9)


def test_blank_frames_with_one_id_do_not_join_two_calls():
    calls = (
        (record("x", counts(), stop=None), record("x", counts(n, output=99 - n), stop=None), tool_result())
        for n in (5, 7)
    )
    meter = run(*(event for events in calls for event in events))
    assert (meter.usage.input_tokens, meter.context.input_tokens) == (12, 7)
