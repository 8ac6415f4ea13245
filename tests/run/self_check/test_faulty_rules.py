"""The self-check does not trust the rule: these hand it edits that no rule should make."""

import pytest

from refactor import Overlay, load_settings
from refactor.model.project import Project
from refactor.plan import Claims, Edit, Finding, Proof, Severity
from refactor.run.migration import open_texts
from refactor.run.self_check import self_check
from tests.support import table

TEXT = "#if defined(X) || A\n#include <a.h>\n#else\nint b;\n#endif\nint c = X;\n"


def codes(tmp_path, old, new, value=None):
    project = Project(open_texts(load_settings(tmp_path), files=Overlay({"a.h": TEXT.encode()})))
    edit = Edit("a.h", start := TEXT.index(old), start + len(old), new.encode(), Proof.SAME_TOKENS)
    change = Finding(Severity.CHANGE, "", edits=(edit,), claims=Claims(assumes=(("X", value),)))
    return [finding.code.value for finding in self_check(project, [change])]


@pytest.mark.parametrize(
    ("edit", "expected"),
    **table(
        right_condition=(("defined(X) || A", "A"), []),
        wrong_condition=(("defined(X) || A", "!A"), ["condition-differs"]),
        lost_endif=(("#endif\n", ""), ["unbalanced"]),
        lost_include=(("defined(X) || A\n#include <a.h>", "A"), ["condition-differs"]),
        lost_code=(("int b;\n", ""), ["tokens-differ"]),
        right_value=(("X;", "2;", "2"), []),
        wrong_value=(("X;", "3;", "2"), ["tokens-differ"]),
        swallowed_by_a_comment=(("X;", "2 // two;", "2"), ["tokens-differ"]),
    ),
)
def test_it_tells_a_wrong_edit_from_a_right_one(tmp_path, edit, expected):
    assert codes(tmp_path, *edit) == expected


def test_one_definition_that_may_change_does_not_excuse_the_others(tmp_path):
    text = "#if A\n#define M(x) 1\n#else\n#define M(x) x\n#endif\nint c = M(7);\n"
    project = Project(open_texts(load_settings(tmp_path), files=Overlay({"a.h": text.encode()})))
    edits = (
        Edit("a.h", start := text.index("1"), start + 1, b"2", Proof.BUILDS),
        Edit("a.h", start := text.index("7"), start + 1, b"8", Proof.SAME_TOKENS),
    )
    findings = self_check(project, [Finding(Severity.CHANGE, "", edits=edits)])
    assert [finding.code.value for finding in findings] == ["tokens-differ"]
