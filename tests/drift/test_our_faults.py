"""Faults planted in the shim's own code, which no schema differ could see."""

from dataclasses import replace

import pytest

from recordings import ROOT
from shim import Usage
from shim.drift import targets
from shim.drift.gate import judge
from shim.drift.samples import codex as codex_samples
from shim.drift.shapes import load
from shim.exports import bb
from shim.providers import anthropic
from shim.providers.codex import app_server

CONFIG, LIBRARY = load(ROOT / "upstream_schemas")
LAST = "ServerNotification<thread/tokenUsage/updated>.params.tokenUsage.last"
TOTAL = LAST.replace(".last", ".total")


def findings(source="codex"):
    return {
        (each.rule, each.field, each.stage): each for each in judge(source, CONFIG["sources"][source], LIBRARY).findings
    }


def changed(usage, **counts):
    return Usage(**(usage.to_dict() | counts))


@pytest.fixture
def plant(monkeypatch):
    """Pass each result of the app-server's mapper through a change."""
    mapper = app_server.from_breakdown
    return lambda change: monkeypatch.setattr(app_server, "from_breakdown", lambda *given: change(mapper(*given)))


def test_as_it_stands_it_passes():
    assert findings() == {}


def test_reads_and_writes_summed(plant):
    plant(
        lambda u: changed(
            u, cache_read_tokens=(u.cache_read_tokens or 0) + (u.cache_write_tokens or 0), cache_write_tokens=None
        )
    )
    finding = findings()["counts-merged", f"{LAST}.cacheWriteInputTokens", "mapping"]
    assert f"{LAST}.cachedInputTokens" in finding.detail
    one, other = (payload["params"]["tokenUsage"]["last"] for payload in finding.payloads)
    assert one != other
    assert (
        one["cachedInputTokens"] + one["cacheWriteInputTokens"]
        == other["cachedInputTokens"] + other["cacheWriteInputTokens"]
    )


def test_reads_and_writes_summed_into_the_input_alone(monkeypatch):
    checked = anthropic.checked
    monkeypatch.setattr(
        anthropic, "checked", lambda *given: changed(checked(*given), cache_read_tokens=None, cache_write_tokens=None)
    )
    assert ("counts-merged", "Message.usage.cache_read_input_tokens", "mapping") in findings("anthropic")


def test_a_count_left_out_of_a_mapper(plant):
    plant(lambda usage: changed(usage, reasoning_tokens=None))
    assert ("field-dropped", f"{LAST}.reasoningOutputTokens", "mapping") in findings()


def test_a_count_kept_only_as_unmapped(plant):
    plant(lambda usage: changed(usage, reasoning_tokens=None, details={"unmapped.r": usage.reasoning_tokens or 0}))
    assert ("field-dropped", f"{LAST}.reasoningOutputTokens", "mapping") in findings()


def test_a_count_left_out_of_addition(monkeypatch):
    add = Usage.__add__
    monkeypatch.setattr(
        Usage, "__add__", lambda left, right: changed(add(left, right), cache_write_tokens=left.cache_write_tokens)
    )
    assert ("field-dropped", f"{LAST}.cacheWriteInputTokens", "addition") in findings()


def test_a_count_stripped_in_serialization(monkeypatch):
    to_dict = Usage.to_dict
    monkeypatch.setattr(Usage, "to_dict", lambda usage: to_dict(usage) | {"cache_write_tokens": None})
    assert ("field-dropped", f"{LAST}.cacheWriteInputTokens", "serialization") in findings()


def test_an_absent_count_turned_into_zero(plant):
    plant(lambda usage: changed(usage, cache_write_tokens=usage.cache_write_tokens or 0))
    assert ("absent-as-zero", f"{LAST}.cacheWriteInputTokens", "mapping") in findings()


def test_last_mapped_fully_but_total_not(monkeypatch):
    snapshot = app_server.Snapshot
    monkeypatch.setattr(
        app_server,
        "Snapshot",
        lambda last, total, *rest: snapshot(last, changed(total, cache_write_tokens=None), *rest),
    )
    assert list(findings()) == [("field-dropped", f"{TOTAL}.cacheWriteInputTokens", "mapping")]


def test_a_total_that_is_not_checked(monkeypatch):
    monkeypatch.setattr(app_server, "surplus", lambda usage, total: 0)
    assert ("field-dropped", f"{LAST}.totalTokens", "mapping") in findings()


def test_unknown_counts_thrown_away(plant):
    plant(lambda usage: changed(usage, details={}))
    assert ("unknown-dropped", LAST, "mapping") in findings()


@pytest.mark.parametrize(("name", "stage"), [("cachedInputTokens", "mapping"), ("longGone", "schema")])
def test_a_stale_waiver(monkeypatch, name, stage):
    spec = codex_samples.SPEC
    monkeypatch.setattr(codex_samples, "SPEC", replace(spec, waivers={**spec.waivers, name: "A reason."}))
    assert list(findings()) == [("stale-waiver", name, stage)]


def test_a_mapper_that_crashes_is_a_finding(plant):
    plant(lambda usage: 1 / 0)
    assert [rule for rule, _, _ in findings()] == ["mapper-error"]


def test_an_export_that_drops_or_invents_a_count(monkeypatch):
    def export_findings():
        return [
            (each.rule, each.field) for each in targets.judge_target("bb.deltas, Codex", ["cache_write.1h"], LIBRARY)
        ]

    assert export_findings() == []
    breakdown = bb.breakdown
    monkeypatch.setattr(
        bb, "breakdown", lambda usage, source: breakdown(changed(usage, cache_write_tokens=None), source)
    )
    assert export_findings() == [("field-dropped", "cache_write_tokens")]
    monkeypatch.setattr(bb, "breakdown", lambda *given: {"cacheWriteInputTokens": 0} | breakdown(*given))
    assert export_findings() == [("absent-as-zero", "cache_write_tokens")]
