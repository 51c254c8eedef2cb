import csv
import io
import json
import os
import shutil
import signal
import subprocess
import sys

import duckdb
import pytest

import shim
from events import counts, frame, record, tool_result, write_lines
from recordings import FIXTURES
from shim.cli import main
from shim.usage import COUNTS

COMMAND = [sys.executable, "-P", "-m", "shim"]
STREAM = FIXTURES / "claude-code/2.1.358/compact/stream.jsonl"
GROUPINGS = ("model", "session", "day", "turn", "call")


@pytest.fixture
def report(capsys):
    def run(*arguments, status=0):
        assert main(["report", *map(str, arguments)]) == status
        captured = capsys.readouterr()
        return captured.err if status else json.loads(captured.out) if "--json" in arguments else captured.out

    return run


@pytest.fixture
def logs(home):
    """The usual folders, with one project for each recording."""
    for name in ("compact", "fork_after_compact", "subagent_background", "iterations_advisor"):
        shutil.copytree(FIXTURES / "claude-code/2.1.358" / name / "transcripts", home / ".claude/projects" / name)
    (home / ".codex/sessions").mkdir(parents=True)
    for path in FIXTURES.glob("codex/0.142.5/*/rollout*"):
        shutil.copy(path, home / ".codex/sessions")
    return home


def test_the_table(report):
    assert report(STREAM).splitlines()[:4] == [
        "                            uncached   cache   cache",
        "model                          input    read   write  output  reasoning   cost",
        "claude-sonnet-4-5-20250929       173  77,607  15,582   2,139          0  $0.14",
        "total                            173  77,607  15,582   2,139          0  $0.14",
    ]


def test_unreported_zero_and_at_least_look_different(report, tmp_path):
    text = report(write_lines(tmp_path / "a.jsonl", [frame("a", counts(5, 0, 9, 3))]))
    assert text.splitlines()[2].split()[1:6] == ["5", "0", "9", "≥3", "-"]
    assert "≥ at least   - not reported" in text


def test_the_chart_marks_compactions(report, logs):
    assert report(STREAM).splitlines()[-4:] == [
        "            │",
        "            │▆▆▆▇▇▇▅▅▅",
        "          0 └──────▲──",
        "             3 calls; top: the window; ▲ compaction",
    ]
    assert "Context: 16,733 tokens of 200,000 (8%)" in report(STREAM)
    assert "│" not in report()


def test_json(report):
    found, meter = report(STREAM, "--json"), shim.read(STREAM)
    assert (found["usage"], found["problems"]) == (meter.usage.to_dict(), [])
    assert found["context"] == {"input_tokens": 16_733, "output_tokens": None, "window": 200_000, "estimated": False}
    assert found["cost"]["usd"] == pytest.approx(float(shim.cost(meter).usd)) == found["cost"]["reported_usd"]


@pytest.mark.parametrize("by", GROUPINGS)
@pytest.mark.parametrize("paths", [(), (STREAM,), tuple(FIXTURES.glob("codex/*/exec_resume/exec*"))])
def test_every_grouping_adds_up_to_the_total(report, logs, by, paths):
    found, whole = report(*paths, "--json", "--by", by), report(*paths, "--json")
    assert (found["usage"], found["cost"]) == (whole["usage"], whole["cost"])
    assert [sum(row[name] or 0 for row in found["rows"]) for name in COUNTS] == [
        whole["usage"][name] for name in COUNTS
    ]
    assert sum(row["cost_usd"] or 0 for row in found["rows"]) == pytest.approx(whole["cost"]["usd"])
    assert max(map(len, report(*paths, "--by", by).splitlines())) <= 80


@pytest.mark.parametrize("by", GROUPINGS)
def test_thousands_of_calls_are_each_counted_and_priced_once(report, tmp_path, by):
    sessions, calls = 10, 500
    for session in range(sessions):
        lines = [record(f"{session}-{n}", counts(1000, 0, 0, 100), session=f"s{session}") for n in range(calls)]
        write_lines(tmp_path / f"{session}.jsonl", lines)
    found = report(tmp_path, "--json", "--by", by)
    assert sum(row["calls"] for row in found["rows"]) == sessions * calls
    assert (found["cost"]["usd"], found["cost"]["partial"]) == (22.5, False)  # $3 and $15 a million


def test_spend_known_only_as_a_total_has_a_row_of_its_own(report):
    rows = report(STREAM.with_name("transcripts"), "--json", "--by", "day", "--tz", "UTC")["rows"]
    assert [(row["day"], row["totals_only"], row["input_tokens"]) for row in rows] == [
        ("2027-01-04", False, 64_928),
        (None, True, 28_434),
    ]


def test_shards_and_duckdb_give_the_whole_folders_figure(report, logs, tmp_path):
    whole = shim.read(logs / ".claude", logs / ".codex").usage
    assert sum(shim.read(shard).usage for shard in [*(logs / ".claude/projects").iterdir(), logs / ".codex"]) == whole
    (tmp_path / "calls.csv").write_text(report("--by", "call", "--csv"), encoding="utf-8")
    sums = ", ".join(f"sum({name})" for name in COUNTS)
    assert duckdb.sql(f"select {sums} from '{tmp_path}/calls.csv'").fetchall() == [whole.counts]


def test_the_folders_follow_the_environment(report, logs, monkeypatch):
    expected = report("--json")["usage"]
    for variable, name in ("CLAUDE_CONFIG_DIR", ".claude"), ("CODEX_HOME", ".codex"):
        monkeypatch.setenv(variable, str((logs / name).rename(logs / variable)))
    assert report("--json")["usage"] == expected
    assert expected["input_tokens"] > 0


