"""New text keeps the comments, the indent and the line endings of what it replaces."""

import pytest

from tests.support import plan_for, table


def changed(code, **options):
    return plan_for({"a.cc": code}, no_format=True, **options).changed["a.cc"].current.decode()


SWAP = "F($A, $B)=>G($B, $A)"


@pytest.mark.parametrize(
    ("rewrite", "before", "after"),
    **table(
        before_a_part=(SWAP, "F(/*a=*/1, /* b */ 2);", "G(/* b */ 2, /*a=*/1);"),
        after_a_part=(SWAP, "F(1 /*a*/ /*b*/, 2 /*c*/);", "G(2 /*c*/, 1 /*a*/ /*b*/);"),
        after_the_code=("F($A)[0]=>G($A)", "r = F(1) /*x*/ [0];", "r = /*x*/ G(1);"),
        two_before=(SWAP, "F(/*x*/ /*y*/1, 2);", "G(2, /*x*/ /*y*/1);"),
        elsewhere=(SWAP, "F /*x*/ /*y*/ (1, 2);", "/*x*/ /*y*/ G(2, 1);"),
        of_a_dropped_part=("F($A, $B)=>G($A)", "F(1, /*b=*/2 /*c*/);", "/*b=*/ /*c*/ G(1);"),
        to_the_end_of_a_line=(SWAP, "F(1  // a\n, 2);", "G(2, 1 /* a */);"),
        repeated_part=("F($A)=>G($A, $A)", "F(/*a*/ 1);", "G(/*a*/ 1, 1);"),
        empty_list=("F($$$A)=>G(0, $$$A)", "F(); F(1, 2);", "G(0); G(0, 1, 2);"),
        empty_list_first=("F($$$A)=>G($$$A, 0)", "F(); F(1);", "G(0); G(1, 0);"),
        second_line=("F($A);=>G($A);\nH();", "\n\t F(1);", "\n\t G(1);\n\t H();"),
        line_endings=("F($A);=>G($A);\nH();", "\r\n F(1);\r\n", "\r\n G(1);\r\n H();\r\n"),
        raw_string=('F($A)=>G(R"(\n)",\n$A)', "\n  F(1);", '\n  G(R"(\n)",\n  1);'),
        in_a_macro=(
            "F($A)=>G(0,\n$A)",
            "\n#define M \\\n  F(1)\n",
            "\n#define M \\\n  G(0, \\\n  1)\n",
        ),
        note=("F($A);=>G($A);  // new", "\nF(1);\n", "\nG(1);  // new\n"),
        note_before_code=("F($A);=>G($A);  // new", "\nF(1); H();\n", "\nG(1);  /* new */ H();\n"),
        note_in_a_body=("F($A);=>G($A);  // new", "if (a) F(1);\n", "if (a) G(1);  /* new */\n"),
        statement_expression=("(float)$X=>To($X)", "r = (float)({ a; });", "r = To(({ a; }));"),
    ),
)
def test_a_pattern_keeps_comments_and_lines(rewrite, before, after):
    written = changed(f"void f() {{{before}}}\n", rewrite=rewrite)
    assert written == f"void f() {{{after}}}\n"


@pytest.mark.parametrize(
    ("definition", "before", "after"),
    **table(
        comment_before=("M(a, b) g(b, a)", "M(/*x=*/1, /* y */ 2);", "g(/* y */ 2, /*x=*/1);"),
        comment_after=("M(a, b) g(b, a)", "M(1 /*x*/, 2 /*y*/);", "g(2 /*y*/, 1 /*x*/);"),
        note=("M(a, b) g(b, a)", "M(1,  // one\n    2);", "g(2, 1 /* one */);"),
        note_after_the_opening=("M(a, b) g(b, a)", "M(  // one\n  1, 2);", "g(2, /* one */ 1);"),
        inside_an_argument=("M(a) g(a)", "M(h(/*x*/ 1, 2 /*y*/));", "g(h(/*x*/ 1, 2 /*y*/));"),
        signs=("M(a) -a", "M(-1);", "- -1;"),
        lines_of_the_body=("M(a) g(a); \\\n  h(a)", "M(1);", "g(1);\n  h(1);"),
        lined_up=("M(a) longer(a)", "M(h(1,\n      2));", "longer(h(1,\n           2));"),
        under_the_argument=("M(a) longer(a)", "M(1 +\n    2);", "longer(1 +\n         2);"),
        not_lined_up=("M(a) longer(a)", "M(h(1,\n          2));", "longer(h(1,\n          2));"),
        with_tabs=("M(a) longer(a)", "M(1 +\n\t\t\t\t2);", "longer(1 +\n\t\t\t\t2);"),
        statements=("M(a) longer(a)", "M([] {\n    g();\n  });", "longer([] {\n    g();\n  });"),
        raw_string=("M(a) g(a)", 'M(R"(\n  x)");', 'g(R"(\n  x)");'),
    ),
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_an_inlined_macro_keeps_comments_and_lines(definition, before, after, ending):
    code = f"#define {definition}\nvoid f() {{\n  {before}\n}}\n".replace("\n", ending)
    assert changed(code, inline=["M"]) == f"void f() {{\n  {after}\n}}\n".replace("\n", ending)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("#define N M(1)", "#define N g(1); \\\n  h(1)"),
        ("#define N \\\n    M(1)", "#define N \\\n    g(1); \\\n    h(1)"),
    ],
)
def test_lines_that_are_inlined_into_a_macro_continue_it(before, after):
    assert changed(f"#define M(a) g(a); \\\n  h(a)\n{before}\n", inline=["M"]) == f"{after}\n"
