import random

import pytest

from refactor.plan import Proof, Severity
from tests.support import execute, plan_for, table
from tests.verify.builds.test_database import VERIFY, with_database

CAST = "static_cast<$T>($X)=>Convert<$T>()($X)"
OK = "ASSERT_EQ(OK, $X)=>ASSERT_OK($X)"
SKIP = "if (noGpu()) return;=>SKIP();"
PLUS = "$A + 1=>next($A)"


def in_function(code):
    return f"void f() {{\n  {code}\n}}\n"


@pytest.mark.parametrize(
    ("rewrite", "before", "after"),
    **table(
        nested=(
            CAST,
            "g(static_cast<A<B>>(static_cast<int>(x) * 2));",
            "g(Convert<A<B>>()(Convert<int>()(x) * 2));",
        ),
        launch=(CAST, "k<T><<<static_cast<int>(n), 1>>>(p);", "k<T><<<Convert<int>()(n), 1>>>(p);"),
        a_launch_itself=(
            "k<<<$G, $B>>>($$$A)=>launch(k, $G, $$$A)",
            "k<<<n + 1, 2>>>(p, q);",
            "launch(k, n + 1, p, q);",
        ),
        layout=(OK, "ASSERT_EQ( OK,\n    g(1,\n      2) );", "ASSERT_OK(g(1,\n      2));"),
        comments=(
            OK,
            "ASSERT_EQ(/* a */ OK, /*b=*/g(/* c */)  // d\n);",
            "/* a */ ASSERT_OK(/*b=*/g(/* c */) /* d */);",
        ),
        statement=(SKIP, "if (noGpu())\n    return;\n  a();", "SKIP();\n  a();"),
        block=(
            "if ($C) { abort(); }=>CHECK(!$C);",
            "if (a && b) {\n    abort();\n  }",
            "CHECK(!(a && b));",
        ),
        type_that_ends_like_a_keyword=(
            "Entry{$A, $B}=>make($A, $B)",
            "auto e = Entry{1, 2};",
            "auto e = make(1, 2);",
        ),
        left_operand=(PLUS, "x = a * b + 1 + 1;", "x = next(next(a * b));"),
        parentheses_around=(
            "twice($X)=>$X + $X",
            "y = 3 * twice(a), twice(b | c);",
            "y = 3 * (a + a), (b | c) + (b | c);",
        ),
        twice_the_same=("$X * $X=>square($X)", "g(a.b * a . b, a * b);", "g(square(a.b), a * b);"),
        lists=(
            "log($F, $$$R)=>put(1, $F, $$$R)",
            'log("a"); log("b", c, d);',
            'put(1, "a"); put(1, "b", c, d);',
        ),
        last_of_a_list=(
            "log($$$R, $L)=>put($L, $$$R)",
            "log(a); log(a, b, c);",
            "put(a); put(c, a, b);",
        ),
        a_type=(
            "std::vector<$T>=>Vec<$T>",
            "std::vector<std::vector<int*>> v;",
            "Vec<Vec<int*>> v;",
        ),
        a_qualifier=(
            "a::Opt<$T>=>b::Opt<$T>",
            "a::Opt<V<int>>::type x;",
            "b::Opt<V<int>>::type x;",
        ),
        a_pointer=(
            "P=>int*",
            "P a = g(b, c); void h(P a, P b);",
            "int* a = g(b, c); void h(int* a, int* b);",
        ),
        vague_start=(
            "($A + $B - 1) / $B=>up($A, $B)",
            "g(h(a), (n + 4 - 1) / 4);",
            "g(h(a), up(n, 4));",
        ),
        a_name=("NULL=>nullptr", "g(NULL, a.NULL);", "g(nullptr, a.NULL);"),
        a_string=(
            'open($P, "r")=>read($P)',
            'open(a, "r"); open(a, "w");',
            'read(a); open(a, "w");',
        ),
        functional_cast=(
            "static_cast<$T>($X)=>$T($X)",
            "g(static_cast<long long>(a));",
            "g((long long)(a));",
        ),
        lambda_and_list=(
            "old($X)=>now($X)",
            "g({1, old(2)}, [] { return old(3); });",
            "g({1, now(2)}, [] { return now(3); });",
        ),
        loops=(
            "old($X)=>now($X)",
            "for (i = old(0); i < old(1); old(i)) do old(2); while (old(3));",
            "for (i = now(0); i < now(1); now(i)) do now(2); while (now(3));",
        ),
        type_in_a_macro=(
            OK,
            "ASSERT_EQ(OK, GET(const char*, a));",
            "ASSERT_OK(GET(const char*, a));",
        ),
        odd_cast=(
            CAST,
            "static_cast<A &(B::*)(int)>(GET(int, a));",
            "Convert<A &(B::*)(int)>()(GET(int, a));",
        ),
        like_a_declaration=("old($X)=>now($X)", "T x(old(a * b));", "T x(now(a * b));"),
        after_a_macro=("old($X)=>now($X)", "EACH(i, n) old(i);", "EACH(i, n) now(i);"),
        braces_for_two=(
            "lock();=>a(); b();",
            "if (c) lock();\n  lock();",
            "if (c) { a(); b(); }\n  a(); b();",
        ),
        braces_after_a_macro=("lock();=>a(); b();", "EACH(i) lock();", "EACH(i) { a(); b(); }"),
        no_declaration=(
            "static_cast<$T>($X)=>$T($X)",
            "static_cast<G>(a); G b(static_cast<int>(d)); g(static_cast<G>(a));",
            "(G(a)); G b((int(d))); g(G(a));",
        ),
        nothing_to_declare=("static_cast<$T>($X)=>$T($X)", "static_cast<G>(a + 1);", "G(a + 1);"),
        comma_in_a_macro=(
            "static_cast<$T>($X)=>To<$T, 1>($X)",
            "CHECK(static_cast<A>(a));",
            "CHECK((To<A, 1>(a)));",
        ),
        wrapped_once=("g($X)=>CHECK(g($X))", "g(1); CHECK(g(2));", "CHECK(g(1)); CHECK(g(2));"),
        after_else=("old($X)=>now($X)", "if (a) b(); else old(c);", "if (a) b(); else now(c);"),
        product=("mul($A, $B)=>$A * $B", "g(mul(a, b + 1));", "g(a * (b + 1));"),
        template_argument=("gt($A, $B)=>$A > $B", "A<gt(a, b)> q;", "A<(a > b)> q;"),
        line_comment=("old($X)=>now($X) // ok", "return old(1);", "return now(1) /* ok */;"),
        last_line_comment=("old($X);=>now($X);  // ok", "old(1);", "now(1);  // ok"),
        after_a_label=("trace();=>", "out: trace();", "out: ;"),
        no_new_token=("neg($X)=>-$X", "a = b -neg(c);", "a = b -(-c);"),
        deleted=("trace($$$A);=>", "a();\n  trace(1);\n  if (b) trace(2);", "a();\n  if (b) {}"),
    ),
)
def test_a_match_is_rewritten(project, rewrite, before, after):
    project.write({"a.cu": in_function(before)}).apply("--rewrite", rewrite)
    assert project.read("a.cu") == in_function(after)


