"""Setting a provider's totals against the calls that they cover."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from shim.accounts.tally import Tally
from shim.call import Call
from shim.usage import COUNTS, NOTHING, Usage

UNKNOWN_MODEL = "unknown"

ByModel = Mapping[str, Usage]


def parts(call: Call) -> list[tuple[str, Usage, bool]]:
    """A call's spend by model, and whether an agent's totals include it.

    They leave out a compaction pass, and the attempt that a fallback replaced.
    """
    model = call.model or UNKNOWN_MODEL
    if not call.passes:
        return [(model, call.usage, True)]
    fell_back = any(part.kind == "fallback_message" for part in call.passes)
    left_out = ("compaction", "message") if fell_back else ("compaction",)
    return [(part.model or model, part.usage, part.kind not in left_out) for part in call.passes]


def by_model(usages: Iterable[tuple[str, Usage]]) -> dict[str, Usage]:
    sums: dict[str, Usage] = {}
    for model, usage in usages:
        sums[model] = sums[model] + usage if model in sums else usage
    return sums


def totalled(calls: Iterable[Call]) -> dict[str, Usage]:
    """What a total over these calls would show."""
    usages: dict[str, list[Usage]] = defaultdict(list)
    for call in calls:
        for model, usage, included in parts(call):
            if included:
                usages[model].append(usage)
    return {model: Tally(each).usage() for model, each in usages.items()}


def summed(totals: ByModel) -> Usage:
    return sum(totals.values(), NOTHING)


def _have_piles(left: Usage, right: Usage) -> bool:
    """Where both report the same cache counts, uncached input is a pile of its own, which they cannot make up for."""
    same_writes = (left.cache_write_tokens is None) == (right.cache_write_tokens is None)
    return same_writes and left.cache_read_tokens is not None and right.cache_read_tokens is not None


def excess(total: Usage, part: Usage) -> Usage:
    """What `total` has beyond `part`, never below zero in any count."""
    pairs = zip(total.counts, part.counts, strict=True)
    prompt, read, write, *others = (None if a is None else max(0, a - (b or 0)) for a, b in pairs)
    if prompt is not None and _have_piles(total, part):
        uncached = max(0, (total.uncached_input_tokens or 0) - (part.uncached_input_tokens or 0))
        prompt = uncached + (read or 0) + (write or 0)
    details = {key: max(0, count - part.details.get(key, 0)) for key, count in total.details.items()}
    return Usage.of((prompt, read, write, *others), details, total.partial)


def holds(total: Usage, part: Usage) -> bool:
    """Whether `part` can be part of `total`."""
    if _have_piles(total, part) and (total.uncached_input_tokens or 0) < (part.uncached_input_tokens or 0):
        return False
    return all(a is None or a >= (b or 0) for a, b in zip(total.counts, part.counts, strict=True))


def is_zero(usage: Usage) -> bool:
    return not any(usage.counts) and not any(usage.details.values())


def completed(calls: Usage, remainder: Usage) -> Usage:
    """Calls and the remainder of a total that covers them. Each count that the total reports is exact."""
    vouched = {name for name, count in zip(COUNTS, remainder.counts, strict=True) if count is not None}
    total = calls + remainder
    return Usage.of(total.counts, total.details, (calls.partial - vouched) | remainder.partial)


def at_least(usage: Usage, floor: Usage) -> Usage:
    """The larger of the two in every count."""
    return completed(usage, excess(floor, usage))


def growth(later: ByModel, earlier: ByModel) -> dict[str, Usage]:
    steps = {model: excess(total, earlier.get(model, NOTHING)) for model, total in later.items()}
    return {model: step for model, step in steps.items() if not is_zero(step)}


def best_fit(usage: Usage, room: ByModel) -> str | None:
    """The model whose total most likely includes spend that goes by another name, or by none."""
    sizes = {model: spare.input_tokens or 0 for model, spare in room.items() if holds(spare, usage)}
    choose = max if usage.input_tokens is None else min
    return choose(sizes, key=sizes.__getitem__, default=None)


def assign(calls: ByModel, totals: ByModel) -> dict[str, list[str]]:
    """For each model of the totals, the models of the calls that it covers.

    Totals go by the requested model and calls by the one that answered, so the names can differ.
    """
    covered = {model: [model] if model in calls else [] for model in totals}
    room = {model: excess(total, calls.get(model, NOTHING)) for model, total in totals.items()}
    for model in sorted(calls.keys() - totals.keys()):
        if (fit := best_fit(calls[model], room)) is not None:
            covered[fit].append(model)
            room[fit] = excess(room[fit], calls[model])
    return covered


@dataclass(slots=True)
class Settlement:
    spend: dict[str, Usage]  # by model: the calls and the remainder
    remainder: dict[str, Usage] = field(default_factory=dict)  # by model: known only from the totals
    covered: bool = False  # whether the totals include every call


def without_estimate(total: Usage, calls: Usage) -> Usage:
    """Where finished calls explain a total's whole input, any further output is the agent's guess at a cut reply."""
    if total.input_tokens != calls.input_tokens or not calls.is_exact("output_tokens"):
        return total
    if (total.output_tokens or 0) <= (calls.output_tokens or 0):
        return total
    prompt, read, write, _, reasoning = total.counts
    return Usage(prompt, read, write, calls.output_tokens, reasoning, total.details, {*total.partial, "output_tokens"})


def settle(calls: ByModel, totals: ByModel, *, estimates: bool = False) -> Settlement:
    assigned = assign(calls, totals)
    settlement = Settlement(dict(calls), covered=sum(map(len, assigned.values())) == len(calls))
    for requested, models in assigned.items():
        seen = sum((calls[model] for model in models), NOTHING)
        remainder = excess(without_estimate(totals[requested], seen) if estimates else totals[requested], seen)
        name = models[0] if models and models[0] != UNKNOWN_MODEL else requested
        settlement.remainder[name] = remainder
        if (totals[requested].input_tokens or 0) < (seen.input_tokens or 0):
            # The total left some call out, so it vouches for none.
            settlement.covered = False
            figures = calls.get(name, NOTHING) + remainder
            settlement.spend[name] = Usage.of(figures.counts, figures.details, figures.partial | seen.partial)
            continue
        no_remainder = excess(remainder, remainder)
        for model in {*models, name}:
            settlement.spend[model] = completed(calls.get(model, NOTHING), remainder if model == name else no_remainder)
    return settlement
