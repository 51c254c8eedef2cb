"""Pricing each request and pass by itself, and adding."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from shim.accounts.books import Remainder
from shim.accounts.tally import Tally
from shim.accounts.totals import UNKNOWN_MODEL, is_zero
from shim.call import TOOL_PROMPT, Call
from shim.meter import Meter
from shim.usage import UNSPLIT_CACHE, Usage

if TYPE_CHECKING:
    from shim.pricing.tariffs import Bands, Tariff

PARTS = ("uncached_input", "cache_read", "cache_write", "output", "tools")
_MODALITIES = ("text", "audio", "image", "video")
_PRICED_COUNTS = {"input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens"}
_LOWER_BOUNDS = "some counts are lower bounds"
# Charged for, but genai-prices has no unit for them.
_UNPRICED_DETAILS = (
    *("cache_write.30m", "cache_write.12h", UNSPLIT_CACHE, "total.unsplit"),
    *("tool.image_gen.input", "tool.image_gen.output", "tool.search_sources"),
)


@dataclass(frozen=True, slots=True)
class Cost:
    """In US dollars, at list prices. A partial cost leaves something out, and `reasons` says what."""

    uncached_input: Decimal = Decimal()
    cache_read: Decimal = Decimal()
    cache_write: Decimal = Decimal()
    output: Decimal = Decimal()
    tools: Decimal = Decimal()
    reasons: tuple[str, ...] = ()
    reported_usd: Decimal | None = None  # the provider's own figure

    @property
    def usd(self) -> Decimal:
        return self.uncached_input + self.cache_read + self.cache_write + self.output + self.tools

    @property
    def partial(self) -> bool:
        return bool(self.reasons)

    def to_dict(self) -> dict[str, Any]:
        amounts = {name: getattr(self, name) for name in ("usd", *PARTS, "reported_usd")}
        numbers = {name: None if amount is None else float(amount) for name, amount in amounts.items()}
        return {**numbers, "partial": self.partial, "reasons": list(self.reasons)}


def cost(spend: Call | Meter) -> Cost:
    """Price a call or all of a meter's spend."""
    if isinstance(spend, Call):
        return price([spend], [], [spend.usage], spend.source, spend.cost_usd)
    if not isinstance(spend, Meter):
        raise TypeError("cost takes a Call or a Meter: a Usage has no model, and its calls may be in different bands")
    return price(spend.calls, spend.remainders, spend.by_model.values(), spend.source, spend.reported_cost_usd)


def price(
    calls: Iterable[Call],
    remainders: Iterable[Remainder],
    totals: Iterable[Usage],
    source: str | None,
    reported: Decimal | None = None,
) -> Cost:
    """`totals` are what the calls and remainders add up to. Their marks say whether the counts are complete."""
    bill = _Bill()
    for call in calls:
        for part in call.passes or (call,):
            model = part.model or call.model
            if bands := bill.bands(call.source, model, call.service_tier, call.speed, call.time, part.usage):
                bill.requests[bands.tariff(part.usage.input_tokens)].append(part.usage)
    for remainder in remainders:
        bill.add_remainder(remainder, source)
    bill.reasons.update(dict.fromkeys(_lower_bounds(totals)))
    return bill.total(reported)


def combined(costs: Sequence[Cost], totals: Iterable[Usage], reported: Decimal | None = None) -> Cost:
    """The sum of costs. A part can be a lower bound where the whole is exact, so the marks of `totals` decide."""
    amounts = {part: sum((getattr(each, part) for each in costs), Decimal()) for part in PARTS}
    reasons = dict.fromkeys(reason for each in costs for reason in each.reasons if reason != _LOWER_BOUNDS)
    return Cost(**amounts, reasons=(*reasons, *_lower_bounds(totals)), reported_usd=reported)


def _lower_bounds(totals: Iterable[Usage]) -> list[str]:
    """The reason to give, if a count that has a price is partial."""
    is_short = any(not _PRICED_COUNTS.isdisjoint(usage.partial) for usage in totals)
    return [_LOWER_BOUNDS] if is_short else []


