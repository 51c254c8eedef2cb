"""The gate for the exports: each figure of a Usage must reach each target, or be waived by name."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from shim.call import Call
from shim.drift.algebra import dependencies
from shim.drift.fields import Misfit, places
from shim.drift.findings import Finding, unknown_construct
from shim.drift.observing import effect, flatten
from shim.drift.shapes import Library, UnknownConstruct
from shim.exports import acp, ai_sdk, bb, otel
from shim.meter import Meter
from shim.usage import COUNTS, UNMAPPED, Usage

_BASE: dict[str, Any] = dict(zip(COUNTS, (9000, 2000, 1000, 800, 300), strict=True))
_OPTIONAL = ("cache_read_tokens", "cache_write_tokens", "reasoning_tokens")


@dataclass(frozen=True)
class Target:
    export: Callable[[Meter], Any]
    source: str = "claude-code"
    waivers: Mapping[str, str] = field(default_factory=dict)  # by field of Usage
    zero_for_unreported: Sequence[str] = ()  # where the format requires a number
    types: Sequence[str] = ()  # of the target's own schema, which the export must fit


TARGETS = {
    "ai_sdk.finish": Target(ai_sdk.finish),
    "ai_sdk.finish, its usage alone": Target(
        lambda meter: ai_sdk.finish(meter)["usage"],
        waivers={"details": "The AI SDK has no finer counts. They are in `providerMetadata`."},
        types=("ai_sdk.LanguageModelV3Usage", "ai_sdk.LanguageModelV4Usage"),
    ),
    "bb.deltas, Claude Code": Target(
        lambda meter: bb.deltas(meter)[0],
        waivers={"details": "bb has no finer counts.", "reasoning_tokens": "bb defines it as 0 for Claude."},
    ),
    "bb.deltas, Codex": Target(
        lambda meter: bb.deltas(meter)[0],
        "codex",
        waivers={"details": "bb has no finer counts."},
        zero_for_unreported=("reasoning_tokens",),
    ),
    "otel.attributes": Target(lambda meter: otel.attributes(meter.calls[0])),
    "otel.metrics": Target(
        lambda meter: otel.metrics(meter.calls[0]),
        waivers=dict.fromkeys((*_OPTIONAL, "details"), "The metric has only input and output. The span has the rest."),
    ),
    "acp.usage_update": Target(
        acp.usage_update, waivers={"details": "ACP has no finer counts."}, types=("acp_python.UsageUpdate",)
    ),
}


def _export(target: Target, figures: Mapping[str, Any]) -> Any:
    """The export of a finished turn of one call."""
    details = {name.removeprefix("details."): count for name, count in figures.items() if name not in COUNTS}
    usage, meter = Usage.of(map(figures.get, COUNTS), details), Meter(target.source)
    ledger = meter._ledger
    ledger.thread("thread").window = 200_000
    ledger.add(Call(target.source, usage=usage, thread="thread", turn="turn"), ledger.open_span("thread"))
    ledger.turn("turn", "thread").done = True
    ledger.set_reported_total("thread", usage)
    return target.export(meter)


def judge_target(name: str, detail_keys: Sequence[str], library: Library) -> Iterator[Finding]:
    target, base = TARGETS[name], {**_BASE, **{f"details.{key}": 5 for key in (*detail_keys, f"{UNMAPPED}new")}}
    try:
        yield from _judge(name, target, base, library)
    except UnknownConstruct as error:
        yield unknown_construct(name, error)
    except Exception as error:
        yield Finding("mapper-error", name, "(a sample)", "export", f"{type(error).__name__}: {error}")


def _judge(name: str, target: Target, base: dict[str, Any], library: Library) -> Iterator[Finding]:
    def run(changes: Mapping[str, Any]) -> dict[str, Any]:
        return dict(flatten(_export(target, {**base, **changes})))

    for root in target.types:
        for each in places(library.shape(root), _export(target, base), root.partition(".")[2]):
            if isinstance(each, Misfit):
                yield Finding(each.rule, name, each.path, "schema", each.detail.replace("We read", "We write"))
    before, lost = run({}), set[str]()
    for mix in dependencies({figure: effect(before, run({figure: count + 1})) for figure, count in base.items()}):
        lost.update(figure.partition(".")[0] for figure in mix)
        if any(figure.partition(".")[0] not in target.waivers for figure in mix):
            payloads = tuple({f: base[f] + max(0, step * sign) for f, step in mix.items()} for sign in (-1, 1))
            rule, detail = (
                ("counts-merged", "They cannot be told apart") if len(mix) > 1 else ("field-dropped", "It is not")
            )
            yield Finding(rule, name, " and ".join(mix), "export", f"{detail} in the export.", payloads)
    for figure in target.waivers.keys() - lost:
        yield Finding("stale-waiver", name, figure, "export", "The figure survives.")
    for figure in (figure for figure in _OPTIONAL if figure not in lost):
        is_same, is_waived = run({figure: None}) == run({figure: 0}), figure in target.zero_for_unreported
        if is_same and not is_waived:
            yield Finding("absent-as-zero", name, figure, "export", "Not reported is written as 0.")
        elif is_waived and not is_same:
            yield Finding("stale-waiver", name, figure, "export", "Not reported and zero do differ.")