def test_days_and_periods(report, tmp_path):
    times = {1: "2027-01-01T23:30:00Z", 10: "2027-01-02T00:30:00Z", 100: "2027-01-03T12:00:00Z"}
    path = write_lines(tmp_path / "a.jsonl", [record(time, counts(n), time) for n, time in times.items()])

    def days(*options):
        return {row["day"][-1]: row["input_tokens"] for row in report(path, "--json", "--by", "day", *options)["rows"]}

    assert days("--tz", "UTC") == {"1": 1, "2": 10, "3": 100}
    assert days("--tz", "Asia/Tokyo", "--until", "2027-01-02") == {"2": 11}
    assert days("--tz", "UTC", "--since", "2027-01-02", "--until", "2027-01-03T11:00") == {"2": 10}
    local = subprocess.check_output(
        [*COMMAND, "report", path, "--by=day", "--json"], env={**os.environ, "TZ": "America/Lima"}
    )
    assert [row["input_tokens"] for row in json.loads(local)["rows"]] == [11, 100]


def test_what_has_no_time_is_left_out_of_a_period_and_said_so(report, tmp_path):
    found = report(
        write_lines(tmp_path / "a.jsonl", [record("a", counts(5)), record("b", counts(9), None)]),
        "--json",
        "--since",
        "2020-01-01",
    )
    assert (found["usage"]["input_tokens"], "input_tokens" in found["usage"]["partial"]) == (5, True)
    assert "left out" in found["problems"][0]


def test_names_stay_text(report, tmp_path):
    models = ["=cmd()", "\x1b[31m[bold]red\u202e", "日本語" * 30]
    path = write_lines(tmp_path / "\x1b[2J.jsonl", [*(record(name, counts(10**11), model=name) for name in models), 5])
    rows = list(csv.DictReader(io.StringIO(report(path, "--csv"))))
    assert [(row["model"], row["reasoning_tokens"], row["cost_usd"]) for row in rows][:2] == [
        ("'=cmd()", "", ""),
        ("\\x1b[31m[bold]red\\u202e", "", ""),
    ]
    assert "\x1b" not in report(path)
    assert "\\x1b[31m[bold]red" in report(path)
    assert [row["model"] for row in report(path, "--json")["rows"]] == models


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "nowhere: No such file"),
        ([FIXTURES / "README.md"], "README.md: is of no known source"),
        ([], "no logs in"),
        ([STREAM, "--since", "monday"], "--since: monday is not a day"),
        ([STREAM, "--tz", "Mars"], "no zone named Mars"),
    ],
)
def test_one_clear_line(report, arguments, message):
    [line] = report(*arguments, status=2).splitlines()
    assert message in line


def test_a_named_file_that_is_no_log_fails_the_run_and_stops_no_other(capsys):
    assert main(["report", str(STREAM), str(FIXTURES / "README.md"), "--json"]) == 1
    assert json.loads(capsys.readouterr().out)["usage"]["input_tokens"] == 93_362


def test_standard_input():
    done = subprocess.run(
        [*COMMAND, "report", "-", "--json"], input=STREAM.read_bytes(), capture_output=True, check=True
    )
    assert (json.loads(done.stdout)["usage"]["input_tokens"], done.stderr) == (93_362, b"")


def test_version():
    assert subprocess.check_output([*COMMAND, "--version"], text=True).startswith("shim 0.")


posix_only = pytest.mark.skipif(os.name != "posix", reason="it needs signals and terminals")


@posix_only
def test_a_closed_pipe_and_ctrl_c_are_quiet():
    with subprocess.Popen([*COMMAND, "report", STREAM], stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    with subprocess.Popen([*COMMAND, "report", "-"], stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(STREAM.read_bytes() * 20)  # more than a pipe holds, so it is reading by now
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)


def on_terminal(stream, *arguments, **variables):
    import pty

    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", **variables}
    with subprocess.Popen([*COMMAND, "report", *arguments], env=env, **{"stdout": subprocess.DEVNULL, stream: theirs}):
        os.close(theirs)
        shown = b""
        try:
            while chunk := os.read(ours, 4096):
                shown += chunk
        except OSError:
            pass  # the other end closed
    os.close(ours)
    return shown


@posix_only
def test_colour_and_progress_only_on_a_terminal(tmp_path):
    long = write_lines(tmp_path / "long.jsonl", [record("a", counts(5)), *[tool_result("x" * 2**20)] * 20])
    assert b"Reading" in on_terminal("stderr", long)
    assert on_terminal("stderr", STREAM) == b""
    assert subprocess.run([*COMMAND, "report", long], capture_output=True, check=True).stderr == b""
    assert b"\x1b[" in on_terminal("stdout", STREAM)
    assert b"\x1b[" not in on_terminal("stdout", STREAM, NO_COLOR="1")


@pytest.mark.parametrize("by", GROUPINGS)
def test_rows_never_look_exact_where_the_total_is_not(report, by):
    found = report(FIXTURES / "codex/0.177.4/app_compact_remote/app_server.1.jsonl", "--json", "--by", by)
    assert any("input_tokens" in (row["partial"] or "") and row["cost_partial"] for row in found["rows"])


def test_the_wrong_source(report):
    assert "it looks like claude-code" in report(STREAM, "--source", "codex", "--json")["problems"][0]
