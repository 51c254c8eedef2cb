import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from events import through_json
from shim import Call, Context, Usage, UsageError
from shim.accounts.tally import Tally
from shim.usage import COUNTS, UNREPORTED

count = st.none() | st.integers(0, 10**12)
details = st.dictionaries(st.sampled_from(["cache_write.1h", "input.audio", "unmapped.x"]), st.integers(0, 999))
usages = st.just(Usage()) | st.builds(Usage, *[count] * 5, details, st.sets(st.sampled_from(COUNTS)))


@given(usages, usages, usages)
def test_addition_is_associative_and_commutative(a, b, c):
    assert (a + b) + c == a + (b + c)
    assert a + b == b + a


@given(usages)
def test_nothing_is_the_identity(usage):
    assert usage + Usage() == Usage() + usage == sum([usage]) == usage


@given(usages)
def test_round_trips(usage):
    assert through_json(usage) == pickle.loads(pickle.dumps(usage)) == usage
    assert hash(through_json(usage)) == hash(usage)
    assert through_json(Call("codex", "id", usage=usage)) == Call("codex", "id", usage=usage)


@given(st.lists(usages.filter(bool)), st.lists(usages.filter(bool)))
def test_a_tally_is_the_sum_of_what_is_left_in_it(kept, removed):
    tally = Tally(removed + kept)
    tally.add(Tally(removed), -1)
    assert tally.usage() == sum(kept, Usage())


def test_a_count_on_one_side_only_is_a_lower_bound():
    total = Usage(10, 2, None, 5, details={"tool.web_search": 1}) + Usage(20, 3, 4, 6)
    assert total == Usage(30, 5, 4, 11, None, {"tool.web_search": 1}, {"cache_write_tokens"})
    assert through_json(total + Usage(1, 1, 1, 1)).partial == {"cache_write_tokens"}
    assert not total.is_exact("uncached_input_tokens")
    assert total.is_exact("total_tokens")


def test_a_call_that_reported_nothing_is_not_nothing():
    assert Usage() != UNREPORTED
    assert (Usage(5, 1, 1, 2) + UNREPORTED).partial == set(COUNTS) - {"reasoning_tokens"}


def test_derived_figures():
    usage = Usage(100, 30, 20, 7, details={"cache.unsplit": 10})
    assert (usage.uncached_input_tokens, usage.total_tokens) == (40, 107)
    assert Usage(output_tokens=7).total_tokens is Usage(output_tokens=7).uncached_input_tokens is None


def test_it_cannot_be_changed():
    given_details = {"a": 1}
    usage = Usage(1, details=given_details)
    given_details["a"] = usage.to_dict()["details"]["a"] = 2
    with pytest.raises(AttributeError):
        usage.input_tokens = 2
    with pytest.raises(TypeError):
        usage.details["a"] = 2
    assert usage == Usage(1, details={"a": 1})


def test_context_is_not_spend():
    for left, right in (Context(1), Context(1)), (Usage(1), Context(1)), (Context(1), Usage(1)):
        with pytest.raises(TypeError):
            left + right


def test_an_unknown_count_in_a_saved_usage_is_kept():
    usage = Usage.from_dict({"input_tokens": 5, "audio_tokens": 3, "details": {"new.key": 2}})
    assert usage == Usage(5, details={"new.key": 2, "unmapped.audio_tokens": 3})


@pytest.mark.parametrize(
    "saved", [[], {"input_tokens": -1}, {"output_tokens": "5"}, {"details": {"a": None}}, {"partial": 3}]
)
def test_a_bad_saved_usage_is_refused(saved):
    with pytest.raises(UsageError, match="saved usage"):
        Usage.from_dict(saved)
