"""Small pieces that every mapper needs."""

from collections.abc import Iterator
from datetime import UTC, datetime
from decimal import Decimal

from shim.errors import UsageError
from shim.usage import COUNTS, UNMAPPED, UNREPORTED, Usage
from shim_models.base import Counts

Details = dict[str, int]

UNSPLIT_TOTAL = "total.unsplit"
OPEN_OUTPUT = frozenset({"output_tokens"})
_SCALARS = {int, float, str, bool}
_DEEPEST_UNKNOWN = 32
# A usage object with one of these, and none of the source's own counts, comes from another source.
MAIN_COUNTS = {
    *("input_tokens", "prompt_tokens", "inputTokens", "promptTokenCount", "prompt_token_count"),
    *("output_tokens", "completion_tokens", "outputTokens", "candidatesTokenCount", "candidates_token_count"),
}


def keep_unmapped(details: Details, problems: list[str], source: str, counts: Counts, path: str = "") -> None:
    """Keep each integer that no schema knows. Mappers call it only when some object has unknown fields."""
    for name, value in (counts.__pydantic_extra__ or {}).items():
        if value or type(value) is int:
            for key, count in _integers({name: value}, path, _DEEPEST_UNKNOWN):
                details[UNMAPPED + key] = details.get(UNMAPPED + key, 0) + count
                problems.append(f"{source}: unknown count {key} is kept as details['{UNMAPPED}{key}']")
    for name, value in counts.__dict__.items():
        if value is not None and type(value) not in _SCALARS:
            for part in value if type(value) is list else (value,):
                if Counts in type(part).__mro__:  # `isinstance` is slow on a model
                    keep_unmapped(details, problems, source, part, f"{path}{name}.")


def _integers(value: object, path: str, depth: int) -> Iterator[tuple[str, int]]:
    if type(value) is int and value.bit_length() < 64:
        yield path.removesuffix("."), value
    elif isinstance(value, list) and depth:
        for item in value:
            yield from _integers(item, path, depth - 1)
    elif isinstance(value, dict) and depth:
        for key, field in value.items():
            yield from _integers(field, f"{path}{str(key).encode(errors='replace').decode()[:64]}.", depth - 1)


def add_lifetimes(details: Details, five_minutes: int | None, one_hour: int | None) -> None:
    if five_minutes is not None:
        details["cache_write.5m"] = five_minutes
    if one_hour is not None:
        details["cache_write.1h"] = one_hour


def checked(
    source: str,
    problems: list[str],
    prompt: int | None,
    read: int | None,
    write: int | None,
    output: int | None,
    reasoning: int | None,
    details: Details,
    total: int | None = None,
    total_field: str = "",
) -> Usage:
    """A Usage of inclusive counts. What contradicts another count or the provider's total is kept and reported."""
    if prompt is None or output is None:
        return _incomplete(source, (prompt, read, write, output, reasoning), details, total)
    if total is not None and total != prompt + output:
        problems.append(f"{source}: {total_field} is {total}, but the counts add up to {prompt + output}")
    if (read or 0) + (write or 0) > prompt:
        problems.append(
            f"{source}: the cache counts add up to {(read or 0) + (write or 0)}, above the input of {prompt}"
        )
    if reasoning and reasoning > output:
        problems.append(f"{source}: reasoning is {reasoning}, above the output of {output}")
    return Usage(prompt, read, write, output, reasoning, details)


def _incomplete(source: str, counts: tuple[int | None, ...], details: Details, total: int | None) -> Usage:
    usage = Usage.of(counts, details)
    if usage.input_tokens is None and usage.output_tokens is None:
        for key in details:
            if key.removeprefix(UNMAPPED) in MAIN_COUNTS:
                raise foreign_usage(source, f"usage.{key.removeprefix(UNMAPPED)}")
    if total is not None:
        details[UNSPLIT_TOTAL] = max(0, total - (usage.input_tokens or 0) - (usage.output_tokens or 0))
    missing = [name for name, count in zip(COUNTS, counts, strict=True) if count is None and name in UNREPORTED.partial]
    usage = Usage.of(counts, details, missing)
    return UNREPORTED if usage == UNREPORTED else usage


def foreign_usage(source: str, field: str) -> UsageError:
    return UsageError(f"{source}: {field} is in another source's shape, and none of this source's counts is there")


def unfinished(usage: Usage) -> Usage:
    """The usage of a reply that is still coming, or was cut off."""
    growing = OPEN_OUTPUT if usage.reasoning_tokens is None else OPEN_OUTPUT | {"reasoning_tokens"}
    return Usage.of(usage.counts, usage.details, usage.partial | growing if usage.partial else growing)


def moment(text: str | None) -> datetime | None:
    """A time without a zone is taken as UTC."""
    try:
        time = datetime.fromisoformat(text)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return None
    if not 1970 < time.year < 9999:  # so that it can be shown in any zone
        return None
    return time if time.tzinfo is UTC else time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def from_epoch(seconds: float | None) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds and 0 < seconds < 1e11 else None


def dollars(amount: float | None) -> Decimal | None:
    return None if amount is None else Decimal(repr(amount))