class _Bill:
    def __init__(self) -> None:
        from shim.pricing.tariffs import price_list

        self._prices, self._now = price_list(), datetime.now(UTC)
        self.requests: dict[Tariff, list[Usage]] = defaultdict(list)
        self.totals: dict[Tariff, list[Usage]] = defaultdict(list)
        self.reasons: dict[str, None] = {}

    def bands(
        self,
        source: str | None,
        model: str | None,
        tier: str | None,
        speed: str | None,
        time: datetime | None,
        usage: Usage,
    ) -> Bands | None:
        listing = self._prices.listing(source, model, tier, speed) if model and model != UNKNOWN_MODEL else None
        if listing is None:
            if not is_zero(usage):
                is_named = model not in (None, UNKNOWN_MODEL)
                self.reasons[f"no price for the model {model}" if is_named else "the model is not known"] = None
            return None
        for name in listing.unpriced:
            self.reasons[f"no {name} price for {model}, so the standard one is used"] = None
        return listing.at(time or self._now)

    def add_remainder(self, remainder: Remainder, source: str | None) -> None:
        span, model, usage = remainder.span, remainder.model, remainder.usage
        time = max(remainder.times, default=None)
        if bands := self.bands(source, model, span.service_tier, span.speed, time, usage):
            self.totals[bands.tariff(0)].append(usage)
            # It may also be the rest of a call that was seen in part, and that call's prompt sets the band.
            unfinished = (call.usage for call in remainder.calls if call.model == model and call.usage.partial)
            prompt = (usage.input_tokens or 0) + max((each.input_tokens or 0 for each in unfinished), default=0)
            if bands.tariff(prompt) is not bands.tariff(0):
                self.reasons[f"some {model} spend is known only as a total, and a higher band could apply"] = None

    def total(self, reported: Decimal | None) -> Cost:
        amounts = dict.fromkeys(PARTS, Decimal())
        for tariff in dict.fromkeys((*self.requests, *self.totals)):
            usages = [*self.requests[tariff], *self.totals[tariff]]
            usage = usages[0] if len(usages) == 1 else Tally(usages).usage()
            amounts["tools"] += tariff.per_request * len(self.requests[tariff])
            for part, keys, count in _units(usage):
                if count:
                    amounts[part] += tariff.rate(keys) * count
            unpriced = [key for key in _UNPRICED_DETAILS if usage.details.get(key)]
            if usage.details.get("tool.web_search") and not tariff.rate(("web_searches",)):
                unpriced.append("tool.web_search")
            self.reasons.update(dict.fromkeys(f"no price of its own for {key}" for key in unpriced))
        if min(amounts.values()) < 0:
            self.reasons["the counts contradict each other"] = None
        return Cost(
            **{part: max(amount, Decimal()) for part, amount in amounts.items()},
            reasons=tuple(self.reasons),
            reported_usd=reported,
        )


def _units(usage: Usage) -> Iterator[tuple[str, tuple[str, ...], int]]:
    """Split inclusive counts into piles that do not overlap: the part of the cost, genai-prices' keys, the count."""
    details = usage.details
    prompt, read, write, output = ("input_tokens",), ("cache_read_tokens",), ("cache_write_tokens",), ("output_tokens",)
    uncached_piles = {("input_tool_tokens",): details.get(TOOL_PROMPT, 0)}
    read_piles: dict[tuple[str, ...], int] = {}
    output_piles = {("output_reasoning_tokens",): usage.reasoning_tokens or 0}
    for kind in _MODALITIES:
        cached = details.get(f"cache_read.{kind}", 0)
        read_piles[f"input_{kind}_tokens", f"cache_{kind}_read_tokens"] = cached
        uncached_piles[(f"input_{kind}_tokens",)] = details.get(f"input.{kind}", cached) - cached
        output_piles[(f"output_{kind}_tokens",)] = details.get(f"output.{kind}", 0)
    write_piles = {(f"cache_write_{ttl}_tokens",): details.get(f"cache_write.{ttl}", 0) for ttl in ("5m", "1h")}
    # Cache tokens of unknown kind are priced as reads, the cheaper kind.
    reads = (usage.cache_read_tokens or 0) + details.get(UNSPLIT_CACHE, 0)
    for part, keys, whole, piles in (
        ("uncached_input", prompt, usage.uncached_input_tokens, uncached_piles),
        ("cache_read", prompt + read, reads, read_piles),
        ("cache_write", prompt + write, usage.cache_write_tokens, write_piles),
        ("output", output, usage.output_tokens, output_piles),
    ):
        yield part, keys, (whole or 0) - sum(piles.values())
        yield from ((part, keys + finer, count) for finer, count in piles.items())
    yield "tools", ("web_searches",), details.get("tool.web_search", 0)
