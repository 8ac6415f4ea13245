import re

from hypothesis import given, settings
from hypothesis import strategies as st

from refactor.model.search import Needles

WORDS = st.text("abcd_", min_size=1, max_size=12)


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(st.sets(WORDS, min_size=1, max_size=120), st.lists(WORDS | st.just("-" * 420)), st.data())
def test_every_end_of_every_needle_is_found(needles, filler, data):
    planted = data.draw(st.lists(st.sampled_from(sorted(needles))))
    text = "".join(data.draw(st.permutations(filler + planted)))
    ends = [end for end in range(len(text) + 1) for n in needles if text.endswith(n, 0, end)]
    assert Needles(needles).ends_in(text.encode()) == ends


def test_more_needles_than_one_automaton_holds_are_all_found():
    names = [f"N{number}_" for number in range(9000)]
    text = " ".join(names).encode()
    assert Needles(names).ends_in(text) == [match.end() for match in re.finditer(b"_", text)]
