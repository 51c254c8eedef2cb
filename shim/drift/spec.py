"""What the gate is told about a source. It believes none of it without a probe."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

# The root type in the vendored schemas, as "file.Type", and a payload of that type.
Event = tuple[str, dict[str, Any]]
# Events fed in order to a new meter.
Sample = Sequence[Event]


@dataclass(frozen=True)
class Spec:
    """A field is named by the end of its path, as `usage.queue_time` or `queue_time`."""

    # Together they hold every field that we read, so that the gate sees one that upstream removes or retypes.
    samples: Sequence[Sample]
    waivers: Mapping[str, str] = field(default_factory=dict)  # each with its reason
    totals: Mapping[str, Sequence[str]] = field(default_factory=dict)  # each with the counts beside it that it sums
    spellings: Sequence[Sequence[str]] = ()  # names of one count
    zero_is_absent: Sequence[str] = ()  # where the source leaves zeros out, or a zero means nothing
