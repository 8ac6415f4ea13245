"""Every operator beside every other, against the table of the C++ standard."""

import pytest

from refactor.syntax.cpp.operands import Names, is_one_operand

COMMA, ASSIGNMENT, PREFIX, POSTFIX = 1, 2, 15, 16
LOOSEST_FIRST = [
    *("|| or", "&& and", "| bitor", "^ xor", "& bitand", "== != not_eq", "< > <= >=", "<=>"),
    *("<< >>", "+ -", "* / %", ".* ->*"),
]
BINARY = {sign: rank for rank, row in enumerate(LOOSEST_FIRST, start=3) for sign in row.split()}
ASSIGNING = ["=", "+=", "<<=", "and_eq", "or_eq", "xor_eq"]
PREFIXES = [
    *"!~-+*&",
    "++",
    "not",
    "compl",
    "sizeof",
    "( int )",
    "co_await",
    "delete",
    "delete [ ]",
]

RANK_OF_CODE = {
    **{f"p {sign} q": rank for sign, rank in BINARY.items()},
    **{f"p {sign} q": ASSIGNMENT for sign in ASSIGNING},
    **{f"{sign} p": PREFIX for sign in PREFIXES},
    **dict.fromkeys(["p ? q : r", "throw p", "co_yield p"], ASSIGNMENT),
    "p , q": COMMA,
}
# The least rank that an operand needs after some words, and before some.
NEEDED_AFTER = {
    **{f"x {sign}": rank + 1 for sign, rank in BINARY.items()},
    **dict.fromkeys(PREFIXES, PREFIX),
    **dict.fromkeys(["x =", "x and_eq", "x ? y :", "throw"], ASSIGNMENT),
}
NEEDED_BEFORE = {
    **{f"{sign} z": rank for sign, rank in BINARY.items()},
    **{f"{sign} z": ASSIGNMENT + 1 for sign in [*ASSIGNING, "? y :"]},
    **dict.fromkeys([". m", "-> m", "[ 0 ]", "( )", "++"], POSTFIX),
}


def stays_whole(before, code, after):
    around = ["(", *before.split()], code.split(), [*after.split(), ")"]
    return is_one_operand(*around, Names(is_type=lambda _: False))


@pytest.mark.parametrize(("code", "rank"), RANK_OF_CODE.items())
def test_a_tighter_neighbour_takes_code_apart(code, rank):
    tighter = [(before, "") for before, needed in NEEDED_AFTER.items() if needed > rank]
    tighter += [("", after) for after, needed in NEEDED_BEFORE.items() if needed > rank]
    missed = [sides for sides in tighter if stays_whole(sides[0], code, sides[1])]
    # A chain of `&&` or of `||` means the same however it is grouped.
    assert missed == {"p && q": [("x &&", "")], "p || q": [("x ||", "")]}.get(code, [])


@pytest.mark.parametrize("captures", ["[ ]", "[ & ]"])
def test_a_shift_would_end_a_lambdas_template_parameters(captures):
    assert not stays_whole(f"l = {captures} < int X =", "p >> q", "> ( )")
