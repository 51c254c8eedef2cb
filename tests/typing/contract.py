"""Checked by mypy, not run. Each ignored error must be found, or the comment is reported as unused."""

from decimal import Decimal
from typing import assert_type

import shim


def show(spent: shim.Usage, full: shim.Context | None) -> None: ...


meter = shim.Meter("claude-code")
show(meter.usage, meter.context)
show(meter.usage, meter.usage)  # type: ignore[arg-type]
_ = shim.Context(1) + shim.Context(1)  # type: ignore[operator]
_ = meter.usage + shim.Context(1)  # type: ignore[operator]
_ = meter.usage.input_tokens + 1  # type: ignore[operator]
meter.usage.input_tokens = 1  # type: ignore[misc]

assert_type(sum((call.usage for call in meter.calls), shim.Usage()), shim.Usage)
assert_type(shim.cost(shim.read("logs")).usd, Decimal)
assert_type(meter.threads["id"].context, shim.Context | None)
