import pytest

from events import breakdown, counts, fed, frame, result, snapshot
from shim import Usage, UsageError
from shim.exports import bb

OLD_FIELDS = ("totalTokens", "inputTokens", "cachedInputTokens", "outputTokens", "reasoningOutputTokens")


def old_reader(sent):
    return {name: sent[name] for name in OLD_FIELDS}


def claude(read, write):
    return bb.deltas(fed("claude-code", [frame("a", counts(11, read, write, 1)), result(counts(11, read, write, 7))]))


def test_an_old_reader_sees_what_it_always_saw_and_a_new_one_sees_the_split():
    one, other = claude(90, 10)[0]["last"], claude(10, 90)[0]["last"]
    assert old_reader(one) == old_reader(other) == dict(zip(OLD_FIELDS, (118, 11, 100, 7, 0), strict=True))
    assert (bb.to_usage(one, "claude-code"), bb.to_usage(other, "claude-code")) == (
        Usage(111, 90, 10, 7),
        Usage(111, 10, 90, 7),
    )


def test_claudes_last_is_the_turn_and_its_total_restarts_with_the_session():
    meter = fed("claude-code", [result(counts(1, output=1)), result(counts(2, output=1))])
    assert [bb.deltas(meter)[0][part]["inputTokens"] for part in ("last", "total")] == [2, 3]
    meter.feed(result(counts(4, output=1), session="cleared"))
    assert bb.deltas(meter)[0]["total"]["inputTokens"] == 4
    gauge = {"kind": "contextWindow", "used": 111, "size": None, "estimated": True, "attach": "currentOrLast"}
    assert claude(90, 10)[1] == gauge


def test_codex_keeps_its_own_meanings():
    last, total = breakdown(100, 40, 5, write=8), breakdown(300, 90, 15, write=20)
    usage, gauge = bb.deltas(fed("codex", [snapshot(last, total)]))
    assert (usage["last"], usage["total"]) == (
        last | {"cacheReadInputTokens": 40},
        total | {"cacheReadInputTokens": 90},
    )
    assert (usage["modelContextWindow"], usage["providerTurnId"], gauge["used"], gauge["estimated"]) == (
        258_400,
        "1",
        105,
        False,
    )
    assert "cacheWriteInputTokens" not in bb.deltas(fed("codex", [snapshot(breakdown(9), breakdown(9))]))[0]["last"]


def test_an_old_claude_daemons_cache_stays_unsplit():
    sent = old_reader(claude(90, 10)[0]["last"])
    old = bb.to_usage(sent, "claude-code")
    assert (old, old.uncached_input_tokens) == (Usage(111, None, None, 7, details={"cache.unsplit": 100}), 11)
    assert bb.breakdown(old, "claude-code") == sent
    total = old + bb.to_usage(claude(90, 10)[0]["last"], "claude-code")
    assert (total.partial, total.uncached_input_tokens) == ({"cache_read_tokens", "cache_write_tokens"}, 22)


def test_a_bad_breakdown():
    with pytest.raises(UsageError, match="bb: inputTokens"):
        bb.to_usage(breakdown(5) | {"inputTokens": -1}, "codex")
