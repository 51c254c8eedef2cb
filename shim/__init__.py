"""One lossless contract for LLM token usage."""

from importlib import import_module
from typing import TYPE_CHECKING

from shim.call import Call, Context, Pass
from shim.errors import UsageError
from shim.sources import SOURCES, parse
from shim.usage import Usage

__all__ = [
    "SOURCES",
    "Call",
    "Context",
    "Cost",
    "Meter",
    "Pass",
    "Thread",
    "Turn",
    "Usage",
    "UsageError",
    "cost",
    "exports",
    "parse",
    "read",
]

if TYPE_CHECKING:
    from shim import exports
    from shim.logs import read
    from shim.meter import Meter, Thread, Turn
    from shim.pricing import Cost, cost
else:
    # Loaded on first use, so that a program that only parses responses starts quickly.
    _LAZY = {"Meter": "meter", "Thread": "meter", "Turn": "meter", "Cost": "pricing", "cost": "pricing", "read": "logs"}

    def __getattr__(name):
        if name == "exports":
            return import_module("shim.exports")
        if name not in _LAZY:
            raise AttributeError(f"module 'shim' has no attribute {name!r}")
        globals()[name] = value = getattr(import_module(f"shim.{_LAZY[name]}"), name)
        return value
