import pytest

from refactor.format.excerpts import Excerpt, StatementMap
from tests.support import plan_for, table

FILLER = "".join(f"int far{n}() {{\n  return {n};\n}}\n\n" for n in range(6))
CALL = "PT_A(first_argument_of_the_call, second_argument_of_the_call, third);"


def excerpt(text, word=b"PT_A"):
    at = text.index(word)
    return Excerpt(text, StatementMap(text).edges_around([(at, at + 1)])).text


def test_far_statements_are_left_out():
    text = f"namespace n {{\n{FILLER}void f() {{\n  PT_A;\n}}\n{FILLER}}}\n".encode()
    kept = excerpt(text)
    assert b"namespace n {" in kept
    assert b"void f() {\n  PT_A;\n}" in kept
    assert b"far3" not in kept


def test_far_templates_that_close_apart_do_not_keep_the_file_whole():
    assert b"far3" not in excerpt(f"{FILLER}A<B<C> > d;\n{FILLER}int a = PT_A;\n".encode())


def test_far_definitions_are_left_out():
    far = "".join(f"#define FAR{n}(a) \\\n  f(a)\n\n" for n in range(6))
    kept = excerpt(f"{far}#define PT_A 1\n{far}".encode())
    assert (b"#define PT_A 1\n" in kept, b"FAR3" in kept) == (True, False)


def test_a_far_comment_still_turns_the_formatter_off():
    text = f"{FILLER}// clang-format off\n{FILLER}int a = {CALL[:-8]});\n{FILLER}"
    files = {".clang-format": "BasedOnStyle: Google\n", "a.cc": text}
    draft = plan_for(files, rename="PT_A=PT_A_UNDER_A_MUCH_LONGER_NAME").drafts["a.cc"]
    assert len(excerpt(text.encode())) < len(text) / 2
    assert draft.current.decode() == text.replace("PT_A", "PT_A_UNDER_A_MUCH_LONGER_NAME")


@pytest.mark.parametrize("doubt", ["{\n", "A<B<C> > d;\n", "#if A\n{\n#else\n{{\n#endif\n}\n"])
def test_a_file_in_doubt_stays_whole(doubt):
    text = f"{FILLER}{doubt}int a = PT_A;\n{FILLER}".encode()
    assert excerpt(text) == text


@pytest.mark.parametrize(
    ("opening", "depth", "closing"),
    **table(
        function=("void f() {\n  a();\n  b();\n  c();\n", 2, "}\n"),
        case=("void f() {\n  switch (a) {\n    case 1:\n      a();\n      b();\n", 6, "  }\n}\n"),
        otherwise=("void f() {\n  if (a) {\n    a();\n  } else {\n    b();\n", 4, "  }\n}\n"),
        member=("class A {\n public:\n  int a;\n  int b;\n  void f() {\n", 4, "  }\n};\n"),
        in_a_lambda=("void f() {\n  g([&] {\n    a();\n    b();\n    c();\n", 4, "  });\n}\n"),
        opened_in_each_branch=(
            "#if A\nvoid f(int a) {\n#else\nvoid f() {\n#endif\n  a();\n  b();\n  c();\n",
            2,
            "}\n",
        ),
        conditional=("#if A\nint a;\n#else\nvoid f() {\n", 2, "}\n#endif\n"),
    ),
)
def test_an_excerpt_is_laid_out_as_the_whole_file_would_be(opening, depth, closing):
    indent = " " * depth
    text = f"{FILLER}{opening}{indent}{CALL}\n{closing}\n{FILLER}"
    assert b"far3" not in excerpt(text.encode())
    results = []
    for last_line in ("", "// > >\n"):  # the comment keeps the file whole
        files = {".clang-format": "BasedOnStyle: Google\n", "a.cc": text + last_line}
        draft = plan_for(files, rename="PT_A=PT_A_UNDER_A_MUCH_LONGER_NAME").drafts["a.cc"]
        results.append(draft.current.decode().removesuffix(last_line))
    assert results[0] == results[1]
    assert max(map(len, results[0].splitlines())) <= 80
