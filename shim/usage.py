"""Spend: token counts that add up."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from types import MappingProxyType
from typing import Any, Literal

from shim.errors import UsageError

COUNTS = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens", "reasoning_tokens")
UNSPLIT_CACHE = "cache.unsplit"
UNMAPPED = "unmapped."

_TERMS = {
    "uncached_input_tokens": ("input_tokens", "cache_read_tokens", "cache_write_tokens"),
    "total_tokens": ("input_tokens", "output_tokens"),
}
_NO_COUNTS = (None,) * len(COUNTS)
_NO_DETAILS: dict[str, int] = {}
_EXACT: frozenset[str] = frozenset()


class Usage:
    """Inclusive token counts. None is unreported, and `partial` names the counts that are lower bounds.

    `Usage()` means that nothing happened, and is the identity of addition.
    """

    # Slots behind properties: a frozen dataclass takes three times as long to build.
    __slots__ = ("_counts", "_details", "_partial")

    def __init__(
        self,
        input_tokens: int | None = None,
        cache_read_tokens: int | None = None,
        cache_write_tokens: int | None = None,
        output_tokens: int | None = None,
        reasoning_tokens: int | None = None,
        details: Mapping[str, int] | None = None,
        partial: Iterable[str] = _EXACT,
    ) -> None:
        self._counts = (input_tokens, cache_read_tokens, cache_write_tokens, output_tokens, reasoning_tokens)
        self._details = {**details} if details else _NO_DETAILS
        self._partial = frozenset(partial) if partial else _EXACT

    @classmethod
    def of(
        cls, counts: Iterable[int | None], details: Mapping[str, int] | None, partial: Iterable[str] = _EXACT
    ) -> Usage:
        """Build from counts in the order of `counts`."""
        return cls(*counts, details, partial)  # type: ignore[arg-type, call-arg]

    @property
    def counts(self) -> tuple[int | None, ...]:
        """Input, cache read, cache write, output and reasoning."""
        return self._counts

    @property
    def input_tokens(self) -> int | None:
        """The whole prompt, cache included."""
        return self._counts[0]

    @property
    def cache_read_tokens(self) -> int | None:
        return self._counts[1]

    @property
    def cache_write_tokens(self) -> int | None:
        return self._counts[2]

    @property
    def output_tokens(self) -> int | None:
        """The whole reply, reasoning included."""
        return self._counts[3]

    @property
    def reasoning_tokens(self) -> int | None:
        return self._counts[4]

    @property
    def details(self) -> Mapping[str, int]:
        """Finer counts under dotted keys, such as `cache_write.1h`."""
        return MappingProxyType(self._details)

    @property
    def partial(self) -> frozenset[str]:
        return self._partial

    @property
    def uncached_input_tokens(self) -> int | None:
        prompt = self.input_tokens
        cached = (self.cache_read_tokens or 0) + (self.cache_write_tokens or 0)
        return None if prompt is None else prompt - cached - self._details.get(UNSPLIT_CACHE, 0)

    @property
    def total_tokens(self) -> int | None:
        prompt = self.input_tokens
        return None if prompt is None else prompt + (self.output_tokens or 0)

    def is_exact(self, name: str) -> bool:
        """Whether a count, or every term of a derived figure, is free of the partial mark."""
        return self._partial.isdisjoint(_TERMS.get(name, (name,)))

    def __add__(self, other: Usage) -> Usage:
        if not isinstance(other, Usage):
            return NotImplemented
        counts: list[int | None] = []
        partial = self._partial | other._partial if other._partial else self._partial
        for left, right in zip(self._counts, other._counts):  # noqa: B905 (the keyword triples zip's cost)
            if left is not None and right is not None:
                counts.append(left + right)
            elif left is right:
                counts.append(None)
            elif not (self and other):
                return self or other
            else:
                partial |= {COUNTS[len(counts)]}
                counts.append(right if left is None else left)
        details = self._details or other._details
        if self._details and other._details:
            details = details.copy()
            for key, count in other._details.items():
                details[key] = details[key] + count if key in details else count
        total = object.__new__(Usage)
        total._counts, total._details, total._partial = tuple(counts), details, partial  # type: ignore[assignment]
        return total

    def __radd__(self, other: Literal[0]) -> Usage:
        """`sum()` starts from 0."""
        return self if type(other) is int and other == 0 else NotImplemented

    def __bool__(self) -> bool:
        """False only when nothing happened."""
        return self._counts != _NO_COUNTS or bool(self._details or self._partial)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Usage):
            return NotImplemented
        return self._counts == other._counts and self._details == other._details and self._partial == other._partial

    def __hash__(self) -> int:
        return hash((self._counts, frozenset(self._details.items()), self._partial))

    def __reduce__(self) -> tuple[Any, ...]:
        return Usage, (*self._counts, self._details, self._partial)

    def __repr__(self) -> str:
        shown = (f"{name}={value!r}" for name, value in self.to_dict().items() if value or value == 0)
        return f"Usage({', '.join(shown)})"

    def to_dict(self) -> dict[str, Any]:
        saved: dict[str, Any] = dict(zip(COUNTS, self._counts))  # noqa: B905
        saved["details"] = self._details.copy()
        saved["partial"] = sorted(self._partial)
        return saved

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> Usage:
        """The reverse of `to_dict`. A count that this version does not know is kept under `unmapped.`."""
        if not isinstance(saved, Mapping):
            raise UsageError("saved usage: not an object")
        details, partial = saved.get("details") or {}, saved.get("partial") or []
        if not isinstance(details, Mapping) or any(type(count) is not int for count in details.values()):
            raise UsageError("saved usage: details must hold integers")
        if not isinstance(partial, list | tuple) or any(type(name) is not str for name in partial):
            raise UsageError("saved usage: partial must be a list of names")
        for name in COUNTS:
            if (count := saved.get(name)) is not None and (type(count) is not int or count < 0):
                raise UsageError(f"saved usage: {name} is not a count")
        unknown = {
            UNMAPPED + name: count
            for name, count in saved.items()
            if type(count) is int and name not in COUNTS and name not in _TERMS
        }
        return cls.of(map(saved.get, COUNTS), {**details, **unknown}, partial)

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: object, _handler: object) -> Any:
        """Lets a Usage be a field of a pydantic model, in the form of `to_dict`."""
        from pydantic_core import core_schema

        return core_schema.no_info_plain_validator_function(
            lambda value: value if isinstance(value, cls) else cls.from_dict(value),
            serialization=core_schema.plain_serializer_function_ser_schema(lambda usage: usage.to_dict()),
        )


NOTHING = Usage()
# A call that reported nothing. Adding it to a sum marks every count of the sum partial.
UNREPORTED = Usage(partial=("input_tokens", "output_tokens"))
