"""The expander, with the real preprocessor as the judge."""

import os

import pytest

from refactor.syntax.preprocessor.directives import read_macro, scan
from refactor.syntax.preprocessor.expansion import Expander
from refactor.syntax.preprocessor.lexemes import MacroForm, lexemes_of
from tests.programs import Generator, preprocessed, tokens_of
from tests.support import table


def expanded(definitions, code):
    data = definitions.encode()
    macros = (read_macro(data, directive) for directive in scan(data)[1])
    expander = Expander({m.name.text: MacroForm.of(m, data) for m in macros}.get)
    tokens = expander.expand(lexemes_of(code))
    return None if expander.faults else tokens_of(" ".join(token.text for token in tokens))


def test_generated_macros_expand_as_they_do_for_the_compiler(need, tmp_path):
    need("gcc")
    compared = 0
    for seed in range(int(os.environ.get("SEEDS", 400))):
        generator = Generator(seed)
        header = generator.header()
        code = "".join(line for line in generator.code(4) if not line.startswith("#"))
        if (expected := preprocessed(tmp_path, "-xc", "-", stdin=header + code)) is not None:
            assert expanded(header, code) == expected, (seed, header + code)
            compared += 1
    assert compared > 200


@pytest.mark.parametrize(
    ("definitions", "code"),
    **table(
        painted=("#define A B A\n#define B A\n#define ID(x) x\n", "ID(A) ID(B)"),
        takes_a_later_list=("#define F(a) a * G\n#define G(a) F(a)\n", "F(2)(9)"),
        deferred=("#define E\n#define F() 1\n#define ID(x) x\n", "F E () ID(F E ())"),
        placemarkers=("#define T(a, b, c) a ## b ## c\n", "T(1,,3) T(,,) T(,2,) T(+,,+)"),
        quoted_literals=("#define S(x) #x\n", 'S( \'"\'  "a\\n" /* c */ b\\\nc)'),
        optional=(
            "#define F(a, ...) a ## __VA_OPT__(b c) #__VA_OPT__(a)\n#define E\n",
            "F(x) F(x, E) F(x, 1)",
        ),
        gnu_comma=(
            "#define F(a, r...) f(a, ## r)\n#define G(...) g(0, ##__VA_ARGS__)\n",
            "F(1) F(1,) G()",
        ),
        continued_string=('#define S "a\\\nb"\n', "S"),
    ),
)
def test_corners(need, tmp_path, definitions, code):
    need("gcc")
    expected = preprocessed(tmp_path, "-xc", "-", stdin=definitions + code)
    assert expected
    assert expanded(definitions, code) == expected


@pytest.mark.parametrize("code", ["F(1)", "F(1, 2, 3)", "F(1, 2", "F(+, x)"])
def test_what_the_compiler_refuses_is_a_fault(code):
    assert expanded("#define F(a, b) a ## b\n", code) is None
