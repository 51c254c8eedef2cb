"""The docs' examples run, and the docs name what there is."""

import doctest
import re
import shutil

import pytest

from events import counts, message
from recordings import FIXTURES, ROOT
from shim.drift.findings import REMEDIES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def text(page):
    return (ROOT / page).read_text(encoding="utf-8")


def script(page):
    [code] = re.findall(r"```python\n(?!>>>)(.*?)```", text(page), re.DOTALL)
    return code


@pytest.mark.parametrize("page", ["contract.md", "exports.md"])
def test_sessions(page):
    results = doctest.testfile(str(ROOT / "docs" / page), module_relative=False, encoding="utf-8")
    assert (results.failed, results.attempted > 0) == (0, True)


def test_the_readme(capsys):
    events = (FIXTURES / "claude-code/2.1.358/compact/stream.jsonl").read_bytes().splitlines()
    exec(script("README.md"), {"response": message("a", counts(0, 100_000, 0, 0)), "events": events})
    lines = capsys.readouterr().out.splitlines()
    assert re.fullmatch(r"100000 0 0\.030*", lines[0])
    assert lines[-1].startswith("95501 Context(input_tokens=16733")


def test_shards(home):
    shutil.copytree(FIXTURES / "claude-code/2.1.358/compact/transcripts", home / ".claude/projects/demo")
    names = {}
    exec(script("docs/command.md"), names)
    assert names["total"].input_tokens == 93_362


def test_every_key_of_details_and_every_rule_is_documented():
    keys = set(re.findall(r"`details\.([a-z0-9_.]+)`", text("docs/fields.md")))
    general = {re.sub(r"\.(text|audio|image|video|document)$", ".<modality>", key) for key in keys}
    assert "cache_write.1h" in general
    assert [key for key in general if f"`{key}`" not in text("docs/contract.md")] == []
    assert [rule for rule in REMEDIES if f"`{rule}`" not in text("docs/gate.md")] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    assert [link for link in re.findall(r"\]\(([^)#]+)", text(page)) if not (page.parent / link).exists()] == []
