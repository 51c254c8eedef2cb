"""The gate's results as the fields page, and as the list of fields that ships in the wheel."""

import json
import re
from collections.abc import Iterator, Sequence

from shim.drift.gate import Judgement
from shim.drift.shapes import Library
from shim.drift.targets import TARGETS

_ENVELOPE, _CHECKED = "envelope", "a total, checked against its terms"


def landing(judgement: Judgement, path: str) -> str:
    """Where a field ends up. Of the figures that it moves, it names those in the first place that shows it."""
    verdict = judgement.verdicts.get(path)
    if verdict is None:
        return _ENVELOPE
    if not verdict.lands:
        return _CHECKED if verdict.is_checked else f"waived: {judgement.waiver(path)}"
    places = [re.sub(r"\.\d+(?=\.)", "", key) for key in verdict.lands if not key.endswith(".partial")]
    places = [place for place in places if ".passes.usage." not in place] or places
    first = places[0].partition(".")[0]
    names = dict.fromkeys(place for place in places if place.partition(".")[0] == first)
    return "`by_model`" if first == "by_model" else ", ".join(f"`{name.removeprefix('usage.')}`" for name in names)


def detail_keys(judgements: Sequence[Judgement]) -> list[str]:
    """Every key of `details` that a count was seen to land in."""
    verdicts = (v for j in judgements for path, v in j.verdicts.items() if j.fields[path].is_number)
    return sorted({key.partition(".details.")[2] for v in verdicts for key in v.lands if ".details." in key})


def _files(judgement: Judgement) -> list[str]:
    return sorted({record.name.partition(".")[0] for f in judgement.fields.values() for record, _ in f.steps if record})


def manifest(judgements: Sequence[Judgement], library: Library, vendored: Sequence[str]) -> str:
    """What `shim drift` compares a vendor's schema with."""
    sources = {
        each.source: {
            "schemas": [name for name in _files(each) if name in vendored],
            "read": sorted({f.name for path, f in each.fields.items() if each.waiver(path) is None}),
            "waived": dict(each.spec.waivers),
        }
        for each in judgements
    }
    lines = [f"{json.dumps(name)}: {json.dumps(library.documents[name])}" for name in vendored]
    schemas = "{\n" + ",\n".join(lines) + "\n}"  # a line each: upstream_schemas/ is where to read them
    return f'{{\n"sources": {json.dumps(sources, indent=1)},\n"schemas": {schemas}\n}}\n'


def _source_section(judgement: Judgement, library: Library) -> Iterator[str]:
    landings: dict[str, dict[str, None]] = {}
    for path, field in judgement.fields.items():
        landings.setdefault(field.name, {})[landing(judgement, path)] = None
    origins = dict.fromkeys(library.documents[name]["x-source"] for name in _files(judgement))
    yield f"\n## {judgement.source}\n\nFrom {', '.join(f'`{origin}`' for origin in origins)}.\n"
    yield "| Field | Lands in |\n|---|---|"
    envelope = sorted(name for name, places in landings.items() if list(places) == [_ENVELOPE])
    for name in sorted(landings.keys() - set(envelope)):
        yield f"| `{name}` | {'; '.join(landings[name])} |"
    yield f"\nEnvelope fields, checked to be there with their types: {', '.join(f'`{name}`' for name in envelope)}."


def page(judgements: Sequence[Judgement], library: Library) -> str:
    lines = [
        "# Fields\n",
        "Written by `nox -s regenerate` from the gate's own results. Do not edit.\n",
        "Each upstream field, with the figures that moved when the gate varied it. A bare name is a figure of",
        "`meter.usage`. A type that several events hold can land in several places. A modality or lifetime",
        "that the payload names is shown as the one that was probed.",
    ]
    for judgement in judgements:
        lines += _source_section(judgement, library)
    lines += [
        "\n## Exports\n",
        "Every count of `Usage` and every key of `details` reaches each target, except these.\n",
    ]
    lines.append("| Export | Figure | Why not |\n|---|---|---|")
    for name, target in TARGETS.items():
        zeros = dict.fromkeys(target.zero_for_unreported, "The format requires it, so not reported is written as 0.")
        rows = [f"| {name} | `{figure}` | {reason} |" for figure, reason in {**target.waivers, **zeros}.items()]
        lines += rows or [f"| {name} | none | |"]
    return "\n".join(lines) + "\n"
