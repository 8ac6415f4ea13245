"""The comparison of tokens by itself. test_equivalence.py runs it behind real compilers."""

from pathlib import Path

import pytest

from refactor.verify.checks.equivalence import Comparer
from refactor.verify.compilers.compiler import Preprocessed
from tests.support import table


def difference(before, after):
    texts = (Preprocessed(side="host", text=t.encode(), folder=Path("/p")) for t in (before, after))
    return Comparer({"PT_A": "PD_A", "PT_AB": "PD_X", "A": "Z"}).difference(*texts)


@pytest.mark.parametrize(
    ("before", "after"),
    **table(
        layout=("int a\n= 1;\n", '# 3 "a.h"\n\nint a =\n 1 ;'),
        renamed=("z;\nPT_A(PT_A);", "z;\nPD_A(PD_A);"),
        several=("A PT_A PT_AB;\nq;", "Z PD_A PD_X;\nq;"),
        several_backwards=("PT_AB PT_A A;", "PD_X PD_A Z;"),
        strings_may_merge=('"PT_A" "PD_A";', '"PD_A" "PD_A";'),
        line_repeated_after_a_join=("a\nb\nb;", "a b\nb;"),
        longest_name=("PT_AB;", "PD_X;"),
        raw_string=('R"(a\n PT_A)" ;', 'R"(a\n PD_A)";'),
        pasted=("get_PT_A_x;", "get_PD_A_x;"),
        quoted=('"PT_A + 1" "PT_A";', '"PD_A+1" "PT_A";'),
    ),
)
def test_the_same(before, after):
    assert difference(before, after) is None


@pytest.mark.parametrize(
    ("before", "after"),
    **table(
        lower=("a = 2;", "a = 1;"),
        higher=("a = 1;", "a = 2;"),
        spaces_in_a_raw_string=('R"(a b)";', 'R"(a  b)";'),
        indent_in_a_raw_string=('f("R", R"x(a\n b\n)x");', 'f("R", R"x(a\n  b\n)x");'),
        blank_line_in_a_raw_string=('R"(a\n\nb)";', 'R"(a\nb)";'),
        longer=("a;", "a;\nb;"),
        shorter=("a;\nb;", "a;"),
        longer_line=("a;", "a; b;"),
        shorter_line=("a; b;", "a;"),
        another_kind_that_sorts_higher=('"PT_A";', "PD_A;"),
        longer_word=("PT_A;", "PD_A1;"),
        backwards=("PD_A;", "PT_A;"),
        another_kind=("PT_A;", '"PD_A";'),
        merged=("PT_A;\nPD_A;", "PD_A;\nPD_A;"),
        merged_into_a_later_name=("A;\nZ;", "Z;\nZ;"),
        split=("PT_A;\nPT_A;", "PD_A;\nPT_A;"),
    ),
)
def test_different(before, after):
    assert difference(before, after)


def test_a_difference_has_its_place_and_its_line():
    found = difference('# 7 "a.h"\nint a;\n\nint  b;\n', '# 2 "b.h"\nint a;\nint c;\n')
    assert found.before[:3] == ("before, the host side reads: int b;", Path("/p/a.h"), 9)
    assert found.after[:3] == ("after, it reads: int c;", Path("/p/b.h"), 3)


@pytest.mark.parametrize(
    ("before", "after", "message", "line"),
    [
        ("A;\nZ;", "Z;\nZ;", "A and Z are two names in this unit, and both become Z", 8),
        ("A;\nA;", "Z;\nA;", "A is one name in this unit, and becomes Z and A", 7),
    ],
)
def test_a_merge_or_a_split_is_spelled_out(before, after, message, line):
    found = difference(f'x;\n# 7 "a.h"\n{before}', f'x;\n# 7 "a.h"\n{after}')
    assert found.before[:3] == (message, Path("/p/a.h"), line)
