"""Seeded raw material: token counts, ids, times and text."""

import json
import random
from datetime import UTC, datetime, timedelta
from operator import add
from typing import NamedTuple

_WORDS = (  # noqa: SIM905
    "path value items result config index buffer request reply node parent cache error name width offset client "
    "queue token message type user state event model limit line count total reader"
).split()
_LINES = (
    "def {0}_{1}(self, {2}, {3}=None):",
    '    """Return the {0} of each {1} in the {2}."""',
    "    if {0} is not None and len({1}.{2}) > {n}:",
    '        raise ValueError(f"bad {0}: {{{1}!r}}\\n")',
    "    {0}_{1} = [{2}.{3} for {2} in self.{1}_{0}]",
    "\tconst {0} = await {1}.{2}({{ {3}: {n} }});",
    "    # The {0} holds the {1} until the {2} has a {3}.",
    "src/{0}/{1}_{2}.py:{n}:    return self.{3}",
    "",
)
# Some of these look like usage, as code about agents does. A reader that only searches for words trips on them.
_RARE_LINES = (
    '{0} = re.compile(r"^\\s*(\\w+)\\\\{1}$")',
    "\x1b[32m✓\x1b[0m {0} → größe, 日本語 🙂",
    "usage: {0} [-h] [--{1} N]",
    '{{"type":"assistant","usage":{{"input_tokens":{n},"output_tokens":7}},"token_count":{n}}}',
)


class Totals(NamedTuple):
    """The figures that every answer is checked on."""

    input_tokens: int
    cache_read_tokens: int
    cache_write_tokens: int
    output_tokens: int

    @classmethod
    def of(cls, usage):
        """From a `Usage`, or its saved form."""
        return cls(
            *((usage.get(name) if isinstance(usage, dict) else getattr(usage, name)) or 0 for name in cls._fields)
        )


class Counts(NamedTuple):
    """What a call, or several, really used."""

    uncached: int = 0
    read: int = 0
    write: int = 0
    output: int = 0
    reasoning: int = 0

    def __add__(self, other):
        return Counts(*map(add, self, other))

    @property
    def prompt(self):
        return self.uncached + self.read + self.write

    @property
    def totals(self):
        return Totals(self.prompt, self.read, self.write, self.output)


def compact(value):
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


class Dice(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.now = datetime(2026, 6, 1, tzinfo=UTC)
        templates = self.choices(_LINES + _RARE_LINES, [40] * len(_LINES) + [4, 2, 1, 0.2], k=10_000)
        self._code = "\n".join(line.format(*self.choices(_WORDS, k=4), n=self.randrange(999)) for line in templates)

    def counts(self):
        output, write = self.randint(40, 1500), self.randint(0, 4000)
        return Counts(self.randint(1, 300), self.randint(10_000, 150_000), write, output, self.randrange(output // 2))

    def text(self, median, spread=0.7):
        """Code-like text of a long-tailed length."""
        length = min(1 + int(median * self.lognormvariate(0, spread)), len(self._code))
        start = self.randint(0, len(self._code) - length)
        return self._code[start : start + length]

    def hex(self, digits):
        return f"{self.getrandbits(4 * digits):0{digits}x}"

    def uuid(self):
        """Version 7, which sorts by time: Codex's readers rely on that."""
        time, rest = f"{int(self.tick().timestamp() * 1000):012x}", self.hex(18)
        return f"{time[:8]}-{time[8:]}-7{rest[:3]}-a{rest[3:6]}-{rest[6:]}"

    def tick(self, seconds=0.4):
        self.now += timedelta(seconds=seconds)
        return self.now

    def timestamp(self):
        return self.tick().isoformat(timespec="milliseconds").replace("+00:00", "Z")
