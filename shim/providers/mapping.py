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
_DEEPEST_UNKNOWN = 32
# A usage object with one of these, and none of the source's own counts, comes from another source.
_MAIN_COUNTS = {
    *("input_tokens", "prompt_tokens", "inputTokens", "promptTokenCount", "prompt_token_count"),
    *("output_tokens", "completion_tokens", "outputTokens", "candidatesTokenCount", "candidates_token_count"),
}


def keep_unmapped(details: Details, problems: list[str], source: str, counts: Counts) -> None:
    """Keep each integer that no schema knows. Mappers call it only when some object has unknown fields."""
    for path, count in _unknown_integers(counts, "", known=True):
        details[UNMAPPED + path] = details.get(UNMAPPED + path, 0) + count
        problems.append(f"{source}: unknown count {path} is kept as details['{UNMAPPED}{path}']")


def _unknown_integers(value: object, path: str, *, known: bool, depth: int = 0) -> Iterator[tuple[str, int]]:
    if type(value) is int:
        if not known and value.bit_length() < 64:
            yield path, value
    elif isinstance(value, Counts):
        for name, field in value.__dict__.items():
            if isinstance(field, Counts | list):
                yield from _unknown_integers(field, f"{path}.{name}" if path else name, known=True)
        yield from _unknown_integers(value.__pydantic_extra__, path, known=False)
    elif depth > _DEEPEST_UNKNOWN:
        return
    elif isinstance(value, list):
        for item in value:
            yield from _unknown_integers(item, path, known=known, depth=depth + 1)
    elif isinstance(value, dict) and not known:
        for key, field in value.items():
            name = str(key).encode(errors="replace").decode()[:64]
            yield from _unknown_integers(field, f"{path}.{name}" if path else name, known=False, depth=depth + 1)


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
            if key.removeprefix(UNMAPPED) in _MAIN_COUNTS:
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
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def from_epoch(seconds: float | None) -> datetime | None:
    return datetime.fromtimestamp(seconds, UTC) if seconds and 0 < seconds < 1e11 else None


def dollars(amount: float | None) -> Decimal | None:
    return None if amount is None else Decimal(repr(amount))