@pytest.mark.parametrize(
    ("macro", "rewrite", "before", "after"),
    **table(
        bare_parameter=("SQ(x) x*x", "sq($X)=>SQ($X)", "sq(a + 1), sq(a)", "SQ((a + 1)), SQ(a)"),
        bare_body=(
            "ADD1(x) x + 1",
            "inc($X)=>ADD1($X)",
            "inc(a) * 2, inc(a)",
            "(ADD1(a)) * 2, ADD1(a)",
        ),
        careful=("SQ(x) ((x)*(x))", "sq($X)=>SQ($X)", "-sq(a + 1)", "-SQ(a + 1)"),
        held_by_it=("N 1 + 2", "two($X)=>2 * $X", "two(N)", "2 * (N)"),
        around_it=("TRIPLE(x) x*3", "two($X)=>$X + $X", "TRIPLE(two(a))", "TRIPLE((a + a))"),
    ),
)
def test_a_macros_body_gets_the_parentheses_it_lacks(project, macro, rewrite, before, after):
    project.write({"a.cc": f"#define {macro}\n" + in_function(f"g({before});")})
    project.apply("--rewrite", rewrite, "--strict")
    assert project.read("a.cc") == f"#define {macro}\n" + in_function(f"g({after});")


def test_a_macros_parameter_may_be_any_expression(project):
    project.write({"a.h": "#define C(c) g(!likely(c), likely(c))\n"})
    project.apply("--rewrite", "likely($X)=>$X")
    assert project.read("a.h") == "#define C(c) g(!(c), c)\n"


