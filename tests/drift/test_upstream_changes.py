"""Changes planted in the vendored schemas, then generation and the gate as `regenerate` runs them."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from recordings import ROOT

INTEGER = {"type": "integer"}


@pytest.fixture
def regenerate(tmp_path):
    schemas, models = tmp_path / "schemas", tmp_path / "generated"
    shutil.copytree(ROOT / "upstream_schemas", schemas)

    def python(*arguments):
        env = {**os.environ, "PYTHONPATH": str(models)}
        return subprocess.run(
            [sys.executable, "-m", *arguments, "--json"], cwd=ROOT, env=env, capture_output=True, text=True, check=False
        )

    def run(change=None, file="codex_app_server", source="codex"):
        if change is not None:
            document = json.loads((schemas / f"{file}.json").read_bytes())
            change(document["$defs"])
            (schemas / f"{file}.json").write_text(json.dumps(document))
        done = python("upstream_schemas.tools.generate", schemas, models / "shim_models")
        done = done if done.returncode else python("shim.drift", "--schemas", schemas, "--source", source)
        if done.returncode == 2:
            return done.stderr
        found = {(each["rule"], each["field"].rpartition(".")[2]) for each in json.loads(done.stdout)["findings"]}
        assert (done.returncode, done.stderr) == (int(bool(found)), "")
        return found

    run.schemas, run.models = schemas, models / "shim_models"
    return run


def add(type_name, **fields):
    return lambda types: types[type_name]["properties"].update(fields)


def remove(type_name, field):
    return lambda types: types[type_name]["properties"].pop(field)


def rename(type_name, old, new):
    return lambda types: add(type_name, **{new: remove(type_name, old)(types)})(types)


def iteration_arm(**more):
    def change(types):
        arm = json.loads(json.dumps(types["BetaCompactionIterationUsage"]))
        arm["properties"] |= {"type": {"const": "dreaming", "type": "string"}, **more}
        types["BetaUsage"]["properties"]["iterations"]["anyOf"][0]["items"]["anyOf"].append(arm)

    return change


def rename_event(types):
    for arm in types["ServerNotification"]["oneOf"]:
        if arm["properties"]["method"]["enum"] == ["thread/tokenUsage/updated"]:
            arm["properties"]["method"]["enum"] = ["thread/usage"]


ANTHROPIC = {"file": "anthropic", "source": "anthropic"}


@pytest.mark.parametrize(
    ("change", "where", "expected"),
    [
        (add("TokenUsageBreakdown", audioTokens=INTEGER), {}, {("field-dropped", "audioTokens")}),
        (add("ThreadTokenUsageUpdatedNotification", spent=INTEGER), {}, {("field-dropped", "spent")}),
        (
            add("TokenUsageBreakdown", extra={"type": "object", "properties": {"deep": INTEGER}}),
            {},
            {("field-dropped", "deep")},
        ),
        (add("BetaServerToolUsage", code_runs=INTEGER), ANTHROPIC, {("field-dropped", "code_runs")}),
        (add("CacheDetail", evicted=INTEGER), {"file": "bedrock", "source": "bedrock"}, {("field-dropped", "evicted")}),
        (iteration_arm(dream_tokens=INTEGER), ANTHROPIC, {("field-dropped", "dream_tokens")}),
        (remove("TokenUsageBreakdown", "cacheWriteInputTokens"), {}, {("field-removed", "cacheWriteInputTokens")}),
        (remove("Usage", "cache_read_input_tokens"), ANTHROPIC, {("field-removed", "cache_read_input_tokens")}),
        (
            rename("TokenUsageBreakdown", "cachedInputTokens", "reads"),
            {},
            {("field-removed", "cachedInputTokens"), ("field-dropped", "reads")},
        ),
        (add("TokenUsageBreakdown", outputTokens={"type": "string"}), {}, {("field-retyped", "outputTokens")}),
        (add("TokenUsageBreakdown", outputTokens={"type": "number"}), {}, {("field-retyped", "outputTokens")}),
        (remove("ThreadTokenUsage", "modelContextWindow"), {}, {("field-removed", "modelContextWindow")}),
        (remove("ThreadTokenUsageUpdatedNotification", "threadId"), {}, {("field-removed", "threadId")}),
        (add("ThreadTokenUsageUpdatedNotification", turnId=INTEGER), {}, {("field-retyped", "turnId")}),
        (add("TokenUsageBreakdown", odd={"patternProperties": {"^x": INTEGER}}), {}, {("unknown-construct", "odd")}),
    ],
)
def test_a_change_that_loses_something(regenerate, change, where, expected):
    assert regenerate(change, **where) == expected


def test_an_event_renamed(regenerate):
    assert ("field-removed", "method") in regenerate(rename_event)


def test_harmless_changes(regenerate):
    def change(types):
        iteration_arm()(types)
        for name, schema in types.items():
            fields = {key: field | {"description": "New."} for key, field in reversed(schema["properties"].items())}
            types[name] = {**schema, "description": "New.", "properties": fields}
        types["Usage"]["properties"]["service_tier"]["anyOf"][0]["enum"].insert(0, "platinum")
        types["Unrelated"] = {"type": "object", "properties": {"tokens": INTEGER}, "if": {}}

    assert regenerate(change, **ANTHROPIC) == set()


def test_the_models_are_what_the_schemas_give(regenerate):
    assert regenerate() == set()
    written, committed = (
        {path.name: path.read_bytes() for path in folder.glob("*.py")}
        for folder in (regenerate.models, ROOT / "generated/shim_models")
    )
    assert written == committed


@pytest.mark.parametrize(
    ("text", "message"), [(None, "No such file"), ("{", "not JSON"), ("{}", "has none of the usage types")]
)
def test_a_schema_file_that_cannot_be_used(regenerate, text, message):
    path = regenerate.schemas / "gemini.json"
    path.unlink() if text is None else path.write_text(text)
    [line] = regenerate().splitlines()
    assert f"gemini.json: {message}" in line
    assert not regenerate.models.exists()
