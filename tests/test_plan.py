import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refactor.plan import Draft, Edit, Finding, Lines, OverlapError, Plan, Proof, Severity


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


def change(start, end, text, proof, renames=None, absorbed=()):
    edit = Edit("a", start, end, text, proof, absorbed)
    return Finding(Severity.CHANGE, "", edits=(edit,), renames=renames)


def rename(start, old, new):
    return change(start, start + len(old), new.encode(), Proof.SAME_TOKENS_UP_TO_NAMES, (old, new))


def planned(text, *rules):
    plan = Plan()
    for findings in rules:
        plan.add_edits(findings, "rule", lambda _: text)
    return plan


def compared(plan):
    return [
        (*(side["a"].current if side else None for side in comparison[:2]), comparison.renames)
        for comparison in plan.comparisons
    ]


def test_chained_renames_are_composed_into_one_comparison():
    plan = planned(b"A X", [rename(0, "A", "B")], [rename(0, "B", "C"), rename(2, "X", "Y")])
    assert plan.renames == {"A": "C", "B": "C", "X": "Y"}
    assert compared(plan) == [(None, b"C Y", plan.renames)]
    assert [span.needs_build for span in plan.drafts["a"].spans] == [False, False]


def test_an_edit_that_only_builds_is_left_out_of_every_comparison():
    insertion = change(1, 1, b"+new", Proof.BUILDS)
    plan = planned(b"A X", [rename(0, "A", "B")], [insertion], [rename(6, "X", "Y")])
    assert compared(plan) == [(None, b"B X", {"A": "B"}), (b"B+new X", b"B+new Y", {"X": "Y"})]
    assert [span.needs_build for span in plan.drafts["a"].spans] == [True, False]


def test_a_rename_inside_a_rewritten_call_is_still_compared():
    inner = rename(2, "A", "B")
    outer = change(0, 6, b"f(B)", Proof.BUILDS, absorbed=inner.edits)
    plan = planned(b"f(A,1)", [outer, inner._replace(edits=())])
    assert (plan.drafts["a"].current, compared(plan)) == (b"f(B)", [(None, b"f(B,1)", {"A": "B"})])


def test_layout_joins_a_comparison_only_where_nothing_else_came_between():
    for extra, expected in (([], b"B  X"), ([change(3, 3, b"!", Proof.BUILDS)], b"B X")):
        plan = planned(b"A X", [rename(0, "A", "B")], extra)
        plan.add_layout({"a": plan.drafts["a"].edited([Edit("a", 1, 1, b" ")], "format")})
        assert (compared(plan)[0][1], plan.drafts["a"].current[:4]) == (expected, b"B  X")


def test_offsets_and_lines_lead_back_to_the_original():
    text = b"one\ntwo\nsix\n"
    draft = Draft(text, text).edited([Edit("a", 4, 7, b"2\n2\n2")], "rule")
    assert [draft.original_offset(n) for n in (3, 4, 8, 9, 10)] == [3, 4, 4, 7, 8]
    assert [draft.original_offset.end(n) for n in (3, 4, 5, 9, 10)] == [3, 4, 7, 7, 8]
    assert [bool(draft.rules_on_line(n)) for n in range(5)] == [False, True, True, True, False]


def test_offsets_map_both_ways_around_several_edits():
    edits = [Edit("a", 1, 3, b"12345"), Edit("a", 5, 8, b""), Edit("a", 9, 10, b"67")]
    draft = Draft(b"aXXbcYYYdZe", b"aXXbcYYYdZe").edited(edits, "rule")
    for old, byte in enumerate(draft.original):
        assert draft.is_replaced(old) == (byte in b"XYZ")
        if not draft.is_replaced(old):
            new = draft.current_offset(old)
            assert (draft.current[new], draft.original_offset(new)) == (byte, old)
            assert draft.original_offset.end(new + 1) in (
                old + 1,
                old + 4,
            )  # `c` ends where a cut does


def test_a_plan_lists_the_files_that_differ_and_who_wrote_each_line():
    plan = Plan()
    for rule, edits in (
        ("one", (Edit("a", 0, 2, b"a\n"), Edit("b", 0, 1, b"m"), Edit("c", 0, 1, b"z"))),
        ("two", (Edit("a", 0, 1, b"b"),)),
    ):
        plan.add_edits([Finding(Severity.CHANGE, "", edits=edits)], rule, lambda _: b"m\nn\n")
    assert list(plan.changed) == ["a", "c"]
    assert [plan.drafts["a"].rules_on_line(line) for line in (0, 1)] == [{"one", "two"}, set()]


def test_edits_may_touch():
    edits = [Edit("a", 0, 1, b"x"), Edit("a", 1, 1, b"y"), Edit("a", 1, 2, b"z")]
    assert Draft(b"ab", b"ab").edited(edits, "rule").current == b"xyz"


def test_only_the_last_comparison_is_continued_and_takes_the_layout():
    insertion = change(1, 1, b"+", Proof.BUILDS)
    renames = [rename(3, "X", "Y")], [rename(3, "Y", "Z")]
    plan = planned(b"A X", [rename(0, "A", "B")], [insertion], *renames)
    plan.add_layout({"a": plan.drafts["a"].edited([Edit("a", 2, 2, b" ")], "format")})
    assert [after for _, after, _ in compared(plan)] == [b"B X", b"B+  Z"]


@pytest.mark.parametrize(
    ("data", "for_git", "for_a_compiler"),
    [(b"", [0], [0]), (b"a\nb", [0, 2], [0, 2]), (b"a\rb\r\nc\r", [0, 5], [0, 2, 5, 7])],
)
def test_lines_start(data, for_git, for_a_compiler):
    assert list(Lines(data).starts) == for_git
    assert list(Lines(data, at_lone_cr=True).starts) == for_a_compiler
