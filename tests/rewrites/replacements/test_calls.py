"""Reading a call's arguments, and laying them out again in another shape."""

import pytest

from refactor.model.occurrences import Occurrence
from refactor.rewrites.replacements import calls
from refactor.rewrites.replacements.call_layout import reshape
from refactor.rewrites.shared.patterns import CallShape
from refactor.syntax.preprocessor.tokens import UnreadableCall, read_arguments
from refactor.syntax.source import as_cpp


def shape(parameters, arguments=""):
    return CallShape(tuple(parameters.split()), tuple(arguments.split()))


def use_in(code):
    start = code.index("F")
    return Occurrence(as_cpp(code.encode()), start, start + 1, "F")


@pytest.mark.parametrize(
    ("code", "parameters", "outcome"),
    [
        ("F (1, 2)", "a b", 2),
        ("F()", "", 1),
        ("F( )", "a", 1),
        ("F()", "...", 1),
        ("F(1)", "a ...", 1),
        ("F(1, 2, 3)", "a ...", 3),
        ("F(1, __VA_ARGS__)", "a ...", 2),
        ("F(g(__VA_ARGS__), h(1) + 2)", "a b", 2),
        ("F;", "a", None),
        ("#define A F\n(1)", "a", None),
        ("// F (1)", "a", None),
        ("// F(1)", "a", 1),
        ("F(1)", "", "it has 1 argument, not 0"),
        ("F(,)", "", "it has 2 arguments, not 0"),
        ("F()", "a b", "it has 1 argument, not 2"),
        ("F(1)", "a b ...", "it has 1 argument, not at least 2"),
        ("F(g(1) __VA_OPT__(,))", "a", "__VA_ARGS__ hides how many arguments it has"),
        ("// F(...)", "a", "its arguments are filled in later"),
        ('"F(%s)"', "a", "its arguments are filled in later"),
    ],
)
def test_a_call_must_have_the_arguments_of_its_shape(code, parameters, outcome):
    try:
        call = calls.read_call(use_in(code), shape(parameters))
        found = call and len(call.ranges)
    except UnreadableCall as cause:
        found = str(cause)
    assert found == outcome


@pytest.mark.parametrize(
    ("code", "parameters", "arguments", "is_done"),
    [
        ("F(1)", "a b", "a", True),
        ("F(1, 0)", "a", "a 0", True),
        ("F(1, 2)", "a b", "a", False),
        ("F(1, 2)", "a b", "b a", False),
        ("F(1)", "a ...", "a", False),
        ("F;", "a b", "a", False),
    ],
)
def test_only_its_number_of_arguments_shows_a_call_to_be_done(code, parameters, arguments, is_done):
    assert calls.has_new_shape(use_in(code), shape(parameters, arguments)) == is_done


@pytest.mark.parametrize(
    ("definition", "parameters", "arguments", "can_follow"),
    [
        ("F(x, y) x + y", "a b", "b a", True),
        ("F(x, y) x", "a b", "a", True),
        ("F(x, y) x + y", "a b", "a", False),
        ("F(x, y) x", "a b", "a a", False),
        ("F(x, y) x", "a b", "a 0", False),
        ("F(x) x", "a b", "a", False),
        ("F(x, y) x", "a", "a", False),
        ("F(x, ...) x", "a b", "a", False),
        ("F(x, y) x", "a ...", "a", False),
        ("F(x, ...) x", "a ...", "a", True),
        ("F(x, y, ...) x __VA_OPT__(1)", "a b ...", "a ...", True),
        ("F(x, ...) x __VA_OPT__(1)", "a ...", "a", False),
        ("F(x, y, ...) x", "a b ...", "a ... b", False),
    ],
)
def test_a_definition_follows_a_shape_of_bare_parameters(
    definition, parameters, arguments, can_follow
):
    source = as_cpp(f"#define {definition}\n".encode())
    macro, body = source.macro_of(source.directives[0]), definition.partition(") ")[2].encode()
    assert calls.can_reshape_definition(macro, shape(parameters, arguments), body) == can_follow


@pytest.mark.parametrize(
    ("call", "parameters", "parts"),
    [
        ("( 1 + 2 /* c */, , x)", "a b c", ["a=1 + 2", "c=x"]),
        ("(1, 2, 3, 4)", "a b ...", ["a=1", "b=2", "rest2=3...", "rest3=4..."]),
        ("(1)", "...", ["rest0=1..."]),
    ],
)
def test_each_argument_is_a_part(call, parameters, parts):
    data = call.encode()
    found = calls.arguments_as_parts(data, read_arguments(data, 0), parameters.split())
    assert [f"{p.name}={call[p.start : p.end]}{'...' * p.is_list}" for p in found] == parts


@pytest.mark.parametrize(
    ("before", "parameters", "arguments", "after"),
    [
        ("( 1,2 )", "a b", "b a 0", "( 2,1,0 )"),
        ("( 1 )", "a", "a 0", "( 1, 0 )"),
        ("(1,\n  2,\n    3)", "a b c", "c b a 0", "(3,\n  2,\n    1,\n    0)"),
        ("()", "...", "0 ...", "(0)"),
        ("(1)", "...", "0 ...", "(0, 1)"),
        ("(,)", "...", "0 ...", "(0,,)"),
        ("(1, 2)", "a b", "a+b*a", "(1+2*1)"),
        ("(1, -2)", "a b", "-b", "(- -2)"),
        ("(  // all\n  1, 2)", "a b", "b a", "(  // all\n  2, 1)"),
        ("(  // all\n  1)", "a", "", "(  // all\n  )"),
        ("(  // all\n  /*n=*/1)", "a", "", "(  // all\n  /*n=*/\n  )"),
        ("(1, 2  // two\n)", "a b", "b a", "(2,  // two\n    1\n)"),
        ("(1,  // one\n  2,  // two\n  3)", "a b c", "b", "(2  // two // one\n  )"),
        ("(1,  // one\n  2)", "a b", "a a b", "(1,  // one\n  1,\n  2)"),
        ("(1  // x\n,  // y\n  2)", "a b", "a b", "(1,  // x // y\n  2)"),
        (
            "(1,  // one\n  2,  // two\n  3)",
            "...",
            "0 ...",
            "(0,\n  1,  // one\n  2,  // two\n  3)",
        ),
        ("(1, /*x*/ 2 /*y*/, /*z*/ 3)", "a b c", "a", "(1 /*x*/ /*y*/ /*z*/)"),
        ("(1, 2 +  // x\n  3)", "a b", "a", "(1 // x\n)"),
        ("(1,\r\n  2  // two\r\n)", "a b", "b a", "(2,  // two\r\n  1\r\n)"),
    ],
)
def test_a_new_shape_keeps_the_layout_and_the_comments(before, parameters, arguments, after):
    data = before.encode()
    call, new_shape = read_arguments(data, 0), shape(parameters, arguments)
    written = reshape(b"G", data, call, new_shape, lambda start, end: data[start:end])
    assert written.text.decode() == f"G{after}"
    assert all(written.text[part.start : part.end] in data for part in written.parts)
    assert all(part.is_list == (parameters == "...") for part in written.parts)