def test_a_class_keeps_its_constructors_and_its_other_mentions_are_named(project):
    own = "struct Old { Old(); ~Old(); };\nint n = Old::n;\n"
    run = project.write({"a.cc": own + "Old a;\n"}).apply("--rewrite", "Old=>Now")
    assert (project.read("a.cc"), "a.cc:2:9: note" in run.err) == (own + "Now a;\n", True)


def test_a_comment_of_the_text_leaves_the_rest_of_a_macro(project):
    project.write({"a.h": "#define W(p) old(p); g = 7;\n"})
    project.apply("--rewrite", "old($X);=>now($X);  // ok")
    assert project.read("a.h") == "#define W(p) now(p);  /* ok */ g = 7;\n"


@pytest.mark.parametrize(
    ("rewrite", "source", "status"),
    [
        ("get($$$A)=>get(ctx, $$$A)", "int a = get(1);", 1),
        ("get($X)=>get($X + 1)", "int a = get(1);", 1),
        ("#if defined(A)=>#if defined(A) || defined(B)", "#ifdef A\n#endif\n", 0),
        ("get($X)=>CHECK(get($X))", "int a = get(1);", 0),
        ("#if OS_*=>#if defined(OS_*)", "#if OS_A\n#endif\n", 0),
    ],
)
def test_a_pattern_that_would_grow_at_each_commit_is_not_saved(project, rewrite, source, status):
    run = project.write({"a.cc": source}).run("apply", "--rewrite", rewrite, "--save")
    assert (run.status, "cannot save" in run.err) == (status, bool(status))


def test_it_reaches_macro_bodies_and_every_branch(project):
    source = (
        "#define M(a) \\\r\n  g(#a, old(a##b)); \\\r\n  if (old(a)) {\r\n"
        "#if 0\r\nint a = old(1);\r\n#else\r\n__device__ int h() { return old(2); }\r\n#endif\r\n"
        "struct S { S() : m(old(3)) {} enum E { kA = old(4), kB }; };\r\n"
    )
    assert project.write({"a.h": source}).apply("--rewrite", "old($X)=>now($X)").err == ""
    assert project.read("a.h") == source.replace("old", "now")


@pytest.mark.parametrize(
    ("rewrite", "source"),
    **table(
        precedence=(PLUS, in_function("x = d + 1 * e;")),
        member=("old($X)=>now($X)", in_function("a.old(1); p->old(2); n::old(3); older(4);")),
        declaration=(
            "old($X)=>now($X)",
            "int old(T);\nstruct S { S() : old(1) {} void old(T) {} };\n",
        ),
        other_operand=("T($X.ok())=>OK($X)", in_function("T(!s.ok());")),
        other_count=("old($X)=>now($X)", in_function("old(); old(1, 2);")),
        with_else=(SKIP, in_function("if (noGpu()) return;\n  else a();")),
        text=(
            OK,
            in_function('// ASSERT_EQ(OK, a)\n  g("ASSERT_EQ(OK, a)", R"(ASSERT_EQ(OK, a))");'),
        ),
        its_macro=(OK, "#define ASSERT_OK(x) INNER(x)\n#define INNER(x) ASSERT_EQ(OK, x)\n"),
        its_functor=(
            CAST,
            (
                "template <class T> struct Convert {\n"
                "  T operator()(int a) { return static_cast<T>(a); }\n};\n"
            ),
        ),
        its_function=(PLUS, "int next(int a) { return a + 1; }\n"),
        exempt=(OK, in_function("ASSERT_EQ(OK, a);  // pdrefactor: ignore")),
    ),
)
def test_the_rest_is_left(project, rewrite, source):
    run = project.write({"a.cc": source}).leaves_alone("--rewrite", rewrite)
    assert "left this" not in run.err


