"""Varying each field of one source's samples, to see whether it survives."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from operator import getitem
from typing import Any

from shim.drift.algebra import dependencies
from shim.drift.fields import Field, Place, Pointer, graft, has_suffix, places
from shim.drift.findings import Finding
from shim.drift.observing import WAYS, Outcome, effect, observe
from shim.drift.shapes import Shape
from shim.drift.spec import Sample, Spec

_ABSENT = object()


def _copy(events: list[Any]) -> list[Any]:
    """Unlike `deepcopy`, it shares nothing between two places that a sample built from one dict."""
    return list(json.loads(json.dumps(events)))


@dataclass
class Verdict:
    """What became of a field. It need survive in only one sample."""

    lands: list[str] = field(default_factory=list)  # the figures that it moves, where it survives
    is_checked: bool = False  # a total whose mismatch is reported
    loss: Finding | None = None
    keeps_absence: bool = False
    zero_loss: Finding | None = None

    @property
    def survives(self) -> bool:
        return bool(self.lands) or self.is_checked


@dataclass
class _Probe:
    """One sample, and the ways to vary it."""

    source: str
    spec: Spec
    events: list[Any]
    pointers: dict[str, Pointer]  # of each usage field that it holds

    def value(self, path: str) -> Any:
        return reduce(getitem, self.pointers[path], self.events)  # type: ignore[arg-type]

    def changed(self, values: Mapping[str, Any]) -> list[Any]:
        """The vendor's totals stay true, unless one of them is what changes."""
        events = _copy(self.events)
        for path, value in values.items():
            *way, name = self.pointers[path]
            holder: Any = reduce(getitem, way, events)  # type: ignore[arg-type]
            if value is _ABSENT:
                del holder[name]
            else:
                holder[name] = value
            for total, terms in self.spec.totals.items():
                if name in terms and total in holder:
                    holder[total] = sum(holder.get(term, 0) for term in terms)
        return events

    def raised(self, steps: Mapping[str, int]) -> list[Any]:
        return self.changed({path: self.value(path) + step for path, step in steps.items()})

    def run(self, events: list[Any]) -> Outcome:
        return observe(self.source, events)

    def witness(self, *variants: list[Any]) -> tuple[Any, ...]:
        """Of each variant, the events that differ."""
        differing = [index for index, pair in enumerate(zip(*variants, strict=True)) if pair[0] != pair[1]]
        return tuple(events[differing[0]] if len(differing) == 1 else events for events in variants)


