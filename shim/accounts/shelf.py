"""The list of a ledger's calls. A folder of logs has very many, so older ones can be packed away."""

from __future__ import annotations

import pickle
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from datetime import UTC, datetime
from itertools import chain, starmap
from operator import attrgetter
from typing import Any

from shim.call import Call
from shim.usage import Usage

_BOX = 256  # calls that are packed together
_MOST_OPEN_BOXES = 4
_NAMES = [field.name for field in fields(Call)]
_USAGE, _TIME = _NAMES.index("usage"), _NAMES.index("time")


def _pack(calls: list[Call]) -> bytes:
    """Columns of plain values take a tenth of the objects' memory. These bytes never leave the process."""
    columns: list[Any] = list(zip(*map(attrgetter(*_NAMES), calls), strict=True))
    columns[_USAGE] = [usage.__reduce__()[1] for usage in columns[_USAGE]]
    columns[_TIME] = [time and time.timestamp() for time in columns[_TIME]]
    return pickle.dumps(columns)


def _unpack(box: bytes) -> list[Call]:
    columns = pickle.loads(box)
    columns[_USAGE] = starmap(Usage, columns[_USAGE])
    columns[_TIME] = [time and datetime.fromtimestamp(time, UTC) for time in columns[_TIME]]
    return list(map(Call, *columns))


class Shelf(Sequence[Call]):
    def __init__(self, calls: Iterable[Call] = ()) -> None:
        self.loose = list(calls)  # those after the packed ones
        self._packed = 0
        self._boxes: list[bytes] = []
        self._open: dict[int, list[Call]] = {}
        self._replaced: dict[int, Call] = {}

    def pack(self) -> None:
        """Pack all the full boxes that there are. The last call stays loose."""
        count = (len(self.loose) - 1) // _BOX * _BOX
        if count > 0:
            self._boxes += (_pack(self.loose[start : start + _BOX]) for start in range(0, count, _BOX))
            self._packed += count
            del self.loose[:count]

    def __len__(self) -> int:
        return self._packed + len(self.loose)

    def __iter__(self) -> Iterator[Call]:
        return chain(map(self.__getitem__, range(self._packed)), self.loose)

    def __getitem__(self, index: Any) -> Any:
        if type(index) is not int or index < 0:
            chosen = range(len(self))[index]
            return self[chosen] if isinstance(chosen, int) else [self[each] for each in chosen]
        if index >= self._packed:
            return self.loose[index - self._packed]
        box, place = divmod(index, _BOX)
        if box not in self._open:
            if len(self._open) == _MOST_OPEN_BOXES:
                del self._open[next(iter(self._open))]
            self._open[box] = _unpack(self._boxes[box])
        return self._replaced.get(index) or self._open[box][place]

    def __setitem__(self, index: int, call: Call) -> None:
        if index >= self._packed:
            self.loose[index - self._packed] = call
        else:
            self._replaced[index] = call

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: object, handler: Any) -> Any:
        """It is saved as a plain list."""
        from pydantic_core import core_schema

        calls = handler.generate_schema(list[Call])
        as_list = core_schema.plain_serializer_function_ser_schema(lambda shelf: list(shelf), return_schema=calls)
        return core_schema.no_info_after_validator_function(cls, calls, serialization=as_list)
