"""A sum of usages that a term can be taken out of again, as when a placeholder gives way to the real count."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence

from shim.usage import COUNTS, NOTHING, Usage


class Tally:
    """Gives what `sum()` gives over the terms that are in it."""

    __slots__ = ("_marks", "_reports", "_sums", "terms")

    def __init__(self, usages: Sequence[Usage] = ()) -> None:
        """None of the usages may be `Usage()`."""
        self.terms = len(usages)
        self._sums: dict[str, int] = {}
        self._reports: dict[str, int] = {}  # how many terms report each count and detail
        self._marks: dict[str, int] = {}  # how many terms mark each count partial
        if not usages:
            return
        for name, column in zip(COUNTS, zip(*[usage._counts for usage in usages], strict=True), strict=True):
            if reports := self.terms - column.count(None):
                self._sums[name], self._reports[name] = sum(filter(None, column)), reports
        # Like calls have the same keys, so their details can be summed in columns too.
        rows: dict[tuple[str, ...], list[Iterable[int]]] = defaultdict(list)
        for usage in usages:
            rows[tuple(usage._details)].append(usage._details.values())
            for name in usage._partial:
                self._marks[name] = self._marks.get(name, 0) + 1
        for keys, values in rows.items():
            for key, column in zip(keys, zip(*values, strict=True), strict=True):
                self._sums[f".{key}"] = self._sums.get(f".{key}", 0) + sum(column)
                self._reports[f".{key}"] = self._reports.get(f".{key}", 0) + len(column)

    def add(self, other: Tally, sign: int = 1) -> None:
        self.terms += sign * other.terms
        for own, theirs in ((self._sums, other._sums), (self._reports, other._reports), (self._marks, other._marks)):
            for name, amount in theirs.items():
                own[name] = own.get(name, 0) + sign * amount

    def swap(self, old: Usage, new: Usage) -> None:
        """Replace one term. `Usage()` stands for no term."""
        if old != new:
            self.add(Tally([old] if old else []), -1)
            self.add(Tally([new] if new else []))

    def usage(self) -> Usage:
        if not self.terms:
            return NOTHING
        figures = {name: self._sums[name] for name, reports in self._reports.items() if reports}
        partial = [name for name, marks in self._marks.items() if marks]
        partial += [name for name in COUNTS if 0 < self._reports.get(name, 0) < self.terms]
        details = {name[1:]: amount for name, amount in figures.items() if name[0] == "."}
        return Usage.of(map(figures.get, COUNTS), details, partial)
