"""Renames on generated C++, with the real preprocessor as the judge."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from refactor.plan import Severity
from tests.support import execute, plan_for

seeded = settings(max_examples=100, derandomize=True, database=None, deadline=None)

OBJECTS = st.sampled_from(["PT_A", "PT_B", "_PT_C", "PT_N_1"])
BYSTANDERS = st.sampled_from(
    ["OPT_A", "xPT_A", "n", "4'096", "'\"'", '"//"', '"PT_A\\n"', "/* PT_B */ 0", 'R"(" PT_N_1)"']
)
EXPRESSIONS = st.recursive(
    OBJECTS | BYSTANDERS | st.just("PT_PICK(1)"),
    lambda inner: st.one_of(
        st.builds("PT_F({}, {})".format, inner, inner),
        st.builds("({} +\\\n {})".format, inner, inner),
        st.builds("PT_QUOTE({})".format, inner),
    ),
    max_leaves=5,
)
LINES = st.one_of(
    st.builds("#undef {0}\n#define {0} {1}".format, OBJECTS, EXPRESSIONS),
    st.builds("# undef {}".format, OBJECTS),
    st.builds("int v = {};  // \xe9 it's PT_A".format, EXPRESSIONS),
)
CONDITIONS = st.sampled_from(["#ifdef {}", "#ifndef {}", "#if !defined({})", "#if 0 // {}"])
BLOCKS = st.recursive(
    LINES,
    lambda inner: st.builds(
        "{}\n{}\n#else\n{}\n#endif".format, st.builds(str.format, CONDITIONS, OBJECTS), inner, inner
    ),
    max_leaves=4,
)
PRELUDE = """\
#define PT_F(a, b) (a * b + PT_A)
#define PT_PICK(n) PT_N_##n
#define PT_QUOTE(x) #x
#define PT_N_1 1
int every = PT_B + _PT_C;
"""
SOURCES = st.builds(
    lambda blocks, ending, encoding: (
        (PRELUDE + "\n".join(blocks)).replace("\n", ending).encode(encoding)
    ),
    st.lists(BLOCKS, min_size=1, max_size=8),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "latin-1"]),
)
PREFIXES = st.sampled_from(["PD_", "Q_", "A_MUCH_LONGER_PREFIX_"])


def renamed(source, rename, *, formats=False):
    files = {"a.cc": source, ".clang-format": "BasedOnStyle: Google\nColumnLimit: 50\n"}
    plan = plan_for(files, rename=[rename], no_format=not formats)
    assert not plan.having(Severity.ERROR)
    return plan


def preprocessed(compiler, source):
    run = execute([compiler, "-E", "-P", "-w", "-x", "c++", "-"], ".", stdin=source)
    assert run.status == 0, run.err
    return re.findall(r"\w+|\S", run.out)


@seeded
@given(SOURCES, PREFIXES, st.booleans())
def test_the_preprocessor_gives_the_same_tokens(need, source, prefix, formats):
    after = renamed(source, f"PT_*={prefix}*", formats=formats).drafts["a.cc"].current
    expected = [re.sub(r"^(_?)PT_", rf"\1{prefix}", t) for t in preprocessed(need("g++"), source)]
    assert preprocessed(need("g++"), after) == expected


@seeded
@given(SOURCES, PREFIXES)
def test_there_and_back_restores_the_bytes(source, prefix):
    there = renamed(source, f"PT_*={prefix}*").drafts["a.cc"].current
    assert there != source
    assert renamed(there, f"{prefix}*=PT_*").drafts["a.cc"].current == source


@seeded
@given(SOURCES, PREFIXES)
def test_no_byte_outside_an_edit_changes(source, prefix):
    plan = renamed(source, f"PT_*={prefix}*")
    expected = bytearray(source)
    for edit in sorted((e for finding in plan.findings for e in finding.edits), reverse=True):
        assert re.fullmatch(rb"_?PT_\w+", source[edit.start : edit.end])
        expected[edit.start : edit.end] = edit.text
    assert plan.drafts["a.cc"].current == expected