@pytest.mark.parametrize(
    ("rewrite", "source", "warning"),
    [
        ("old($X)=>now($X)", in_function("x = = old(1) ] 2;"), "does not parse"),
        ("old($X)=>now($X)", "#define M(now) old(now)\n", "the parameter now would capture"),
        ("old($X, 1)=>now($X)", in_function("old(a,\n#if A\n1\n#endif\n);"), "a directive stands"),
        ("old($A, $$$R)=>now($$$R, $A)", "#define M(...) old(__VA_ARGS__)\n", "may be several"),
        ("old($A)=>now($A, 0)", "#define TWO 1, 2\nint a = old(TWO);\n", "may be several"),
        ("old(1, $$$R)=>now($$$R, 1)", "#define M(r...) old(1, ##r)\n", "needs the comma"),
        ("old($X)=>TWICE($X)", "#define TWICE(x) ((x) + (x))\nint a = old(i++);", "repeats the"),
        ("old($A);=>{ int t = $A; g(t); }", in_function("old(t);"), "the text declares t"),
        ("P=>int*", "P a, b;\n", "only to the first name"),
        ("P=>int*", "const P a = 0;\n", "would not stay whole"),
        ("M=>map<int, int>", "#define D(t, n) t n\nD(M, m);\n", "another argument"),
        ("old($X)=>now($X, $X)", in_function("old(i++);"), "repeats the argument `i++`"),
        ("$X * $X=>sq($X)", in_function("y = g() * g();"), "no longer repeats"),
        ("old($X)=>now($X)", "int a;\n", "matches nothing"),
    ],
)
def test_a_doubt_is_a_warning(project, rewrite, source, warning):
    assert warning in project.write({"a.cc": source}).refuses("--rewrite", rewrite, "--strict").err


@pytest.mark.parametrize(
    "source",
    **table(
        loop_head=in_function("for (old(a);;) {}"),
        pack=in_function("old(t...);"),
        pack_after_a_colon=in_function("for (auto v : old(t...)) use(v);"),
        global_scope=in_function("::old(a);"),
        macro_with_no_end="#define M(x) old(x)\n",
    ),
)
def test_a_call_that_nearly_matches_is_named(project, source):
    run = project.write({"a.cc": source}).leaves_alone("--rewrite", "old($X);=>now($X);")
    assert "does not read as the pattern" in run.err


def test_a_new_name_passes_on_a_macros_arguments(project):
    project.write({"a.h": "#define M(...) old(__VA_ARGS__), log(1, ##__VA_ARGS__)\n"})
    project.apply("--rewrite=old($X)=>now($X)", "--rewrite=log(1, $$$R)=>put(2, $$$R)", "--strict")
    assert project.read("a.h") == "#define M(...) now(__VA_ARGS__), put(2, ##__VA_ARGS__)\n"


@pytest.mark.parametrize(
    ("rewrite", "pointer"),
    [
        ("f($X)=>g($X, $Y)", "  g($X, $Y)\n        ^"),
        ("f($X=>g($X)", "  f($X\n   ^"),
        ("f($X) g=>h", "does not parse"),
        ("f($X)=>a(); b()", "must be a statement"),
        ("f($x)=>g", "in capitals"),
        ("$X=>g($X)", "more than placeholders"),
        ("{ f($X); }=>g($X);", "a block alone is no pattern"),
        ("f($X)", "PATTERN=>TEXT"),
        ("#if A=>B", "must start with #if"),
    ],
)
def test_a_bad_pattern_is_an_error_that_points_at_it(project, rewrite, pointer):
    assert pointer in project.write({"a.cc": ""}).leaves_alone("--rewrite", rewrite, status=2).err


def test_a_type_that_would_give_a_macro_another_argument_is_left(project):
    source = "#define TO(t, x) static_cast<t>(x)\n" + in_function("g(static_cast<P<A, B>>(a));")
    run = project.write({"a.cc": source}).leaves_alone(
        "--rewrite", "static_cast<$T>($X)=>TO($T, $X)"
    )
    assert "would give a macro another argument" in run.err


def test_a_saved_pattern_serves_the_hook_but_a_swap_is_not_saved(project):
    project.write({"a.cc": in_function("ASSERT_EQ(OK, a);")})
    project.apply("--rewrite", OK, "--add-include", "<ok.h>", "--save")
    project.write({"b.cc": in_function("ASSERT_EQ(OK, b);")})
    assert project.run("check", "b.cc").status == 1
    project.apply()
    assert project.read("b.cc") == "#include <ok.h>\n\n" + in_function("ASSERT_OK(b);")
    assert "cannot save" in project.refuses("--rewrite", "g($A, $B)=>g($B, $A)", "--save").err


