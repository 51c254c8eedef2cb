"""Finding what a model charged for each kind of token, at a time, tier, speed and prompt size."""

from __future__ import annotations

from bisect import bisect_left
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any

import genai_prices
from genai_prices.data_snapshot import DataSnapshot, get_snapshot
from genai_prices.types import ModelPrice, PriceCalculation, TieredPrices, TimeOfDateConstraint

_PROVIDERS = {
    "claude-code": "anthropic",
    "anthropic": "anthropic",
    "codex": "openai",
    "openai-chat": "openai",
    "openai-responses": "openai",
    "gemini": "google",
    "bedrock": "aws",
}
_STANDARD = (None, "", "standard", "default", "auto", "unspecified", "on_demand")


@dataclass(eq=False)
class Tariff:
    """Prices with no bands, so that the cost of a sum is the sum of the costs."""

    prices: ModelPrice
    _rates: dict[tuple[str, ...], Decimal] = field(default_factory=dict)

    @property
    def per_request(self) -> Decimal:
        return self.rate(())

    def rate(self, keys: tuple[str, ...]) -> Decimal:
        """The price of one unit that counts under all these keys of genai-prices, whose counts are inclusive."""
        if keys not in self._rates:
            price = self.prices.calc_price(genai_prices.Usage(**dict.fromkeys(keys, 1)))["total_price"]
            self._rates[keys] = price - self.per_request if keys else price
        return self._rates[keys]


@dataclass(frozen=True, eq=False)
class Bands:
    """A prompt above a threshold puts the whole request in the next band."""

    thresholds: list[int]
    tariffs: list[Tariff]

    @classmethod
    def of(cls, prices: ModelPrice) -> Bands:
        banded = [price for price in vars(prices).values() if isinstance(price, TieredPrices)]
        thresholds = sorted({tier.start for price in banded for tier in price.tiers})
        sizes = [0, *(start + 1 for start in thresholds)]
        flat = ({name: _price_at(price, size) for name, price in vars(prices).items()} for size in sizes)
        return cls(thresholds, [Tariff(ModelPrice(**each)) for each in flat])

    def tariff(self, prompt: int | None) -> Tariff:
        return self.tariffs[bisect_left(self.thresholds, prompt or 0)]


def _price_at(price: Any, prompt: int) -> Any:
    if not isinstance(price, TieredPrices):
        return price
    reached = [tier for tier in price.tiers if prompt > tier.start]
    return max(reached, key=lambda tier: tier.start).price if reached else price.base


class Listing:
    """One model at one tier and speed, over time."""

    def __init__(self, found: PriceCalculation, tier: str | None, speed: str | None) -> None:
        self._found = found
        wanted = {"processing" if tier == "batch" else "service_tier": tier, "speed": speed}
        self._context = {key: value for key, value in wanted.items() if value not in _STANDARD and value is not None}
        variants = found.model.price_variants or ()
        is_own_model = any(found.model is model for model in found.provider.models)
        offered = {item for variant in variants for item in variant.when.items()} if is_own_model else set()
        self.unpriced = [value for key, value in self._context.items() if (key, value) not in offered]
        dated = [*(found.model.prices if isinstance(found.model.prices, list) else ()), *variants]
        self._changes_by_day = any(each.constraint for each in dated)
        self._changes_by_hour = any(isinstance(each.constraint, TimeOfDateConstraint) for each in dated)
        self._by_time: dict[float, Bands] = {}
        self._by_prices: dict[str, Bands] = {}

    def at(self, time: datetime) -> Bands:
        period = time.timestamp() // (60 if self._changes_by_hour else 86_400) if self._changes_by_day else 0
        if period not in self._by_time:
            prices = self._found.model.calc_price(
                genai_prices.Usage(), self._found.provider, genai_request_timestamp=time, price_context=self._context
            ).model_price
            self._by_time[period] = self._by_prices.setdefault(repr(prices), Bands.of(prices))
        return self._by_time[period]


@dataclass
class PriceList:
    snapshot: DataSnapshot
    _listings: dict[tuple[str | None, ...], Listing | None] = field(default_factory=dict)

    def listing(self, source: str | None, model: str, tier: str | None, speed: str | None) -> Listing | None:
        key = source, model, tier, speed
        if key not in self._listings:
            found = _find(source, model)
            self._listings[key] = None if found is None else Listing(found, tier, speed)
        return self._listings[key]


def _find(source: str | None, model: str) -> PriceCalculation | None:
    """A compatible server or a gateway serves other vendors' models, so the name has a say too."""
    name = model.partition("[")[0].removeprefix("models/")
    gateway = ["openrouter"] if "/" in name else ["aws"] if "anthropic." in name else []
    for provider in (*gateway, _PROVIDERS.get(source or ""), None):
        try:
            return genai_prices.calc_price(genai_prices.Usage(), name, provider_id=provider)
        except LookupError:
            continue
    return None


_current: PriceList | None = None


def price_list() -> PriceList:
    """It follows genai-prices' own snapshot, which a host may update."""
    global _current
    if _current is None or _current.snapshot is not get_snapshot():
        _current = PriceList(get_snapshot())
    return _current
