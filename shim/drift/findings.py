"""What the gate reports."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from shim.drift.shapes import UnknownConstruct

# The rule names are stable: other tools may match on them.
REMEDIES = {
    "field-dropped": "Map it in shim/providers/ and add it to the source's samples, or waive it there with a reason.",
    "counts-merged": "Keep each count in a figure of its own, or declare them as spellings of one count.",
    "absent-as-zero": "Pass None on for a count that is not there.",
    "unknown-dropped": "Call keep_unmapped when this object has unknown fields.",
    "field-removed": "Find what replaced it upstream, then change the mapper and the source's samples.",
    "field-retyped": "Read the new type in the mapper, then change the source's samples.",
    "stale-waiver": "Delete the waiver.",
    "unknown-construct": "Teach shim/drift/shapes.py the construct, or leave the type out in sources.toml.",
    "mapper-error": "Fix the mapper, or the sample that it fails on.",
}
_STAGE_REMEDIES = {
    "addition": "Make Usage.__add__ and Tally carry every count and detail.",
    "serialization": "Make to_dict and from_dict carry every count and detail.",
    "export": "Write it in shim/exports/, or waive it in shim/drift/targets.py with a reason.",
}


@dataclass(frozen=True)
class Finding:
    rule: str
    source: str
    field: str
    stage: str  # schema, mapping, addition, serialization or export
    detail: str
    payloads: tuple[Any, ...] = ()  # two that give the same result

    @property
    def remedy(self) -> str:
        is_loss = self.rule in ("field-dropped", "counts-merged", "absent-as-zero")
        return _STAGE_REMEDIES[self.stage] if is_loss and self.stage in _STAGE_REMEDIES else REMEDIES[self.rule]

    def __str__(self) -> str:
        lines = [f"{self.rule}: {self.source}: {self.field}", f"  stage: {self.stage}", f"  {self.detail}"]
        if self.payloads:
            lines += ["  These two give the same result:", *(f"    {json.dumps(each)}" for each in self.payloads)]
        return "\n".join([*lines, f"  To do: {self.remedy}"])


def unknown_construct(source: str, error: UnknownConstruct) -> Finding:
    return Finding("unknown-construct", source, error.where.partition(".")[2], "schema", f"{error}.")


def render(findings: list[Finding], *, as_json: bool) -> str:
    if as_json:
        return json.dumps({"findings": [{**asdict(each), "remedy": each.remedy} for each in findings]}, indent=2)
    return "\n\n".join([*map(str, findings), f"The gate has {len(findings)} finding{'s' * (len(findings) != 1)}."])