@pytest.mark.parametrize(
    ("body", "outcome"), [("g(0, x)", "Same tokens"), ("g(1, x)", "function f() differs")]
)
def test_verification_proves_a_fold_and_builds_the_rest(project, body, outcome):
    source = f"void g(int, int);\n#define G(x) {body}\n" + in_function("g(0, 2);")
    run = with_database(project, {"a.cc": source}).run(
        "apply", "--rewrite", "g(0, $X)=>G($X)", *VERIFY
    )
    assert (run.status, outcome in run.out, "Same tokens" in run.out) == (
        0,
        True,
        outcome == "Same tokens",
    )


def test_a_branch_is_carried_across_a_pattern(project):
    project.write({"a.cc": in_function("ASSERT_EQ(OK, a);")}).commit().git("branch", "-M", "main")
    project.git("checkout", "-qb", "topic")
    project.write({"a.cc": in_function("ASSERT_EQ(OK, a);\n  ASSERT_EQ(OK, b);")}).commit()
    project.git("checkout", "-q", "main")
    project.apply("--rewrite", OK, "--save")
    project.commit().git("checkout", "-q", "topic")
    assert project.run("rebase", "main").status == 0
    assert project.read("a.cc") == in_function("ASSERT_OK(a);\n  ASSERT_OK(b);")


def expression(chance, depth, leaves):
    if not depth:
        return chance.choice(leaves)
    left, right = (expression(chance, chance.randrange(depth), leaves) for _ in "ab")
    shapes = ["({} + {})", "p({}, {})", "({})[{}]", "q<int>({}, ~{})", "({} ? {} : 0)"]
    return chance.choice(shapes).format(left, right)


@pytest.mark.parametrize("seed", range(30))
def test_expansions_fold_back_into_calls_with_the_same_tokens(tmp_path, seed):
    chance = random.Random(seed)
    body = f"mark({expression(chance, 3, ['A_', 'B_', '7'])}, A_, B_)"

    def use(depth):
        held = (
            use(depth - 1) if depth and chance.random() < 0.4 else expression(chance, 2, "xyz")
            for _ in "ab"
        )
        return (
            body.replace("A_", "\1")
            .replace("B_", "\2")
            .replace("\1", next(held))
            .replace("\2", next(held))
        )

    places = [
        "int v = {};",
        "void f() {{ if ({}) return; }}",
        "#define W g({})\nint w = W;",
        "#if 1\nT t{{{}}};\n#endif",
    ]
    source = f"#define M(A_, B_) {body}\n" + "".join(
        f"{place.format(use(1))}\n" for place in places
    )
    rewrite = body.replace("A_", "$A").replace("B_", "$B") + "=>M($A, $B)"
    plan = plan_for({"a.cc": source}, rewrite=rewrite, no_format=True)
    result = plan.changed["a.cc"].current
    assert (result.count(b"mark"), plan.having(Severity.WARNING)) == (1, [])
    assert {edit.proof for finding in plan.findings for edit in finding.edits} == {
        Proof.SAME_TOKENS
    }
    old, new = (
        execute(["cc", "-E", "-P", "-"], tmp_path, stdin=text).stdout
        for text in (source.encode(), result)
    )
    assert b"".join(old.split()) == b"".join(new.split()) != b""


@pytest.mark.parametrize(
    ("operand", "written"),
    [(text, f"({text})") for text in ("int", "unsigned long", "S", "S*", "FILE")]
    + [(text, text) for text in ("x", "x.n", "*p")],
)
def test_sizeof_gets_parentheses_around_what_may_be_a_type(project, operand, written):
    declared = "struct S { int n; };\nS x;\nS* p;\n"
    project.write({"a.cc": f"{declared}int size = SIZE({operand});\n"})
    project.apply("--rewrite", "SIZE($X)=>sizeof $X")
    assert project.read("a.cc") == f"{declared}int size = sizeof {written};\n"


