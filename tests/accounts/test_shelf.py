import shim
from events import counts, fed, figures, record, through_json, write_lines
from shim.accounts.shelf import Shelf


def test_packed_calls_are_the_same_calls(tmp_path):
    passes = [{"type": "compaction", **counts(9, output=9)}, {"type": "message", **counts(1, output=1)}]
    first = [
        record(f"m{n}", counts(n, 2, 3, 4), f"2027-01-01T12:00:00.{n:06}+02:00", stop=None) for n in range(1, 1500)
    ]
    first[7] = record("passes", counts(1, output=1, iterations=passes, new_count=5))
    later = [
        record("m3", counts(3, 2, 3, 400), "2027-01-02T00:00:00Z", "fork"),
        record("new", counts(1), session="fork"),
    ]
    meter = shim.read(write_lines(tmp_path / "a.jsonl", first), write_lines(tmp_path / "b.jsonl", later))
    assert len(meter._ledger.calls.loose) < 300
    assert meter.calls[2].usage.output_tokens == 400
    assert list(meter.calls) == list(fed("claude-code", first + later).calls)
    assert meter.usage == fed("claude-code", first + later).usage
    assert figures(through_json(meter)) == figures(meter)


def test_it_is_indexed_as_a_list_is():
    calls = [shim.Call(id=str(n)) for n in range(3000)]
    shelf = Shelf(calls)
    shelf.pack()
    assert [shelf[n] for n in (0, 2999, -1, -3000, 700)] == [calls[n] for n in (0, 2999, -1, -3000, 700)]
    assert shelf[10:2900:97] == calls[10:2900:97]
