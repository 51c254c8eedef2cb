"""The `--since`, `--until` and `--timezone` options."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import date, datetime, time, tzinfo
from zoneinfo import ZoneInfo

from shim.errors import UsageError


@dataclass(frozen=True)
class Period:
    since: datetime | None
    until: datetime | None
    zone: tzinfo | None  # None is the local one

    @classmethod
    def parse(cls, since: str | None, until: str | None, zone_name: str | None) -> Period:
        try:
            zone = ZoneInfo(zone_name) if zone_name else None
        except (KeyError, ValueError, OSError):
            raise UsageError(f"--timezone: no zone named {zone_name}; try UTC or Europe/Paris") from None
        period = cls(_edge("--since", since, time.min, zone), _edge("--until", until, time.max, zone), zone)
        if period.since and period.until and period.since > period.until:
            raise UsageError("--since is after --until")
        return period

    @property
    def is_bounded(self) -> bool:
        return self.since is not None or self.until is not None

    def holds(self, moment: datetime) -> bool:
        return (self.since is None or self.since <= moment) and (self.until is None or moment <= self.until)

    def overlaps(self, first: datetime, last: datetime) -> bool:
        return (self.since is None or self.since <= last) and (self.until is None or first <= self.until)


def _edge(option: str, text: str | None, time_of_day: time, zone: tzinfo | None) -> datetime | None:
    if text is None:
        return None
    try:
        is_day = len(text) <= len("2027-01-31")
        edge = datetime.combine(date.fromisoformat(text), time_of_day) if is_day else datetime.fromisoformat(text)
        return edge if edge.tzinfo else edge.replace(tzinfo=zone).astimezone(zone)
    except (ValueError, OverflowError, OSError):
        raise UsageError(f"{option}: {text} is not a day or a time, as 2027-01-31 or 2027-01-31T09:00") from None
