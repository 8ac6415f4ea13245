"""The readers take any bytes."""

from contextlib import suppress
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from refactor.format.same_tokens import _tokens_and_comments, keeps_tokens
from refactor.plan import Edit
from refactor.syntax.preprocessor.directives import read_macro, scan
from refactor.syntax.preprocessor.tokens import UnreadableCall, encode, read_arguments, tokenize
from tests.support import CHECKOUT, FAMILY, plan_for, seeds, table

seeded = settings(max_examples=400, derandomize=True, database=None, deadline=None)
PIECES = [
    *(bytes([byte]) for byte in b"()<>{},;\"'\\#\n\r \x80"),
    *(b"/*", b"*/", b"//", b'R"x(', b')x"', b"##", b"...", b"::", b"1'0", b"\\\n", b"PT_A"),
    *(b"\n#define ", b"\n#if ", b"\n#else\n", b"\n#endif\n", b"namespace ", b"template "),
]
SOUP = st.lists(st.sampled_from(PIECES) | st.binary(max_size=2), max_size=40).map(b"".join)
FIXTURES = {
    file.relative_to(CHECKOUT / "fixtures"): file.read_bytes()
    for folder in ("phi", "cmake", "tools")
    for file in sorted((CHECKOUT / "fixtures" / folder).rglob("*.*"))
    if file.suffix != ".pyc"
}


@seeded
@given(SOUP)
def test_tokens_cover_all_but_white_space(data):
    rest = bytearray(data)
    for token in reversed(list(tokenize(data))):
        assert encode(token.text) == data[token.start : token.end] != b""
        del rest[token.start : token.end]
    assert not rest.strip(b" \t\f\v\\\r\n")


@seeded
@given(SOUP)
def test_arguments_tile_their_call(data):
    data = b"(" + data
    with suppress(UnreadableCall):
        call = read_arguments(data, 0)
        assert (call.ranges[0][0], data[call.ranges[-1][1] : call.end]) == (1, b")")
        assert all(data[a[1] : b[0]] == b"," for a, b in pairwise(call.ranges))


@seeded
@given(SOUP)
def test_regions_and_directives_are_in_order(data):
    regions, directives = scan(data)
    assert all(a[1] <= b[0] for spans in (regions, directives) for a, b in pairwise(spans))
    macros = filter(None, (read_macro(data, directive) for directive in directives))
    assert all(macro.name.end <= macro.directive.end for macro in macros)


@pytest.mark.slow
@pytest.mark.parametrize("third", seeds(3, quick=1))
@settings(seeded, max_examples=50)
@given(st.data(), st.floats(0, 1), st.integers(0, 80), SOUP)
def test_the_pack_takes_a_damaged_file(third, data, position, length, soup):
    path = data.draw(st.sampled_from(sorted(FIXTURES)[third::3]))
    cut = int(len(FIXTURES[path]) * position)
    files = FIXTURES | {path: FIXTURES[path][:cut] + soup + FIXTURES[path][cut + length :]}
    plan = plan_for(files)
    assert plan.findings
    assert not any("overlap" in finding.message for finding in plan.findings)


@pytest.mark.parametrize(
    ("text", "edit", "is_kept"),
    **table(
        new_line=(b"f(a, b);", (4, 5, b"\n  "), True),
        continued=(b"#define A a b\n", (11, 12, b" \\\n"), True),
        reflowed_comment=(b"// a b\n", (4, 5, b"\n// "), True),
        joined_words=(b"int a;", (3, 4, b""), False),
        cut_directive=(b"#define A a b\n", (11, 12, b"\n"), False),
        new_parameters=(b"#define A (x)\n", (9, 10, b""), False),
        inside_a_raw_string=(b'R"(\na b\n)"', (5, 6, b"  "), False),
    ),
)
def test_layout_is_told_from_meaning(text, edit, is_kept):
    assert keeps_tokens(text, [Edit("a", *edit)]) is is_kept


@pytest.mark.parametrize("path", ["a.cc", "a.py"])
@pytest.mark.parametrize("unit", ["(", "{", "<", "namespace a {", "#if A\n", '"', "/*", "##", "x"])
def test_endless_nesting_and_huge_lines_come_to_an_end(project, path, unit):
    kernel = "template <typename T, typename C> PADDLE_API void AKernel(C c);"
    project.write({path: f"{unit * 50_000}\n{kernel}\nPT_REGISTER_KERNEL(a, CPU, L, AKernel, int)"})
    assert project.run("check").status in (0, 1)
    assert project.run("check", *FAMILY).status in (0, 1)


@settings(derandomize=True, database=None, deadline=None, max_examples=1500)
@given(st.data())
def test_no_shortcut_lets_a_token_change(data):
    gaps = st.sampled_from(["", " ", "\n"])
    words = st.sampled_from([*'a+(,#"', "#define ", "// c", "/*c*/", "\\\n"])
    before, after = ("".join(data.draw(st.lists(words | gaps, max_size=4))) for _ in "ab")
    old, new = (data.draw(gaps) for _ in "ab")
    was, now = ((before + gap + after).encode() for gap in (old, new))
    if keeps_tokens(was, [Edit("a", len(before), len(before + old), new.encode())]):
        assert _tokens_and_comments(was) == _tokens_and_comments(now)
