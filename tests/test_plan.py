import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refactor.plan import Draft, Edit, OverlapError


@pytest.mark.parametrize("ranges", [((0, 3), (2, 4)), ((1, 1), (1, 1)), ((0, 4), (1, 2))])
def test_edits_whose_order_would_matter_are_refused(ranges):
    edits = [Edit("a", *span, b"%d" % index) for index, span in enumerate(ranges)]
    with pytest.raises(OverlapError) as raised:
        Draft(b"text", b"text").edited(edits, "rule")
    assert {raised.value.first, raised.value.second} == set(edits)


@settings(derandomize=True, database=None, deadline=None)
@given(st.binary(max_size=30), st.data())
def test_spans_rebuild_the_text_after_any_rounds_of_edits(original, data):
    draft = Draft(original, original)
    for rule in "abc":
        cuts = sorted(data.draw(st.sets(st.integers(0, len(draft.current)), max_size=6)))
        ranges = zip(cuts[::2], [*cuts[1::2], *cuts[-1:]], strict=False)
        draft = draft.edited(
            [Edit("a", *r, data.draw(st.binary(max_size=3))) for r in ranges], rule
        )
    rebuilt = bytearray(original)
    for span in reversed(draft.spans):
        rebuilt[span.old_start : span.old_end] = draft.current[span.new_start : span.new_end]
    assert rebuilt == draft.current
