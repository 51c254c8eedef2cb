"""Judging each source: its samples against the schemas, then its fields against the mappers."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from importlib import import_module

from shim.drift.fields import Field, Misfit, fields_of, has_suffix, places
from shim.drift.findings import Finding, unknown_construct
from shim.drift.probing import Prober, Verdict
from shim.drift.shapes import Library, UnknownConstruct
from shim.drift.spec import Spec


@dataclass
class Judgement:
    source: str
    spec: Spec
    findings: list[Finding] = field(default_factory=list)
    fields: dict[str, Field] = field(default_factory=dict)
    verdicts: dict[str, Verdict] = field(default_factory=dict)  # none for an envelope's field

    def waiver(self, path: str) -> str | None:
        return next((reason for name, reason in self.spec.waivers.items() if has_suffix(path, name)), None)


def judge(source: str, models: Mapping[str, list[str]], library: Library) -> Judgement:
    spec: Spec = import_module(f"shim.drift.samples.{source.replace('-', '_')}").SPEC
    judgement = Judgement(source, spec)
    try:
        roots = {root: library.shape(root) for names in models.values() for root in names}
    except UnknownConstruct as error:
        judgement.findings.append(unknown_construct(source, error))
        return judgement
    for root, shape in roots.items():
        judgement.fields.update((each.path, each) for each in fields_of(shape, root.partition(".")[2]))

    found = (
        each
        for sample in spec.samples
        for root, event in sample
        for each in places(roots[root], event, root.partition(".")[2])
    )
    misfits = dict.fromkeys(each for each in found if isinstance(each, Misfit))
    judgement.findings += (Finding(each.rule, source, each.path, "schema", each.detail) for each in misfits)

    prober = Prober(source, spec, roots, judgement.fields)
    if misfits:
        # The mappers cannot run on what the schema no longer allows. A removal is often a rename, so name new counts.
        new = (path for path in prober.unsampled() if judgement.fields[path].is_number and not judgement.waiver(path))
        judgement.findings += (
            Finding("field-dropped", source, path, "schema", "Upstream has it, and no sample does.")
            for path in new
            if not any(path == misfit.path for misfit in misfits)
        )
        return judgement
    try:
        prober.probe()
    except Exception as error:
        judgement.findings.append(_failure(source, error))
        return judgement
    judgement.verdicts = prober.verdicts
    judgement.findings += [*_losses(judgement), *prober.findings, *_stale_waivers(judgement)]
    return judgement


def _failure(source: str, error: Exception) -> Finding:
    if isinstance(error, AttributeError) and type(error.obj).__module__.startswith("shim_models"):
        name = f"{type(error.obj).__name__}.{error.name}"
        return Finding(
            "field-removed", source, name, "mapping", "The mapper reads it, and the model has no such field."
        )
    return Finding("mapper-error", source, "(a sample)", "mapping", f"{type(error).__name__}: {error}")


def _losses(judgement: Judgement) -> Iterator[Finding]:
    for path, verdict in judgement.verdicts.items():
        if not verdict.survives:
            if verdict.loss is not None and judgement.waiver(path) is None:
                yield verdict.loss
        elif verdict.zero_loss and not any(has_suffix(path, name) for name in judgement.spec.zero_is_absent):
            yield verdict.zero_loss


def _stale_waivers(judgement: Judgement) -> Iterator[Finding]:
    for name in judgement.spec.waivers:
        verdicts = [verdict for path, verdict in judgement.verdicts.items() if has_suffix(path, name)]
        if all(verdict.survives for verdict in verdicts):
            detail = "The field survives." if verdicts else "Upstream has no such field."
            yield Finding("stale-waiver", judgement.source, name, "mapping" if verdicts else "schema", detail)
    for name in judgement.spec.zero_is_absent:
        if not any(verdict.zero_loss for path, verdict in judgement.verdicts.items() if has_suffix(path, name)):
            yield Finding("stale-waiver", judgement.source, name, "mapping", "Not reported and zero do differ.")
