import tomllib

import pytest

from tests.history.support import FILES, HEADER, USER, commit, renamed, start
from tests.support import Project, table

RENAMED = {path: renamed(text) for path, text in FILES.items()}


def learn(project, before, after):
    start(project, before)
    commit(project, after)
    return project.run("learn", "HEAD")


def rule_of(run):
    assert run.status == 0, run.text
    (rule,) = tomllib.loads(run.out)["rules"].values()
    return rule


@pytest.mark.parametrize(
    ("before", "after", "names"),
    **table(
        family=(HEADER + USER, renamed(HEADER + USER), {"OLD_*": "NEW_*"}),
        narrowest_family=(
            "#define BOOST_GET 1\n#define BOOST_GET_CONST 2\n",
            "#define MY_GET 1\n#define MY_GET_CONST 2\n",
            {"BOOST_GET*": "MY_GET*"},
        ),
        a_member_stays=(
            HEADER + "int e = OLD_FOREIGN;\n",
            renamed(HEADER) + "int e = OLD_FOREIGN;\n",
            {"OLD_CHECK": "NEW_CHECK", "OLD_LIMIT": "NEW_LIMIT"},
        ),
        a_member_goes_elsewhere=(
            HEADER + "#define OLD_ODD 1\n#define _OLD_X 2\n",
            renamed(HEADER) + "#define UNUSUAL_ONE 1\n#define _NEW_X 2\n",
            {"OLD_*": "NEW_*", "OLD_ODD": "UNUSUAL_ONE"},
        ),
        swap=(
            "#define A_1 1\n#define B_2 2\nint a = A_1, b = B_2;\n",
            "#define B_2 1\n#define A_1 2\nint a = B_2, b = A_1;\n",
            {"A_1": "B_2", "B_2": "A_1"},
        ),
        switch=("#ifdef WITH_A\n#endif\n", "#ifdef WITH_B\n#endif\n", {"WITH_A": "WITH_B"}),
        dropped_argument=(
            "#define f(a, b) a\nint x = f(1, 2), y = f(3,\n  4);\n",
            "#define f(a) a\nint x = f(1), y = f(3);\n",
            {"f(a, b)": "f(a)"},
        ),
        reordered=(
            "#define LOG(a, b) g(a, b)\nLOG(1, 2);\nLOG(x, y);\n",
            "#define SAY(b, a) g(a, b)\nSAY(2, 1);\nSAY(y, x);\n",
            {"LOG(a, b)": "SAY(b, a)"},
        ),
        added_before_the_rest=(
            "#define LOG(a, ...) a\nLOG(1, 2, 3);\nLOG(x, y);\n",
            "#define SAY(a, c, ...) a\nSAY(&1, ns::T{}, 2, 3);\nSAY(&x, ns::T{}, y);\n",
            {"LOG(a, ...)": "SAY(&a, ns::T{}, ...)"},
        ),
        no_calls=("#define F_1(a, b) b\n", "#define F_1(b) b\n", {"F_1(a, b)": "F_1(b)"}),
        argument_edited_in_passing=(
            HEADER + "int a = OLD_CHECK(1);\n",
            renamed(HEADER) + "int a = NEW_CHECK(7);\n",
            {"OLD_*": "NEW_*"},
        ),
        alias_kept=(
            "#define OLD_A 1\n",
            "#define NEW_A 1\n#define OLD_A NEW_A\n",
            {"OLD_A": "NEW_A"},
        ),
        other_names_change_too=(
            HEADER + "int first = OLD_LIMIT;\n",
            renamed(HEADER) + "long second = NEW_LIMIT;\n",
            {"OLD_*": "NEW_*"},
        ),
    ),
)
def test_names(project, before, after, names):
    assert rule_of(learn(project, {"a.h": before}, {"a.h": after}))["names"] == names


@pytest.mark.parametrize(
    ("before", "after"),
    **table(
        nothing=(HEADER, HEADER),
        a_value=(HEADER, HEADER.replace("4", "5")),
        a_variable=("int old_count;\n", "int new_count;\n"),
        a_constant=(
            "const int OLD_N = 1;\nint a = OLD_N;\n",
            "const int NEW_N = 1;\nint a = NEW_N;\n",
        ),
        a_parameter=("#define F_1(x) x\nF_1(1);\n", "#define F_1(y) y\nF_1(1);\n"),
        one_use_fixed=(
            "#define A_1 1\n#define B_1 2\nint a = A_1;\n",
            "#define A_1 1\n#define B_1 2\nint a = B_1;\n",
        ),
        a_split=(
            "#define A_1 1\nint a = A_1;\nint b = A_1;\n",
            "#define A_1 1\n#define B_1 2\nint a = A_1;\nint b = B_1;\n",
        ),
        one_macro_for_another=("#define A_1 1\n", "#define B_1 f(2)\n"),
        a_macro_gives_way_to_plain_code=(
            "#define SHOWN_1(x) visibility(x)\nint SHOWN_1(1) f();\n",
            "int visibility(1) f();\n",
        ),
        binary=(b"\0\0\0OLD_A\n", b"\0\0\0NEW_A\n"),
    ),
)
def test_no_rename(project, before, after):
    run = learn(project, {"a.h": before}, {"a.h": after})
    assert (run.status, run.out) == (1, "") and "Found no rename of a macro in HEAD" in run.err