TO_ALIAS, TO_TYPEDEF = "typedef $T $N;=>using $N = $T;", "using $N = $T;=>typedef $T $N;"


@pytest.mark.parametrize(
    ("rewrite", "before", "after"),
    [
        (TO_ALIAS, "typedef unsigned long A;\n", "using A = unsigned long;\n"),
        (TO_ALIAS, "struct S { typedef B<int> A; };\n", "struct S { using A = B<int>; };\n"),
        (TO_TYPEDEF, "using A = const char*;\n", "typedef const char* A;\n"),
        ("using namespace std;=>", "using namespace std;\nint a;\n", "int a;\n"),
        (
            'static_assert($X, "");=>static_assert($X);',
            'static_assert(N, "");',
            "static_assert(N);",
        ),
    ],
)
def test_a_declaration_that_starts_with_a_keyword_is_matched(project, rewrite, before, after):
    project.write({"a.cc": before}).apply("--rewrite", rewrite)
    assert project.read("a.cc") == after


@pytest.mark.parametrize(
    ("rewrite", "source"),
    [
        (TO_ALIAS, "typedef char A[4];\n"),
        (TO_ALIAS, "typedef int A, B;\n"),
        (TO_TYPEDEF, "using A = void (*)(int);\n"),
        (TO_TYPEDEF, "template <class T> using A = B<T>;\n"),
    ],
)
def test_a_declaration_that_has_no_such_form_is_left_and_named(project, rewrite, source):
    assert "left this" in project.write({"a.cc": source}).leaves_alone("--rewrite", rewrite).err


@pytest.mark.parametrize(
    ("type_name", "operand"),
    [
        *[("long", "*p"), ("unsigned", "-1"), ("size_t", "(a + 1)"), ("size_t", "-1")],
        *[("T", "&a"), ("real", "(a)"), ("n::real", "++a")],
    ],
)
def test_a_cast_that_could_be_an_operation_matches_any_type(project, type_name, operand):
    types = "using T = long;\nusing real = float;\nnamespace n { using real = double; }\n"
    project.write({"a.cc": types + in_function(f"g(({type_name}){operand}, (a) - 1);")})
    project.apply("--strict", "--rewrite", "($T)$X=>static_cast<$T>($X)")
    assert f"g(static_cast<{type_name}>({operand.strip('()')}), (a) - 1);" in project.read("a.cc")


def test_an_enumerator_is_no_assignment(project):
    project.write({"a.cc": "enum E { A = 0, B = 0 };\n" + in_function("p = 0;")})
    project.apply("--rewrite", "$P = 0=>$P = nullptr")
    assert project.read("a.cc") == "enum E { A = 0, B = 0 };\n" + in_function("p = nullptr;")


@pytest.mark.parametrize("use", ["int a = ::n::Old(2);", "namespace n { int a = Old(2); }"])
def test_another_spelling_of_a_qualified_name_is_named(project, use):
    rest = "int b = n::Old(1), c = m::Old(1), d = o.Old(1);\n"
    project.write({"a.cc": f"namespace n {{ int Old(int), New(int); }}\n{use}\n{rest}"})
    run = project.run("apply", "--rewrite", "n::Old($A)=>n::New($A)")
    assert "a.cc:2:" in run.err and "a.cc:3:" not in run.err and "a.cc:1:" not in run.err


@pytest.mark.parametrize(
    ("body", "is_left"),
    [("!(a == b)", True), ("!(*this == b)", True), ("!(a.n == b.n)", False)],
)
def test_an_operator_does_not_come_to_call_itself(project, body, is_left):
    source = f"struct S {{ int n; friend bool operator!=(S a, S b) {{ return {body}; }} }};\n"
    project.write({"a.cc": source + "bool g(S a, S b) { return !(a == b); }\n"})
    run = project.apply("--rewrite", "!($A == $B)=>$A != $B")
    assert project.read("a.cc").endswith("bool g(S a, S b) { return a != b; }\n")
    assert project.read("a.cc").startswith(source) == ("operator!=" in run.err) == is_left


