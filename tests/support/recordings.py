"""The recordings under fixtures/. SHIM_RECORDINGS names a folder to use in their place."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "tests/fixtures"


@dataclass
class View:
    name: str
    source: str
    paths: list
    expected: dict

    def events(self):
        texts = (text for path in self.paths for text in _texts(path))
        return [json.loads(text) for text in texts if text.strip()]


def _texts(path):
    return [path.read_bytes()] if path.suffix == ".json" else path.read_bytes().split(b"\n")


def _views(root):
    for path in sorted(root.rglob("expect.json")):
        expect = json.loads(path.read_bytes())
        for surface, view in expect["views"].items():
            name = f"{path.parent.relative_to(root).as_posix()}-{surface}"
            yield View(name, expect["source"], [path.parent / file for file in view["files"]], view)


VIEWS = list(_views(Path(os.environ.get("SHIM_RECORDINGS", FIXTURES))))
