"""Read-only views of a ledger's records, which cost nothing until an item is asked for."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any, TypeVar, overload

T = TypeVar("T")


class Listing(Sequence[T]):
    def __init__(self, records: Sequence[Any], show: Callable[[Any], T] | None = None) -> None:
        self._records, self._show = records, show

    def __len__(self) -> int:
        return len(self._records)

    def __iter__(self) -> Iterator[T]:
        return map(self._show, self._records) if self._show else iter(self._records)

    @overload
    def __getitem__(self, index: int) -> T: ...
    @overload
    def __getitem__(self, index: slice) -> list[T]: ...
    def __getitem__(self, index: int | slice) -> T | list[T]:
        if isinstance(index, slice):
            return list(Listing(self._records[index], self._show))
        item: T = self._show(self._records[index]) if self._show else self._records[index]
        return item

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Listing | list | tuple) and list(self) == list(other)

    def __repr__(self) -> str:
        return repr(list(self))


class Lookup(Mapping[str, T]):
    def __init__(self, keys: Collection[str], show: Callable[[str], T]) -> None:
        self._keys, self._show = keys, show

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Iterator[str]:
        return iter(self._keys)

    def __getitem__(self, key: str) -> T:
        return self._show(key)

    def __repr__(self) -> str:
        return repr(dict(self))
