"""Running the real readers on a sample, and flattening what they give at each stage."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from shim.accounts.tally import Tally
from shim.call import Call
from shim.meter import Meter
from shim.usage import COUNTS, UNMAPPED, Usage

Figures = dict[str, Any]

_OTHER = Usage(1, 1, 1, 1, 1, {"other": 1})
# Each way is judged alone, and belongs to a stage.
WAYS = {
    "parsed": "mapping",
    "left of +": "addition",
    "right of +": "addition",
    "in a running sum": "addition",
    "as JSON": "serialization",
    "in a saved meter": "serialization",
}


@dataclass(frozen=True)
class Outcome:
    figures: dict[str, Figures]  # for each way; without `unmapped.*`, which does not count as survival
    unmapped: bool
    problems: list[str]


def flatten(value: Any, path: str = "", view: Callable[[Usage], Usage] | None = None) -> Iterator[tuple[str, Any]]:
    if isinstance(value, Usage):
        seen = view(value) if view else value
        value = {
            **{name: getattr(seen, name) for name in COUNTS},
            "details": seen.details,
            "partial": str(sorted(seen.partial)),
        }
    elif is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in fields(value) if field.name != "problems"}
    if isinstance(value, Sequence) and not isinstance(value, str):
        value = dict(enumerate(value))
    if isinstance(value, Mapping):
        for key, child in value.items():
            yield from flatten(child, f"{path}.{key}" if path else str(key), view)
    elif value is not None:
        yield path, value


def _results(meter: Meter, copy_call: Callable[[Call], Call] | None = None) -> dict[str, Any]:
    return {
        "usage": meter.usage,
        "call": [copy_call(call) if copy_call else call for call in meter.calls],
        "by_model": meter.by_model,
        "reported_total": meter.reported_total,
        "context": meter.context,
        "reported_cost_usd": meter.reported_cost_usd,
        "turn": [{"reported_total": turn.reported_total} for turn in meter.turns],
        "thread": [{"reported_cost_usd": thread.reported_cost_usd} for thread in meter.threads.values()],
        "remainder": [
            {"usage": each.usage, **{name: getattr(each.span, name) for name in ("service_tier", "speed", "region")}}
            for each in meter.remainders
        ],
    }


def _through_json(value: Any) -> Any:
    return type(value).from_dict(json.loads(json.dumps(value.to_dict())))


def observe(source: str, events: Sequence[Any]) -> Outcome:
    """Unlike `Meter.feed`, it lets a mapper's error through."""
    meter = Meter(source)
    reader = meter._reader(source)
    for event in events:
        if not reader.passes_over(event):
            reader.take(event)
    results = _results(meter)
    ways = (
        flatten(results),
        flatten(results, view=lambda usage: usage + _OTHER),
        flatten(results, view=lambda usage: _OTHER + usage),
        flatten(results, view=lambda usage: Tally([usage, _OTHER] if usage else [_OTHER]).usage()),
        flatten(_results(meter, _through_json), view=_through_json),
        flatten(_results(_through_json(meter))),
    )
    figures = {way: dict(pairs) for way, pairs in zip(WAYS, ways, strict=True)}
    known = {way: {key: value for key, value in each.items() if UNMAPPED not in key} for way, each in figures.items()}
    return Outcome(known, known != figures, meter.problems)


def effect(before: Figures, after: Figures) -> dict[str, Fraction]:
    """How the numbers moved."""

    def number(value: Any) -> Fraction:
        return Fraction(value) if type(value) in (int, float, Decimal) else Fraction()

    changed = (key for key in {**before, **after} if before.get(key) != after.get(key))
    return {key: step for key in changed if (step := number(after.get(key)) - number(before.get(key)))}
