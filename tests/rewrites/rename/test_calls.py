import pytest

from tests.support import succeed, table

DROP = "OLD(a, b, c)=NEW(c, a)"

RESHAPED = table(
    drop_and_reorder=(DROP, "OLD(1, 2, 3)", "NEW(3, 1)"),
    add=("OLD(a)=NEW(a, nullptr)", "OLD(1)", "NEW(1, nullptr)"),
    wrap=("OLD(a)=NEW(f(a), a)", "OLD(x)", "NEW(f(x), x)"),
    product=("OLD(s)=NEW(s * 1000)", "OLD(1 + 2)", "NEW((1 + 2) * 1000)"),
    tighter=("OLD(s)=NEW(s + 1, f(s))", "OLD(a * b)", "NEW(a * b + 1, f(a * b))"),
    member=(
        "OLD(s)=NEW(s.size(), -s)",
        "OLD(*p) + OLD(-1)",
        "NEW((*p).size(), -*p) + NEW((-1).size(), -(-1))",
    ),
    operand=(
        "OLD(s)=NEW(!s)",
        "OLD(f<a>(b + c)[0]) + OLD(a < b)",
        "NEW(!f<a>(b + c)[0]) + NEW(!(a < b))",
    ),
    a_type=("OLD(t)=NEW(sizeof(t*), g<t>())", "OLD(v<int>)", "NEW(sizeof(v<int>*), g<v<int>>())"),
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


@pytest.mark.parametrize(
    ("rename", "before", "after"),
    **table(
        dropped=("M(a, b)=M(a)", "M(x, y) use(x)", "M(x) use(x)"),
        reordered=(DROP, "OLD(x, y, z) x - z", "NEW(z, x) x - z"),
        rest=(
            "M(a, b, ...)=M2(a, ...)",
            "M(x, y, ...) f(x, __VA_ARGS__)",
            "M2(x, ...) f(x, __VA_ARGS__)",
        ),
        parameter=("S(s)=MS(s * 9)", "W(x) S(x)", "W(x) MS((x) * 9)"),
    ),
)
def test_a_definition_follows_when_its_body_allows(project, rename, before, after):
    project.write({"a.h": f"#define {before}\n"}).apply("--rename", rename)
    assert project.read("a.h") == f"#define {after}\n"


def test_a_parameter_goes_if_only_a_dropped_argument_used_it(project):
    project.write({"a.h": "#define OUTER(a, b) M(a, b)\n#define M(a, b) a\n"})
    project.apply("--strict", "--rename", "M(a, b)=M(a)", "--rename", "OUTER(a, b)=OUTER(a)")
    assert project.read("a.h") == "#define OUTER(a) M(a)\n#define M(a) a\n"


def test_a_definition_that_cannot_follow_gets_only_the_name(project):
    source = "#ifndef OLD\n#define OLD(a, b, c) b\n#endif  // OLD\n"
    run = project.write({"a.h": source}).apply("--rename", DROP)
    assert project.read("a.h") == source.replace("OLD", "NEW")
    assert "parameter list needs a person" in run.err


@pytest.mark.parametrize(
    ("rename", "call", "effect"),
    **table(
        dropped=("M(a, b)=N(a)", "M(1, i++)", "drops the argument `i++`"),
        repeated=("M(a, b)=N(a, b, b)", "M(1, next<int>())", "repeats the argument `next<int>()`"),
        reordered=("M(a, b)=N(b, a)", "M(i, i = 2)", "reorders the argument `i = 2`"),
        in_the_rest=("M(a, ...)=N(a)", "M(1, 2, --i)", "drops the argument `--i`"),
    ),
)
def test_a_side_effect_that_would_change_is_an_error_unless_allowed(project, rename, call, effect):
    project.write({"a.cc": f"#define N(...) put(__VA_ARGS__)\nint x = {call};\n"})
    said = project.refuses("--rename", rename).err
    assert f"a.cc:2:9: error: cannot reshape this call of M: the new text {effect}" in said
    assert not project.apply("--rename", rename, "--allow-side-effects").err
    assert "x = N(" in project.read("a.cc")


@pytest.mark.parametrize(
    ("definition", "call"),
    **table(
        only_looks=("#define N(a) put(a)", "M(f(), sizeof(i++) == v.size())"),
        never_evaluated=("#define M(a, b) put(a)", "M(1, i++)"),
    ),
)
def test_an_argument_with_no_effect_may_go(project, definition, call):
    project.write({"a.cc": f"{definition}\nint x = {call};\n"})
    project.apply("--rename", "M(a, b)=N(a)", "--strict")
    assert project.read("a.cc").endswith(f"x = N({call[2:].partition(',')[0]});\n")


def test_an_argument_that_is_passed_on_is_not_changed_twice(project):
    project.write(
        {"a.h": "#define PUT_EX(f, e) put(f, e)\n#define PUT(e) PUT_EX(0, e)\nint i = PUT(x);\n"}
    )
    run = project.refuses("--rename", "PUT(e)=SET(&e)", "--rename", "PUT_EX(f, e)=SET_EX(f, &e)")
    assert "a.h:2:16: error: PUT passes e on to PUT_EX" in run.err


def test_an_alias_drops_the_comma_as_its_macro_did(project, need):
    header = "int p(...);\n#define OLD(f, level, ...) ((level) ? p(f, ##__VA_ARGS__) : 0)\n"
    project.write({"include/l.h": header})
    project.apply("--rename", "OLD(f, level, ...)=NEW(level, f, ...)", "--keep-alias")
    project.write({"u.cc": '#include "include/l.h"\nint r = OLD("x", 1) + OLD("x", 1, 2);\n'})
    succeed([need("g++"), "-fsyntax-only", "u.cc"], project.root)


def test_va_opt_needs_the_arguments_that_a_shape_drops(project):
    project.write({"a.cc": "#define LOG(a, ...) p(a __VA_OPT__(, 1))\nint x = LOG(1, 2);\n"})
    project.refuses("--rename", "LOG(a, ...)=NEW_LOG(a)", "--strict")


def test_a_free_function_is_renamed_and_not_the_librarys_namesakes(project):
    source = (
        "int fill(int p, int n);\nint a = %s + std::fill(1, 2) + s.fill(1, 2) + p->fill(1, 2);\n"
    )
    project.write({"a.cc": source % "fill(1, 2)"}).apply("--rename", "fill(p, n)=put(n, p)")
    expected = source.replace("fill(int p, int n)", "put(int n, int p)") % "put(2, 1)"
    assert project.read("a.cc") == expected


@pytest.mark.parametrize(
    ("shape", "function", "cause"),
    [
        ("g(a, b, 0)", "int f(int a, int b);", "a value for a parameter"),
        ("g(b, a)", "int f(int a, int b = 0);", "default argument"),
        ("g(a)", "int f(int a, int b) { return a + b; }", "uses b"),
        ("g(a)", "int f(int a, int b) { return a; }", None),
    ],
)
def test_a_functions_parameters_follow_only_if_they_can(project, shape, function, cause):
    project.write({"a.cc": f"{function}\nint r = f(1, 2);\n"})
    if cause:
        assert cause in project.refuses("--rename", f"f(a, b)={shape}").err
    else:
        project.apply("--rename", f"f(a, b)={shape}")
        assert project.read("a.cc") == "int g(int a) { return a; }\nint r = g(1);\n"


@pytest.mark.parametrize(
    ("rename", "source"),
    [
        ("Old=New", "struct Old { void f(); };\nauto g(Old* p) -> Old { p->Old::f(); }\n"),
        ("Old=New", "#define FIELDS int Old;\nstatic int Old;\nint a = p->Old;\n"),
        ("Old(a, b)=New(a)", "int Old(S s%s) { return s.n; }\n"),
    ],
)
def test_a_name_after_an_arrow_or_a_dot_may_be_the_renamed_one(project, rename, source):
    project.write({"a.cc": source.replace("%s", ", int n")}).apply("--rename", rename)
    assert project.read("a.cc") == source.replace("%s", "").replace("Old", "New")


def test_a_default_argument_may_stay_last(project):
    project.write({"a.cc": "int f(int a, int b, int c = 1);\n"})
    project.apply("--rename", "f(a, b, c)=g(b, a, c)")
    assert project.read("a.cc") == "int g(int b, int a, int c = 1);\n"


def test_two_macros_with_one_body_are_no_aliases_of_each_other(project):
    source = "#define OLD_FREE(p) free(p)\nvoid f(void* p) { OLD_FREE(p); }\n"
    project.write({"a.c": source, "b.c": "#define NEW_FREE(p) free(p)\n"})
    project.apply("--rename", "OLD_FREE=NEW_FREE")
    assert project.read("a.c") == source.replace("OLD", "NEW")
