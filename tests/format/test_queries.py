"""An answer from a batch must be the answer that the file would get alone."""

import re

import pytest

from refactor.format.branches import WithoutElses
from refactor.format.clang_format import ClangFormat, find_clang_format
from refactor.format.excerpts import Excerpt
from refactor.format.queries import LayoutQuery, answer_in_batches
from refactor.platforms import CORES
from tests.format.test_drafts import CALL, FORMATTED, LONGER, RENAMED, STYLE
from tests.support import needs_posix, table

PLAIN = "void f() {\n  HERE(first_argument,second_argument, third_argument);\n}\n"
NEIGHBOURS = table(
    open_comment="HERE( 1 );\n/* more\n",
    open_brace="void f() {\nHERE( 1 );\n",
    open_namespace="namespace n {\nHERE( 1 );\n",
    open_parenthesis="HERE( 1,\n2\n",
    open_raw_string='HERE( 1 );\nauto s = R"(\n',
    open_dead_branch="HERE( 1 );\n#if 0\n",
    open_template="HERE( 1 );\ntemplate <class T>\n",
    open_condition="HERE( 1 );\nif (a)\n",
    open_definition="HERE( 1 );\n#define A \\\n",
    stray_brace="}\nHERE( 1 );\n",
    stray_endif="#endif\nHERE( 1 );\n",
    no_semicolon="HERE( 1 )\n",
    no_last_line_end="HERE( 1 );",
    blank_first_lines="\n\n\nHERE( 1 );\n",
    blank_last_lines="HERE( 1 );\n\n\n\n",
    trailing_comment="HERE( 1 );     // why\n",
    formatter_off="HERE( 1 );\n// clang-format off\n",
    old_templates="A<B<C> > HERE( 1 );\n",
    byte_order_mark="\ufeffHERE( 1 );\n",
    crlf=PLAIN.replace("\n", "\r\n"),
    lone_cr=PLAIN.replace("\n", "\r"),
    objective_c="@interface A : B\n- (void)f:(int)a HERE( 1 );\n@end\n",
)


def queries(project, texts, style="", binary=None):
    project.write({".clang-format": STYLE[".clang-format"] + style})
    program = ClangFormat(binary, project / ".clang-format")
    parts = [Excerpt(data := text.encode(), [0, len(data)]) for text in texts]
    places = [part.text.index(b"HERE") for part in parts]
    return [
        LayoutQuery(program, project / "a.h", part, [(at, at + 1)])
        for part, at in zip(parts, places, strict=True)
    ]


def test_one_call_answers_for_several_files(project):
    texts = [PLAIN, "HERE(1);\n", PLAIN.replace("\n", "\r\n"), "int  a ;\n\nHERE( 2 );\n"]
    answer_in_batches(batch := queries(project, texts))
    alone = [query.edits for query in queries(project, texts)]
    assert [query.answer for query in batch] == alone
    assert list(map(bool, alone)) == [True, False, True, True]


def test_a_long_file_is_shown_in_portions_with_the_same_answer(project, monkeypatch):
    text = "".join(f"#if A\nint a{n} =  HERE( 1,\n 2 );\n#endif\nint  b{n};\n" for n in range(30))
    (one,) = queries(project, [text])
    lines = [(m.start(), m.end()) for m in re.finditer(r"HERE| 2 ", text)]
    whole = LayoutQuery(one.program, one.file, one.excerpt, lines).edits
    monkeypatch.setattr("refactor.format.queries._MOST_RANGES", 7)
    assert LayoutQuery(one.program, one.file, one.excerpt, lines).edits == whole != []


@pytest.mark.parametrize("neighbour", **NEIGHBOURS)
def test_no_file_has_a_say_in_the_layout_of_another(project, neighbour):
    # Its brackets depend on the C++ standard, and its strings on the language.
    sensitive = 'A<B<C>> HERE = "one"\n  "two";  // why\n'
    texts = [PLAIN, neighbour, sensitive, PLAIN]
    answer_in_batches(batch := queries(project, texts))
    assert [query.edits for query in batch] == [query.edits for query in queries(project, texts)]


@pytest.mark.parametrize(
    ("style", "binary"),
    **table(
        indented_directives=("IndentPPDirectives: AfterHash\n", None),
        derived_pointers=("DerivePointerAlignment: true\n", None),
        another_release=("", find_clang_format(None)),
    ),
)
def test_a_formatter_that_may_look_further_gets_each_file_alone(project, style, binary):
    answer_in_batches(batch := queries(project, [PLAIN, PLAIN], style, binary))
    assert [query.answer for query in batch] == [None, None]


@pytest.mark.parametrize(("ignored", "other"), [("a.cc", "b.cc"), ("b.cc", "a.cc")])
def test_an_ignore_file_picks_its_file_out_of_a_batch(project, ignored, other):
    # Beside so long a file, the short ones go to one worker.
    long = "int a;\n\n" * 200 * (CORES + 1) + CALL
    project.write({**STYLE, ".clang-format-ignore": ignored, "long.cc": long})
    run = project.write({ignored: CALL, other: CALL}).apply(*LONGER)
    assert (project.read(ignored), project.read(other)) == (RENAMED, FORMATTED), run.text


@pytest.mark.parametrize("ignored", ["0.cc", "1.cc"])
def test_an_ignore_file_picks_its_files_out_of_many(project, ignored):
    names = [f"{n}.cc" for n in range(200)]
    project.write({**STYLE, ".clang-format-ignore": ignored, **dict.fromkeys(names, CALL)})
    run = project.run("apply", *LONGER)
    unformatted = {name for name in names if project.read(name) != FORMATTED} - {ignored}
    assert (run.status, project.read(ignored)) == (0, RENAMED)
    assert not unformatted or "left edited lines unformatted" in run.err, unformatted
    assert len(unformatted) < 3, run.err


@needs_posix
@pytest.mark.parametrize("script", ["exit 0", "echo '<replacements>'", "kill -9 $$"])
def test_a_formatter_that_gives_no_whole_answer_is_a_warning(project, tmp_path, script):
    (program := tmp_path / "clang-format").write_text(f"#!/bin/sh\n{script}\n")
    program.chmod(0o755)
    run = project.write({**STYLE, "a.cc": CALL}).apply(*LONGER, "--clang-format", program)
    assert "left edited lines unformatted" in run.err


@pytest.mark.parametrize("style", ["", "IndentPPDirectives: AfterHash\n"])
def test_separate_branches_are_laid_out_as_they_are_together(project, style):
    long = " && ".join(["HERE(a)"] * 7)
    block = (
        f"#if A\nint  a;\n#if B\nint  b;\n#elif {long}\nf( 1 );\n"
        "#else  // c\n#define C  1\n#endif\n"
    )
    split = "void g(\n#if A\nint  a\n#else\nint  b\n#endif\n) {\n"
    text = f"int first;\n{split}{block}#else\nreturn  2;\n#endif\n}}\n"
    (query,) = queries(project, [text], style)
    query.lines = [(0, text.count("\n") - 1)]
    together = query.as_edits(query.program.replacements(query.file, text.encode(), query.lines))
    assert WithoutElses(text.encode()).text.count(b"el") == 1
    assert query.edits == together != []
