import pytest

from tests.support import table

DROP = "OLD(a, b, c)=NEW(c, a)"

RESHAPED = table(
    drop_and_reorder=(DROP, "OLD(1, 2, 3)", "NEW(3, 1)"),
    add=("OLD(a)=NEW(a, nullptr)", "OLD(1)", "NEW(1, nullptr)"),
    wrap=("OLD(a)=NEW(f(a), a)", "OLD(x)", "NEW(f(x), x)"),
    rest=("OLD(a, ...)=NEW(..., a)", "OLD(1, 2, 3)", "NEW(2, 3, 1)"),
    empty_rest=("OLD(a, ...)=NEW(a, 0, ...)", "OLD(1)", "NEW(1, 0)"),
    no_arguments=("OLD()=NEW(0)", "OLD()", "NEW(0)"),
    nested=(DROP, "OLD(OLD(1, 2, 3), 4, f(5, 6))", "NEW(f(5, 6), NEW(3, 1))"),
    commas_in_literals=(DROP, "OLD(\",)\", 2, ',')", "NEW(',', \",)\")"),
    angle_brackets_do_not_nest=("OLD(a, b, c)=NEW(a, b)", "OLD(p<1, 2>, 3)", "NEW(p<1, 2>)"),
    block_comment=(DROP, "OLD(1 /* a, */, 2, 3)", "NEW(3, 1 /* a, */)"),
    dropped_comment=(DROP, "OLD(1, /*n=*/2, 3)", "NEW(3, 1 /*n=*/)"),
    line_comment=("OLD(a, b)=NEW(b, a)", "OLD(1,  // one\n  2)", "NEW(2,\n  1  // one\n  )"),
    layout=("OLD(a, b)=NEW(b, a)", "OLD(\n  1,\n  2)", "NEW(\n  2,\n  1)"),
)


@pytest.mark.parametrize(("rename", "before", "after"), **RESHAPED)
def test_calls_take_their_new_shape(project, rename, before, after):
    project.write({"a.cc": f"int x = {before};\n"}).apply("--rename", rename)
    assert project.read("a.cc") == f"int x = {after};\n"


@pytest.mark.parametrize(
    ("source", "cause"),
    **table(
        too_few=("OLD(1, 2);", "2 arguments, not 3"),
        too_many=("OLD(1, 2, {3, 4});", "4 arguments, not 3"),
        unclosed=("OLD(1, 2, 3;", "never closed"),
        hidden=("#define W(...) OLD(1, 2, __VA_ARGS__)", "__VA_ARGS__"),
        directive=("OLD(1,\n#if X\n2,\n#endif\n3);", "a directive"),
        too_deep=("OLD(1, 2, " + "(" * 10_000, "nest more than"),
    ),
)
def test_a_call_that_does_not_fit_is_an_error(project, source, cause):
    run = project.write({"a.cc": source}).refuses("--rename", DROP)
    assert "a.cc:1:" in run.err
    assert cause in run.err


def test_a_definition_and_a_mention_get_only_the_name(project):
    source = "#ifndef OLD\n#define OLD(a, b, c) a\n#endif  // OLD\n"
    run = project.write({"a.h": source}).apply("--rename", DROP)
    assert project.read("a.h") == source.replace("OLD", "NEW")
    assert "parameter list needs a person" in run.err
