"""Run the gate from a checkout. Exits 0 if all is well, 1 on findings, and 2 if it could not judge."""

import argparse
import sys
import traceback
from pathlib import Path

from shim.drift import listing
from shim.drift.files import write_whole
from shim.drift.findings import render
from shim.drift.gate import judge
from shim.drift.shapes import SchemaError, load
from shim.drift.targets import TARGETS, judge_target
from shim.sources import SOURCES


def run(options: argparse.Namespace) -> int:
    config, library = load(options.schemas)
    judgements = [
        judge(source, models, library)
        for source, models in config["sources"].items()
        if options.source in (None, source)
    ]
    findings = [finding for judgement in judgements for finding in judgement.findings]
    keys = listing.detail_keys(judgements)
    findings += (finding for name in TARGETS for finding in judge_target(name, keys, library))
    if findings or options.json:
        print(render(findings, as_json=options.json))
    else:
        count = sum(len(judgement.fields) for judgement in judgements)
        print(f"The gate passed: {count} fields of {len(judgements)} sources, and {len(TARGETS)} exports.")
    if options.write and not findings:
        write_whole(Path("generated/shim_models/fields.json"), listing.manifest(judgements, library, config["schemas"]))
        write_whole(Path("docs/fields.md"), listing.page(judgements, library))
    return 1 if findings else 0


def main() -> int:
    parser = argparse.ArgumentParser("python -m shim.drift", description=__doc__)
    parser.add_argument("--schemas", type=Path, default=Path("upstream_schemas"), help="the folder of sources.toml")
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("--source", choices=SOURCES, help="judge only this source")
    scope.add_argument("--write", action="store_true", help="if it passes, write the fields page and the field list")
    try:
        return run(parser.parse_args())
    except SchemaError as error:
        print(f"gate: {error}", file=sys.stderr)
    except Exception:
        traceback.print_exc()
    return 2


if __name__ == "__main__":
    sys.exit(main())