@pytest.mark.parametrize(("member", "is_left"), [("Foo", True), ("Other", False)])
def test_a_call_in_a_macro_may_mean_a_member_where_the_macro_is_used(project, member, is_left):
    source = "int Foo(), Bar();\n#define GET Foo()\n"
    source += f"struct Q {{ int {member}(); int g() {{ return GET; }} }};\n"
    run = project.write({"a.cc": source}).run("apply", "--rewrite", "Foo()=>Bar()")
    assert (project.read("a.cc") == source) == ("stands for a member" in run.err) == is_left


@pytest.mark.parametrize(
    "pattern", ["(int)$X=>static_cast<int>($X)", "($T)$X=>static_cast<$T>($X)"]
)
def test_the_operand_of_sizeof_is_no_cast(project, pattern):
    sizes = "int a = (n + sizeof(int)-1) & ~(sizeof(int) -1) + alignof(int)-1 + sizeof(int)*n;\n"
    project.write({"a.cc": f"{sizes}int b = (int)-1.5;\n"}).apply("--rewrite", pattern)
    assert project.read("a.cc") == f"{sizes}int b = static_cast<int>(-1.5);\n"


@pytest.mark.parametrize(
    ("body", "is_left"),
    [
        ("case x: return #x", True),
        ("{x, #x},", True),
        ("check(x, #x)", False),
        ('x; m = "Expected " #x', False),
        ("os << #x << x", False),
    ],
)
def test_a_match_that_a_macro_turns_into_data_is_left(project, body, is_left):
    source = f"#define M(n, x) {body}\nvoid f() {{ M(OLD, 1); M(1, OLD); }}\n"
    run = project.write({"a.cc": source}).apply("--rewrite", "OLD=>kNew")
    assert f"M(kNew, 1); M(1, {'OLD' if is_left else 'kNew'});" in project.read("a.cc")
    assert ("makes a string" in run.err) == is_left


QUOTING = """\
int Twice(int);
#define XSTR(x) STR(x)
#define STR(x) #x
#define ALL(...) #__VA_ARGS__
#define CHECK(x) ((x) ? (void)0 : Fail(XSTR(x)))
#define LABEL(n, x) Show(n, STR(x))
#define ROW(x) {STR(x), x},
"""


@pytest.mark.parametrize(
    ("code", "is_left"),
    **table(
        directly=("auto s = STR(Twice(1));", True),
        through_a_wrapper=("auto s = XSTR(Twice(1));", True),
        in_a_later_argument=("auto s = ALL(a, b, Twice(1));", True),
        inside_a_call=("void f() { LABEL(1, Twice(1)); }", True),
        in_a_body=("#define NAME(n) STR(Twice(n))", True),
        once_expanded=("#define SIZE Twice(1)\nauto s = XSTR(SIZE);", True),
        through_two_bodies=("#define A Twice(1)\n#define B A + 1\n#define S XSTR(B)", True),
        after_a_statement=("auto s = ALL(int a = 1; a = Twice(a););", True),
        through_an_alias=("#define S STR\nauto s = S(Twice(1));", True),
        in_a_list=("#define LIST(X) X(Twice(1))\nauto s = LIST(STR);", True),
        passed_with_it=("#define CALL(m, x) m(x)\nauto s = CALL(STR, Twice(1));", True),
        passed_after_it=("#define CALL(x, m) m(x)\nauto s = CALL(Twice(1), XSTR);", True),
        passed_in_some_builds=(
            "#if A\n#define S(x) 0\n#else\n#define S(x) #x\n#endif\n#define CALL(m, x) m(x)\n"
            "auto s = CALL(S, Twice(1));",
            True,
        ),
        passed_with_a_function=("#define CALL(m, x) m(x)\nint a = CALL(abs, Twice(1));", False),
        passed_for_another=(
            "#define CALL(m, x, y) m(x)[y]\nint a = CALL(STR, a, Twice(1));",
            False,
        ),
        once_redefined=("#define X(a) a\n#undef X\n#define X(a) #a\nauto s = X(Twice(1));", True),
        in_a_pragma=(
            "#define P(x) _Pragma(#x)\n#define W Twice(1)\n#define U(n) P(unroll n)\nU(W)",
            False,
        ),
        beside_the_quoted=("void f() { LABEL(Twice(1), a); }", False),
        also_evaluated=("void f() { CHECK(Twice(1)); }", False),
        only_its_name=("#define SIZE Twice(1)\nauto s = STR(SIZE);", False),
        expanded_in_a_message=("#define SIZE Twice(1)\nvoid f() { CHECK(SIZE); }", False),
    ),
)
def test_a_match_that_is_nothing_but_a_string_is_left(project, code, is_left):
    source = f"{QUOTING}{code}\n"
    run = project.write({"a.cc": source}).apply("--rewrite", "Twice($X)=>Double($X)")
    assert (project.read("a.cc") == source) == ("makes a string" in run.err) == is_left