class Prober:
    def __init__(self, source: str, spec: Spec, roots: Mapping[str, Shape], fields: Mapping[str, Field]) -> None:
        self._source, self._spec, self._roots, self._fields = source, spec, roots, fields
        self.verdicts: dict[str, Verdict] = {}
        self.findings: list[Finding] = []

    def probe(self) -> None:
        objects = set[str]()
        for sample in self._spec.samples:
            for variant in self._spelled_alone(sample):
                self._vary(self._probe_of(variant))
            for place in self._places(sample):
                if place.is_usage_object and place.path not in objects:
                    objects.add(place.path)
                    self._plant_unknown(sample, place)
        for path in self.unsampled():
            for sample in self._grafted(self._fields[path]):
                self._vary(self._probe_of(sample, also=path), only=path)
                if self.verdicts.get(path, Verdict()).survives:
                    break
            if path not in self.verdicts:
                self.verdicts[path] = Verdict(loss=self._finding("field-dropped", path, "mapping", "No sample has it."))

    def unsampled(self) -> list[str]:
        """The fields that are new upstream, or waived."""
        sampled = {place.path for sample in self._spec.samples for place in self._places(sample)}
        return [path for path in self._fields if path not in sampled]

    def _places(self, sample: Sample) -> Iterator[Place]:
        for index, (root, payload) in enumerate(sample):
            found = places(self._roots[root], payload, root.partition(".")[2], (index,))
            yield from (place for place in found if isinstance(place, Place))

    def _probe_of(self, sample: Sample, also: str | None = None) -> _Probe:
        pointers = {
            place.path: place.pointer
            for place in self._places(sample)
            if place.path in self._fields and (self._fields[place.path].is_usage or place.path == also)
        }
        return _Probe(self._source, self._spec, [payload for _, payload in sample], pointers)

    def _spelled_alone(self, sample: Sample) -> Iterator[Sample]:
        """The sample with only the first spelling of each count, then with only the second, and so on."""
        whole = self._probe_of(sample)
        groups = [
            [path for path in whole.pointers if any(has_suffix(path, name) for name in names)]
            for names in self._spec.spellings
        ]
        for turn in range(max([1, *map(len, groups)])):
            others = [path for group in groups for path in group if path != group[turn % len(group)]]
            events = replace(whole, spec=replace(self._spec, totals={})).changed(dict.fromkeys(others, _ABSENT))
            yield [(root, event) for (root, _), event in zip(sample, events, strict=True)]

    def _grafted(self, new: Field) -> Iterator[Sample]:
        for sample in self._spec.samples:
            for index, (root, payload) in enumerate(sample):
                if new.steps[0][0] in self._roots[root].records:
                    yield [*sample[:index], (root, graft(self._roots[root], payload, new.steps)), *sample[index + 1 :]]

    def _finding(self, rule: str, path: str, stage: str, detail: str, payloads: tuple[Any, ...] = ()) -> Finding:
        return Finding(rule, self._source, path, stage, detail, payloads)

    def _vary(self, probe: _Probe, only: str | None = None) -> None:
        judged = [path for path in probe.pointers if only in (None, path)]
        if all(path in self.verdicts and self._is_settled(path) for path in judged):
            return
        base = probe.run(probe.events)
        totals = [path for path in judged if path.rpartition(".")[2] in self._spec.totals]
        for path in judged:
            self.verdicts.setdefault(path, Verdict())
            if path in totals or not self._fields[path].is_number:
                self._vary_label(probe, base, path, is_total=path in totals)
        counts = [path for path in judged if self._fields[path].is_number and path not in totals]
        outcomes = {path: probe.run(probe.raised({path: 1})) for path in counts}
        if only in counts and any(effect(base.figures["parsed"], outcomes[only].figures["parsed"])):
            # It has an effect, so it must be told apart from the sample's own counts.
            rest = [
                p for p in probe.pointers if self._fields[p].is_number and p.rpartition(".")[2] not in self._spec.totals
            ]
            outcomes = {path: outcomes.get(path) or probe.run(probe.raised({path: 1})) for path in rest}
        lost = self._losses(probe, base, outcomes)
        for path in counts:
            verdict = self.verdicts[path]
            if path in lost:
                # The most telling loss is the one furthest on: a sample where the field had no effect says least.
                if verdict.loss is None or (verdict.loss.rule, verdict.loss.stage) == ("field-dropped", "mapping"):
                    verdict.loss = lost[path]
                continue
            verdict.lands = verdict.lands or list(effect(base.figures["parsed"], outcomes[path].figures["parsed"]))
            if not verdict.keeps_absence:
                self._omit(probe, path)

    def _is_settled(self, path: str) -> bool:
        verdict = self.verdicts[path]
        return verdict.survives and verdict.zero_loss is None

    def _losses(self, probe: _Probe, base: Outcome, outcomes: Mapping[str, Outcome]) -> dict[str, Finding]:
        """The counts whose effects are not linearly independent, each with the first stage at which that is so."""
        lost: dict[str, Finding] = {}
        for way, stage in WAYS.items():
            effects = {path: effect(base.figures[way], each.figures[way]) for path, each in outcomes.items()}
            for mix in dependencies(effects):
                if lost.keys() >= mix.keys():
                    continue
                up, down = ({path: abs(step) for path, step in mix.items() if step * sign > 0} for sign in (1, -1))
                payloads = probe.witness(probe.raised(down), probe.raised(up))
                for path in mix.keys() - lost.keys():
                    others = " and ".join(sorted(mix.keys() - {path}))
                    detail = f"It cannot be told from {others}" if others else "It changes no figure"
                    rule = "counts-merged" if others else "field-dropped"
                    lost[path] = self._finding(rule, path, stage, f"{detail} ({way}).", payloads)
        return lost

    def _vary_label(self, probe: _Probe, base: Outcome, path: str, *, is_total: bool) -> None:
        """A total has to be checked against its terms. Anything else has to change the result."""
        value, verdict = probe.value(path), self.verdicts[path]
        others = [each for each in self._fields[path].shape.values if each != value and each is not None]
        other = (
            value - 1 if is_total else not value if isinstance(value, bool) else others[-1] if others else f"{value}x"
        )
        events = probe.changed({path: {"key": 1} if isinstance(value, dict) else other})
        outcome = probe.run(events)
        same = [way for way in WAYS if outcome.figures[way] == base.figures[way]]
        if is_total and (outcome.problems != base.problems or not same):
            verdict.is_checked = True
        elif not same:
            before, after = base.figures["parsed"], outcome.figures["parsed"]
            verdict.lands = verdict.lands or [key for key in {**before, **after} if before.get(key) != after.get(key)]
        elif verdict.loss is None:
            detail = "This total is neither kept nor checked." if is_total else f"It changes nothing ({same[0]})."
            verdict.loss = self._finding(
                "field-dropped", path, WAYS[same[0]], detail, probe.witness(probe.events, events)
            )

    def _omit(self, probe: _Probe, path: str) -> None:
        verdict = self.verdicts[path]
        absent, zero = probe.changed({path: _ABSENT}), probe.changed({path: 0})
        without, with_zero = probe.run(absent).figures, probe.run(zero).figures
        # Added to a count, an unreported lower bound and a lower bound of zero are rightly the same.
        same = [way for way, stage in WAYS.items() if stage != "addition" and without[way] == with_zero[way]]
        verdict.keeps_absence, verdict.zero_loss = not same, None
        if same:
            detail = f"Not reported and zero give one result ({same[0]})."
            verdict.zero_loss = self._finding(
                "absent-as-zero", path, WAYS[same[0]], detail, probe.witness(absent, zero)
            )

    def _plant_unknown(self, sample: Sample, place: Place) -> None:
        events = _copy([payload for _, payload in sample])
        holder: Any = reduce(getitem, place.pointer, events)  # type: ignore[arg-type]
        holder["count_of_tomorrow"] = 7
        outcome = observe(self._source, events)
        if not (outcome.unmapped and any("count_of_tomorrow" in problem for problem in outcome.problems)):
            detail = "An integer that no schema knows is not both kept under unmapped.* and reported."
            self.findings.append(self._finding("unknown-dropped", place.path, "mapping", detail))
