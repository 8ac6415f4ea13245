import pytest

from tests.support import table

LONGER = ("--rename", "TRACE*=LIB_TRACE*")
CASES = table(
    backslashes=(
        "#define M(m)       \\\n  TRACE(m);        \\\n  f(m)\n",
        "#define M(m)       \\\n  LIB_TRACE(m);    \\\n  f(m)\n",
    ),
    single_space=(
        "#define M(m) \\\n  TRACE(m); \\\n  f(m)\n",
        "#define M(m) \\\n  LIB_TRACE(m); \\\n  f(m)\n",
    ),
    past_the_column=(
        "#define M(m)  \\\n  TRACE(mm);  \\\n  f(m)\n",
        "#define M(m)  \\\n  LIB_TRACE(mm); \\\n  f(m)\n",
    ),
    comments=(
        "int a = TRACE;       // one\nint b = 2;           // two\n",
        "int a = LIB_TRACE;   // one\nint b = 2;           // two\n",
    ),
    comments_move_together=(
        "int a = TRACE_A;     /* one */\nint b = TRACE_BCDE;  /* two */\n",
        "int a = LIB_TRACE_A;     /* one */\nint b = LIB_TRACE_BCDE;  /* two */\n",
    ),
    lone_comment=("int a = TRACE;   // one\n", "int a = LIB_TRACE;   // one\n"),
    arguments=(
        "int a = TRACE(1,\n              g(2,\n                3),\n              4);\nint b;\n",
        "int a = LIB_TRACE(1,\n                  g(2,\n                    3),\n"
        "                  4);\nint b;\n",
    ),
    indented_arguments=("int a = TRACE(1,\n    2);\n", "int a = LIB_TRACE(1,\n    2);\n"),
    outer_call=("int a = g(TRACE(1),\n          2);\n", "int a = g(LIB_TRACE(1),\n          2);\n"),
    both=(
        "#define M        \\\n  TRACE(1,       \\\n        2);      \\\n  f()\n",
        "#define M        \\\n  LIB_TRACE(1,   \\\n            2);  \\\n  f()\n",
    ),
    raw_string=(
        'auto s = R"(TRACE_X(1,   \\\n      2))";\n',
        'auto s = R"(TRACE_X(1,   \\\n      2))";\n',
    ),
)


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize(("before", "after"), **CASES)
def test_what_was_lined_up_stays_so(project, before, after, ending):
    before, after = (f"#define TRACE_X\n\n{text}".replace("\n", ending) for text in (before, after))
    project.write({"a.cc": before}).apply(*LONGER)
    assert project.read("a.cc") == after.replace("TRACE_X", "LIB_TRACE_X")


def test_it_applies_where_the_formatter_was_set_aside_and_not_under_no_format(project):
    before, after = CASES["argvalues"][0]
    project.write({".clang-format": "BasedOnStyle: Google\n", "a.cc": before}).apply(*LONGER)
    assert project.read("a.cc") == after
    project.write({"a.cc": before}).apply(*LONGER, "--no-format")
    assert project.read("a.cc") == before.replace("TRACE", "LIB_TRACE")