def test_a_merge_of_two_macros_is_allowed(project):
    before = {"a.h": "#define A_1 1\n#define B_1 1\n", "a.cc": "int a = A_1;\n"}
    rule = rule_of(learn(project, before, {"a.h": "#define B_1 1\n", "a.cc": "int a = B_1;\n"}))
    assert (rule["names"], rule["allow-collision"]) == ({"A_1": "B_1"}, ["B_1"])


def test_the_report_names_what_is_not_explained(project):
    others = {"laid.cc": USER, "more.cc": USER, "copy.cc": USER, "else.txt": "a\n"}
    after = {"laid.cc": renamed(USER) + "\n", "more.cc": renamed(USER) + "int z;\n"}
    run = learn(project, FILES | others, RENAMED | after | {"else.txt": "b\n", "new.txt": ""})
    assert run.err.splitlines() == [
        "Not explained",
        "  laid.cc: the layout differs",
        "  more.cc: has other edits too",
        "  else.txt: has only other edits",
        "  new.txt: added",
        "  copy.cc: the rules change it, and the commit does not",
        "The rules reproduce 2 of 6 changed files, and 1 more up to layout.",
    ]


def test_an_argument_that_each_caller_chooses_is_not_guessed(project):
    before = "#define A_1(a) a\nA_1(1);\nA_1(2);\nA_1(3);\n"
    after = "#define B_1(a, b) a\nB_1(1, p);\nB_1(2, p);\nB_1(3, q);\n"
    run = learn(project, {"a.h": before}, {"a.h": after})
    assert rule_of(run)["names"] == {"A_1": "B_1"} and "no one call shape" in run.err


def test_a_parameter_of_the_calling_macro_is_no_text_to_add(project):
    before = "#define A_1(a) a\n#define B_1(x, y) A_1(x) A_1(y)\n"
    after = "#define A_1(a, b) a\n#define B_1(x, y) A_1(x, y) A_1(y, y)\n"
    run = learn(project, {"a.h": before}, {"a.h": after})
    assert run.out == "" and "A_1: its parameters change" in run.err


def test_a_call_that_needs_a_person_does_not_hide_the_rest(project):
    before = {"a.h": "#define F_1(a, b) a\nF_1(1, 2);\nF_1(3, 4);\n"}
    after = {"a.h": "#define F_1(a) a\nF_1(1);\nF_1(3);\n"}
    before["b.h"], after["b.h"] = "#define G(...) F_1(__VA_ARGS__)\n", "#define G(a, b) F_1(a)\n"
    run = learn(project, before, after)
    assert rule_of(run)["names"] == {"F_1(a, b)": "F_1(a)"}
    assert "b.h: the rules are refused here" in run.err and "reproduce 1 of 2" in run.err


def test_a_range_in_a_bare_clone_serves_a_downstream_project(project, tmp_path):
    first = start(project, {"lib.h": "#define IN_USE 1\n#define OLD_USE 2\n"})
    commit(project, {"lib.h": "#define SET_ASIDE 1\n#define OLD_USE 2\n"})
    commit(project, {"lib.h": "#define SET_ASIDE 1\n#define IN_USE 2\n"})
    project.git("clone", "-q", "--bare", ".", "../bare.git")
    run = project.run("learn", f"{first}..main", folder="../bare.git")
    assert "only once" in run.err and "reproduce 1 of 1" in run.err
    downstream = Project(tmp_path / "downstream")
    downstream.write({"rules.toml": run.out, "a.cc": "int one = IN_USE, two = OLD_USE;\n"})
    assert downstream.run("apply", "--rules", "rules.toml").status == 0
    assert downstream.read("a.cc") == "int one = SET_ASIDE, two = IN_USE;\n"


@pytest.mark.parametrize(
    ("revision", "message"),
    [
        ("nowhere", "is no commit"),
        ("HEAD", "has no parent"),
        ("HEAD:lib.h", "is no commit"),
        ("^HEAD", "is no commit"),
    ],
)
def test_a_bad_revision(project, revision, message):
    start(project, FILES)
    run = project.run("learn", revision)
    assert run.status == 2 and message in run.err


def test_outside_a_repository(project):
    run = project.run("learn", "HEAD")
    assert run.status == 2 and "inside a git repository" in run.err


def test_a_macro_that_forwards_in_some_builds_is_no_alias(project):
    header = "#ifdef NDEBUG\n#define L_IN L_FORCE\n#else\n#define L_IN inline\n#endif\n"
    header += "#define L_FORCE inline\n// A version of %s for debugging.\n"
    assert learn(project, {"a.h": header % "L_IN"}, {"a.h": header % "L_FORCE"}).status == 1
