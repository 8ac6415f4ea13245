"""Generated conditionals, with the real preprocessor as the judge."""

import itertools

from hypothesis import given, settings
from hypothesis import strategies as st

from refactor.plan import Severity
from tests.support import execute, plan_for

NAMES = st.sampled_from(["ON", "OFF", "A", "B"])
OPERATORS = st.sampled_from(["&&", "||", "&&", "||", "==", "!=", ">=", *"<+-*&|^"])
CONDITIONS = st.recursive(
    NAMES
    | st.builds("defined({})".format, NAMES)
    | st.builds("defined {}".format, NAMES)
    | st.sampled_from(["0", "1", "2u", "0x3L"]),
    lambda inner: st.one_of(
        st.builds("{} {} {}".format, inner, OPERATORS, inner),
        st.builds("({} /* c */ {}\\\n {})".format, inner, OPERATORS, inner),
        st.builds("{}({})".format, st.sampled_from(["!", "~", " -", ""]), inner),
        st.builds("({} ? {} : {})".format, inner, inner, inner),
        st.builds("(({}) % 2 << 1)".format, inner),
    ),
    max_leaves=6,
)
TESTS = st.builds("if {}".format, CONDITIONS) | st.builds(
    "{} {}  // c".format, st.sampled_from(["ifdef", "ifndef"]), NAMES
)


def conditional(branches, otherwise, indent):
    text = "".join(
        f"#{indent}{'el' * bool(i)}{t}\n{body}\n" for i, (t, body) in enumerate(branches)
    )
    return text + (f"#else\n{otherwise}\n" if otherwise else "") + "#endif"


BLOCKS = st.recursive(
    st.sampled_from(["@;", "\n@(ON);\n"]),
    lambda inner: st.builds(
        conditional,
        st.lists(st.tuples(TESTS, inner), min_size=1, max_size=3),
        st.none() | inner,
        st.sampled_from(["", "  "]),
    ),
    max_leaves=6,
)


def preprocessed(compiler, text, folder):
    """Give the tokens under every setting of the remaining macros, from one run."""
    settings_of = [
        [f"#undef {n}\n" + (f"#define {n} {v}\n" * bool(v)) for v in ("", "0", "3")] for n in "AB"
    ]
    whole = "".join(f"{a}{b}setting\n{text}\n" for a, b in itertools.product(*settings_of))
    command = [compiler, "-E", "-P", "-w", "-std=gnu++2b", "-xc++", "-"]
    run = execute(command, folder, stdin=whole.encode())
    assert run.status == 0, run.text + text
    return run.out.split()


@settings(max_examples=200, derandomize=True, database=None, deadline=None)
@given(st.lists(BLOCKS, min_size=1, max_size=3), st.sampled_from(["0", "1", "2", "-1", "3u"]))
def test_every_remaining_build_gets_the_same_tokens(need, tmp_path_factory, blocks, value):
    pieces = "\n".join(["#if ON || OFF\n@;\n#endif", *blocks, ""]).split("@")
    before = "".join(f"line{number}{piece}" for number, piece in enumerate(pieces))[len("line0") :]
    plan = plan_for({"a.h": before}, always_defined=f"ON={value}", never_defined="OFF")
    assert not plan.having(Severity.ERROR)
    after, folder = plan.drafts["a.h"].current.decode(), tmp_path_factory.getbasetemp()
    assert "ON" not in after
    assert "OFF" not in after
    expected = preprocessed(need("g++"), f"#define ON {value}\n{before}", folder)
    assert preprocessed(need("g++"), after, folder) == expected
