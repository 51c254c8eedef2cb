"""`shim drift`: is this shim fit for the vendor's version that I have?"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from shim.cli.text import printable
from shim.drift.installed import drift
from shim.drift.shapes import SchemaError
from shim.errors import UsageError


def run(options: argparse.Namespace) -> int:
    try:
        found = drift(options.source, Path(options.schema))
    except SchemaError as error:
        raise UsageError(str(error)) from error
    if options.json:
        print(json.dumps(asdict(found)))
    else:
        print(f"Compared with {found.pin}.")
        for heading, changes in (
            ("This shim would lose:", found.lost),
            ("This shim reads, and it lacks:", found.lacking),
        ):
            if changes:
                print(heading, *(f"  {printable(str(change))}" for change in changes), sep="\n")
        if found.not_compared:
            print(f"Not in this file, so not compared: {', '.join(found.not_compared)}")
        if not (found.lost or found.lacking):
            print("Nothing would be lost, and nothing is lacking.")
    return 1 if found.lost or found.lacking else 0