def test_a_name_that_a_wrapper_turns_into_data_is_left(project):
    source = f"{QUOTING}Row rows[] = {{ROW(OLD)}};\n"
    assert (
        "ROW makes a string" in project.write({"a.cc": source}).apply("--rewrite", "OLD=>kNew").err
    )
    assert project.read("a.cc") == source


def test_a_literal_may_be_pasted_to_its_suffix(project):
    macros = (
        '#define T(name, x) t(name##_s, x)\n#define A(x) T("A", x)\n#define B(x) T("B", !(x))\n'
    )
    project.write({"a.cc": macros + in_function("A(!b);")}).apply("--rewrite", "A(!$X)=>B($X)")
    assert project.read("a.cc") == macros + in_function("B(b);")


def test_a_type_among_the_arguments_of_a_macro_drops_no_side_effect(project):
    project.write({"a.cc": in_function("p = malloc(count() * sizeof(int));")})
    project.run("apply", "--strict", "--rewrite", "malloc($N * sizeof(int))=>g_new(int, $N)")
    assert project.read("a.cc") == in_function("p = g_new(int, count());")


@pytest.mark.parametrize(
    "code",
    [
        "#define SUB(A, B) ((A) - (B))",
        "struct S { int A; int h() { return (A) + 1; } };",
        "namespace n { enum { A }; int b = (A) + 1; }",
    ],
)
def test_a_value_that_hides_a_type_starts_no_cast(project, code):
    project.write({"a.cc": f"struct A {{}};\n{code}\n"})
    project.leaves_alone("--rewrite", "($T)$X=>static_cast<$T>($X)")


def test_a_call_among_enumerators_is_matched(project):
    source = "#define ITEM(x) x,\n#define NEXT(x) x = 1,\nenum F { %s(P) %s(Q) };\n"
    project.write({"a.cc": source % ("ITEM", "ITEM")}).apply("--rewrite", "ITEM($X)=>NEXT($X)")
    assert project.read("a.cc") == source % ("NEXT", "NEXT")


def test_a_comparison_of_numbers_may_stand_in_an_operator(project):
    source = "struct V { int operator[](int i) { %s; } bool operator<(V) const; };\n"
    project.write({"a.cc": source % "LT(i, 4)"}).apply("--rewrite", "LT($A, $B)=>CHECK($A < $B)")
    assert project.read("a.cc") == source % "CHECK(i < 4)"


def test_a_name_is_no_match_where_an_enum_declares_it(project):
    source = "enum Color { kRed, kBlue };\nint f() { return %s; }\n"
    project.write({"a.cc": source % "kRed"}).apply("--rewrite", "kRed=>0")
    assert project.read("a.cc") == source % "0"


def test_an_operator_with_a_macro_in_its_head_does_not_come_to_call_itself(project):
    source = "#define NO noexcept\nbool operator!=(const Q&a,const Q&b) NO { return !(a == b); }\n"
    project.write({"a.cc": source}).leaves_alone("--rewrite", "!($A == $B)=>$A != $B")


def test_a_function_that_a_header_declares_through_a_macro_comes_in_time(project):
    source = '#include "a.h"\nint f() { return old(1); }\nint fresh(int x) { return x; }\n'
    project.write({"a.h": "#define API(t) t\nAPI(int) fresh(int);\n", "a.c": source})
    project.apply("--strict", "--rewrite", "old($X)=>fresh($X)")
    assert project.read("a.c") == source.replace("old", "fresh")


def test_a_pattern_may_be_a_lambda(project):
    project.write({"a.cc": "void f() { auto g = [] { Say(1); }; }\n"})
    project.apply("--rewrite", "[] { Say($X); }=>Sayer($X)")
    assert project.read("a.cc") == "void f() { auto g = Sayer(1); }\n"
