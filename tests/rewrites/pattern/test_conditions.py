import pytest

from tests.rewrites.retire.test_assuming import lines
from tests.support import table
from tests.verify.builds.test_database import VERIFY, with_database

HAS = "#if defined(NO_X)=>#if !HAS_X"
FAMILY = "#if OS_*=>#if defined(OS_*)"


@pytest.mark.parametrize(
    ("rewrite", "before", "after"),
    **table(
        ifdef=(HAS, "#  ifdef NO_X / #  endif  // NO_X", "#  if !HAS_X / #  endif  // !HAS_X"),
        ifndef=(
            HAS,
            "#ifndef NO_X / #else /* !defined(NO_X) */ / #endif",
            "#if HAS_X / #else /* HAS_X */ / #endif",
        ),
        term=(HAS, "#if A && !(defined NO_X) || B / #endif", "#if A && HAS_X || B / #endif"),
        alone=(
            FAMILY,
            "#if !OS_A / #elif OS_B / #endif  // OS_A",
            "#ifndef OS_A / #elif defined(OS_B) / #endif  // OS_A",
        ),
        longer=(
            FAMILY,
            "#if OS_A||!OS_B && OS_C > 1 / #endif",
            "#if defined(OS_A)||!defined(OS_B) && OS_C > 1 / #endif",
        ),
        looser=(
            "#ifdef A=>#if B || C",
            "#if D && defined(A) / #elif !defined(A) / #endif",
            "#if D && (B || C) / #elif !(B || C) / #endif",
        ),
        placeholder=(
            "#if V >= $N=>#if AT_LEAST($N)",
            "#if (V >= 12) && V > 3 / #endif",
            "#if AT_LEAST(12) && V > 3 / #endif",
        ),
        bare_comment=(HAS, "#ifndef NO_X / #endif  // NO_X", "#if HAS_X / #endif  // HAS_X"),
        in_a_sum=(HAS, "#if defined(NO_X) + B > 1 / #endif", "#if !HAS_X + B > 1 / #endif"),
        value_in_a_sum=(
            "#ifdef A=>#if B",
            "#if defined(A) + C > 1 / #endif",
            "#if !!(B) + C > 1 / #endif",
        ),
        choice=(FAMILY, "#if OS_A ? OS_B : 0 / #endif", "#if defined(OS_A) ? OS_B : 0 / #endif"),
        choice_as_the_test_of_a_choice=(
            "#ifdef A=>#if X ? Y : Z",
            "#if defined(A) ? 0 : 1 / #endif",
            "#if (X ? Y : Z) ? 0 : 1 / #endif",
        ),
        comment_whose_first_term_is_negated=(
            "#ifdef A=>#if !B && C",
            "#ifndef A / #endif  // A",
            "#if !(!B && C) / #endif  // !B && C",
        ),
        end_of_a_chain=("#if A || B=>#if AB", "#if C || A || B / #endif", "#if C || AB / #endif"),
        default=(HAS, "#ifndef NO_X / #define NO_X / #endif", None),
        where_the_new_is_set=(HAS, "#ifdef NO_X / #define HAS_X 0 / #endif", None),
        no_term=(FAMILY, "#if defined(OS_A) || _OS_B / int a = OS_A; / #endif", None),
    ),
)
def test_a_term_is_rewritten(project, rewrite, before, after):
    project.write({"a.cc": lines(before)}).apply("--rewrite", rewrite)
    assert project.read("a.cc") == lines(after or before)


@pytest.mark.parametrize(
    ("rewrite", "definition", "warning"),
    [
        *((FAMILY, f"#define OS_A {v}", "defined as 0") for v in ("0", "0L", "false", "(M || B)")),
        (FAMILY, "#define OFF 0 / #define OS_A OFF", "OS_A is defined as 0"),
        (HAS, "#define NO_X", "now ask for HAS_X"),
        (HAS, "#define HAS_X", "with no value"),
    ],
)
def test_a_definition_that_turns_the_new_test_is_named(project, rewrite, definition, warning):
    project.write({"a.cc": lines(f"{definition} / #if OS_A || defined(NO_X) / #endif")})
    assert warning in project.refuses("--rewrite", rewrite, "--strict").err


def test_without_its_header_the_new_test_is_refused_and_with_it_proved(project):
    source = lines("#ifdef NO_X / int a; / #else / int b; / #endif")
    with_database(project, {"a.cc": source}, header={"inc/has.h": "#define HAS_X 1\n"})
    run = project.refuses("--rewrite", HAS, *VERIFY)
    assert "does not include inc/has.h" in run.err
    run = project.run("apply", "--rewrite", HAS, "--add-include", "has.h", *VERIFY)
    assert (run.status, "Same tokens" in run.out) == (0, True), run.text


def test_a_term_that_is_already_in_the_new_form_stays(project):
    done = "#if A || V >= 2 || defined(W)\n#endif\n"
    project.write({"a.cc": f"{done}#if V >= 2\n#endif\n"})
    project.apply("--rewrite", "#if V >= 2=>#if V >= 2 || defined(W)")
    assert project.read("a.cc") == f"{done}#if V >= 2 || defined(W)\n#endif\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [("/* #if defined(OLD) */", "/* #if NEW */"), ("// #ifndef OLD", "// #if !NEW")],
)
def test_a_comment_that_quotes_the_directive_follows(project, before, after):
    project.write({"a.cc": f"#ifdef OLD\n#endif {before}\n"})
    project.apply("--rewrite", "#if defined(OLD)=>#if NEW")
    assert project.read("a.cc") == f"#if NEW\n#endif {after}\n"


def test_a_test_after_an_undef_is_left(project):
    rest = "#endif\n#undef OLD\n#ifdef OLD\n#endif\n"
    run = project.write({"a.cc": f"#ifdef OLD\n{rest}"}).apply("--rewrite=#ifdef OLD=>#if NEW")
    assert project.read("a.cc") == f"#if NEW\n{rest}" and "a.cc:4:1: warning" in run.err


def test_true_in_parentheses_is_not_taken_for_zero(project):
    project.write({"a.cc": "#define A (true)\n#if A\n#endif\n"})
    project.apply("--strict", "--rewrite", "#if A=>#if defined(A)")
    assert "#ifdef A" in project.read("a.cc")
