"""A sum of usages that a term can be taken out of again, as when a placeholder gives way to the real count."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import chain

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
        for name, column in zip(COUNTS, zip(*[usage.counts for usage in usages], strict=True), strict=True):
            if reports := self.terms - column.count(None):
                self._sums[name], self._reports[name] = sum(filter(None, column)), reports
        details = [usage.details for usage in usages]
        for key, reports in Counter(chain.from_iterable(details)).items():
            self._sums[f".{key}"], self._reports[f".{key}"] = (sum([each.get(key, 0) for each in details]), reports)
        for usage in usages:
            for name in usage.partial:
                self._marks[name] = self._marks.get(name, 0) + 1

    def add(self, other: Tally, sign: int = 1) -> None:
        self.terms += sign * other.terms
        for own, theirs in ((self._sums, other._sums), (self._reports, other._reports), (self._marks, other._marks)):
            for name, amount in theirs.items():
                own[name] = own.get(name, 0) + sign * amount

    def usage(self) -> Usage:
        if not self.terms:
            return NOTHING
        figures = {name: self._sums[name] for name, reports in self._reports.items() if reports}
        partial = [name for name, marks in self._marks.items() if marks]
        partial += [name for name in COUNTS if 0 < self._reports.get(name, 0) < self.terms]
        details = {name[1:]: amount for name, amount in figures.items() if name[0] == "."}
        return Usage.of(map(figures.get, COUNTS), details, partial)
