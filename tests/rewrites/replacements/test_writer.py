"""What the writer adds to a text, and what it leaves, whichever rule gives it the text."""

import pytest

from refactor.plan import Severity
from tests.support import plan_for, table

MUL, TWICE, DROP = "Mul($A, $B)=>$A * $B", "Twice($X)=>2 * $X", "Dbg($A);=>"


def body(code):
    return f"void f() {{\n{code}\n}}\n"


def rewritten(rewrite, files, **options):
    """Give the new a.cc, and the warnings."""
    files = files if isinstance(files, dict) else {"a.cc": files}
    plan = plan_for(files, rewrite=rewrite, no_format=True, **options)
    assert not plan.having(Severity.ERROR)
    text = plan.changed["a.cc"].current.decode() if "a.cc" in plan.changed else files["a.cc"]
    return text, [warning.message for warning in plan.having(Severity.WARNING)]


@pytest.mark.parametrize(
    ("rewrite", "before", "after"),
    **table(
        parameters=(MUL, "#define A(w, h) Mul(w, h)\n", "#define A(w, h) ((w) * (h))\n"),
        no_space_is_left_over=("Neg($A)=>$A+1", "int r = Neg(a ? b : c++);", "(a ? b : c++)+1;"),
        at_an_odd_offset=("Neg($A)=>$A+1", "int r = Neg(a ? b : cc++);", "(a ? b : cc++)+1;"),
        assignment=(MUL, "int r = Mul(n = 3, 2);", "int r = (n = 3) * 2;"),
        assigned_element=("F($X)=>$X, b", "int r[] = {F(a[0] = 1)};", "int r[] = {(a[0] = 1, b)};"),
        comma_after_a_cast=("F($X)=>$X, b", "int r = (int)F(a);", "int r = (int)(a, b);"),
        comma_as_a_statement=("F($X)=>$X, b", body("F(a);"), body("a, b;")),
        lower_case_macro=(TWICE, "#define n 1 + 2\nint r = Twice(n);", "int r = 2 * (n);"),
        macro_that_is_whole=(TWICE, "#define N (1 + 2)\nint r = Twice(N);", "int r = 2 * N;"),
        in_one_build=(
            TWICE,
            "#if A\n#define N 1\n#else\n#define N 1 + 2\n#endif\nint r = Twice(N);",
            "int r = 2 * (N);",
        ),
        operator_in_a_branch=(
            TWICE,
            "int r = a\n#if A\n/\n#else\n+\n#endif\nTwice(b);",
            "#endif\n(2 * b);",
        ),
        dereference_after_if=("At($P)=>$P + 1", body("if (c) *At(p) = 0;"), "*(p + 1) = 0;\n}\n"),
        closing_angle=("H($A)=>$A >> 1", "std::array<int, H(8)> a;", "<int, (8 >> 1)> a;"),
        template_argument=("B($X)=>$X && b", "std::bitset<B(a)> s;", "std::bitset<a && b> s;"),
        fold=(TWICE, "int r = (Twice(a) + ...);", "int r = ((2 * a) + ...);"),
        block_as_the_body_of_do=(
            "S($X)=>{ g($X); }",
            body("do S(1); while (a);"),
            body("do { { g(1); }; } while (a);"),
        ),
        comma_for_a_built_in_type=("F($X)=>$X, b", "auto p = new int(F(a));", "new int((a, b));"),
        lambda_as_an_index=(
            "F($X)=>[&] { return $X; }()",
            "int r = t[F(a)];",
            "t[([&] { return a; }())];",
        ),
        lambda_in_an_index=(
            "At($X)=>t[$X]",
            "int r = At([] { return 1; }());",
            "t[([] { return 1; }())];",
        ),
        declaration_through_a_macro=(
            "M($X)=>W($X)",
            "struct W {};\n#define RUN(e) do { e; } while (0)\n" + body("RUN(M(n));"),
            body("RUN((W(n)));"),
        ),
        value_through_a_macro=(
            "M($X)=>W($X)",
            "struct W {};\n#define RUN(e) g(e)\n" + body("RUN(M(n));"),
            body("RUN(W(n));"),
        ),
        lambda_after_a_comparison=(
            "F($X)=>2 > $X",
            "int r = 1 - F([] { return 1; }());",
            "(2 > [] { return 1; }());",
        ),
        cast_to_long=("F($X)=>long($X)", "int r = 1 - F(a) * 3;", "1 - long(a) * 3;"),
        type_in_an_argument=(
            "F($X)=>g<1, 2>($X)",
            "int r = F(sizeof(int)) * 3;",
            "g<1, 2>(sizeof(int)) * 3;",
        ),
        alignment=("F($X)=>_Alignof(int)", "int r = F(a) + 1;", "= _Alignof(int) + 1;"),
        allocated_without_arguments=(
            "New<$T>()=>new $T",
            "auto r = New<unsigned long>();",
            "new unsigned long;",
        ),
        allocated_with_one=("New<$T>($X)=>new $T($X)", "auto r = New<int*>(p);", "new (int*)(p);"),
        only_a_size=("F($X)=>$X", "int r = F(sizeof(int)) * 3;", "= sizeof(int) * 3;"),
        function_wrapper=(
            "F($X)=>function<void(int)>($X)",
            "auto r = F(a).b;",
            "function<void(int)>(a).b;",
        ),
        shed=("(float)$X=>To($X)", "auto r = (float)(a * b);", "auto r = To(a * b);"),
        comma_not_shed=("(float)$X=>To($X)", "auto r = (float)(a, b);", "auto r = To((a, b));"),
        named_type=(
            "(real)$X=>To($X)",
            "auto r = (real)(a + b) / (real)-c;",
            "To(a + b) / To(-c);",
        ),
        comma_into_a_macro=("c($X)=>CHECK($X)", body("c(g<1, 2>());"), "CHECK((g<1, 2>()));\n}\n"),
        declaration=("M($X)=>W($X)", "struct W {};\n" + body("M(n);"), body("(W(n));")),
        declaration_in_a_loops_head=(
            "M($X)=>W($X)",
            "struct W {};\n" + body("for (M(n);;) {}"),
            body("for ((W(n));;) {}"),
        ),
        parameter_as_a_callee=(
            "Call($F)=>$F(1)",
            "#define M(f) Call(f)\nint s = M(c ? g : h);",
            " (f)(1)\nint s = M(c ? g : h);",
        ),
        branch_that_always_runs=("W($X);=>if (1) h($X);", body("W(g());"), body("if (1) h(g());")),
        declaration_in_parentheses=(
            "M($X)=>W($X)",
            "struct W {};\n" + body("M((n));"),
            body("(W((n)));"),
        ),
        declaration_of_a_function=(
            "M($X)=>W($X)",
            "struct W {};\n" + body("M(g());"),
            body("(W(g()));"),
        ),
        under_openmp_and_a_test=(
            "old();=>a(); b();",
            body("#pragma omp critical\n#ifdef X\nold();\n#endif"),
            "X\n{ a(); b(); }\n#endif\n}\n",
        ),
        **{
            f"caller_{name}": (
                "old();=>a(); b();",
                f"#define M(c) if (c) old();\nstruct W {{ {head} {{ M(c) }} }};",
                f"if (c) {{ a(); b(); }}\nstruct W {{ {head} {{ M(c) }} }};",
            )
            for name, head in {
                "takes_an_enum": "void on(enum Color k, bool c) const",
                "gives_a_struct": "struct Node* on(bool c) noexcept",
            }.items()
        },
        raw_string=('f($X)=>g($X, R"(a\nb)")', body("    f(1);"), 'g(1, R"(a\nb)");\n}\n'),
        namesake_of_a_volatile_alias=(
            "Sq($X)=>$X * $X",
            "struct V { using t = volatile int; };\nint f(int t) { return Sq(t + n.t); }",
            "(t + n.t) * (t + n.t); }",
        ),
        after_a_volatile_function=(
            "Sq($X)=>$X * $X",
            "void g(volatile int* p) {}\nint n;\nint r = Sq(n);",
            "int r = n * n;",
        ),
        lambda_in_an_element=(
            "G($X)=>do { h($X); } while (0)",
            body("s.cb[0] = [&] { G(1); };"),
            "{ do { h(1); } while (0); };\n}\n",
        ),
        test_before_an_increment=(
            "old($X);=>{ if (on) ++n; use($X); }",
            body("old(on);"),
            "use(on); }\n}\n",
        ),
        no_declaration=("M($X)=>w($X)", "void w(int);\n" + body("M(n);"), body("w(n);")),
        body_in_a_branch=(
            DROP,
            body("if (a)\n#if V\ng();\n#else\nDbg(1);\n#endif\nh();"),
            "#else\n{}\n#endif\nh();\n}\n",
        ),
        body_after_an_attribute=(DROP, body("if (a) [[likely]] Dbg(1);"), "[[likely]] {}\n}\n"),
        body_of_a_macro=(DROP, "#define T(x) Dbg(1);\n", "#define T(x) {}\n"),
        under_openmp=(DROP, body("#pragma omp single\nDbg(1);\ng();"), "single\n{}\ng();\n}\n"),
        macro_of_two=(
            "old($X)=>F($X)",
            "#define F(p) a(p); b()\n" + body("if (p) old(p);\nold(q);"),
            body("if (p) { F(p); }\nF(q);"),
        ),
        open_if=(
            "old($X);=>if ($X) return;",
            body("if (a) old(p); else old(q);"),
            body("if (a) { if (p) return; } else if (q) return;"),
        ),
        semicolon_comes_later=(
            "old($X)=>F($X)",
            "#define F(p) a(p); b()\n#define G() old(1)\n",
            "#define G() do { F(1); } while (0)\n",
        ),
        the_only_local=("log($X)=>ctx->log($X)", "void f(C* ctx) { log(1); }", "ctx->log(1); }"),
        local_out_of_scope=(
            "T($X)=>k * $X",
            "int k;\n" + body("{ int k; }\ng(T(1));"),
            "g(k * 1);\n}\n",
        ),
        order_that_was_free=("F($A, $B)=>G($B, $A)", "int r = f(F(a(), b()));", "f(G(b(), a()));"),
        family=(
            "FLAGS_*=>GET(FLAGS_*)",
            "int r = FLAGS_a + GET(FLAGS_b);",
            "GET(FLAGS_a) + GET(FLAGS_b);",
        ),
        family_of_calls=(
            "old_*($X)=>new_*($X, 0)",
            "int r = old_a(old_b(1));",
            "new_a(new_b(1, 0), 0);",
        ),
        chain=("a($C) && b($C)=>AB($C)", "int r = x && a(c) && b(c) && y;", "x && AB(c) && y;"),
        several=(
            "delete $P; $P = 0;=>DROP($P);",
            body("delete p;\np = 0;\ndelete p; q = 0;\nif (c) delete p; p = 0;"),
            body("DROP(p);\ndelete p; q = 0;\nif (c) delete p; p = 0;"),
        ),
        lone_cast=("(float)$X=>To($X)", "auto r = (float)-a + (float)(int)b;", "To((int)b);"),
        standard_type=("D($A, $B)=>$A / $B", "int r = D(9, (uint8_t)-1);", "9 / (uint8_t)-1;"),
        after_a_head=(
            "Two($X);=>A($X); B($X);",
            "#define NEVER if (0)\n" + body("NEVER Two(1);"),
            body("NEVER { A(1); B(1); }"),
        ),
        in_an_annotation=(
            "N1=>N2",
            "__global__ void __launch_bounds__(N1) k() {}",
            "__launch_bounds__(N2) k() {}",
        ),
        no_capture_list=("n=>Get()", body("g([n] {}, n);"), body("g([n] {}, Get());")),
        callers_that_only_read=(
            "Sq($X)=>$X * $X",
            "#define A(s) (Sq(s))\nint r = A(2);",
            "((s) * (s))\nint r = A(2);",
        ),
        shift_of_a_number=(
            "Sq($X)=>$X * $X",
            "typedef unsigned U;\nint f(S s, U a) { return Sq(a << 1); }",
            "(a << 1) * (a << 1); }",
        ),
        using_for_lookup=(
            "exchange($A, $B)=>swap($A, $B)",
            body("using std::swap;\nexchange(a, b);"),
            "swap(a, b);\n}\n",
        ),
        after_emit=("put($X)=>send($X)", body("emit put(v);"), body("emit send(v);")),
        in_a_condition=(
            TWICE,
            "#define Twice(x) (2 * (x))\n#if defined(Twice) && Twice(2) == 4\n#endif\n",
            "#if defined(Twice) && 2 * 2 == 4\n#endif\n",
        ),
        namesake_of_the_text=(
            "(int)$X=>::To($X)",
            "int To(double d) { return (int)d; }\n"
            "namespace n { int To(double d) { return (int)d; } }",
            "{ return (int)d; }\nnamespace n { int To(double d) { return ::To(d); } }",
        ),
    ),
)
def test_an_ordinary_change_is_made_with_what_it_needs(rewrite, before, after):
    text, warnings = rewritten(rewrite, before)
    assert (text[-len(after) :], warnings) == (after, [])
    assert rewritten(rewrite, text)[0] == text


EFFECTS = table(
    repeated=("Sq($X)=>$X * $X", "int r = Sq(i++);", "repeats the argument `i++`"),
    in_a_parameter=("Sq($X)=>$X * $X", "#define A(s) Sq(s)\n", "repeats the argument `s`"),
    in_a_macro=("Sq($X)=>$X * $X", "#define NEXT i++\nint r = Sq(NEXT);", "repeats"),
    by_a_macro=("m($X)=>M($X)", "#define M(a) ((a) ? (a) : 0)\nint r = m(g());", "repeats"),
    by_assert=("check($X)=>assert($X)", body("check(g());"), "changes when `g()`"),
    short_circuit=("B($A, $B)=>$A && $B", "int r = B(a, g());", "changes when `g()`"),
    in_a_loop=("W($X);=>while (a) h($X);", body("W(g());"), "repeats"),
    fixed_order=("$A << $B=>put($A, $B)", "int r = g() << h();", "reorders"),
    overlapping=("Add($A, $B)=>$A + $B", "int r = Add(i++, i++);", "reorders"),
    one_reads_what_one_writes=("Add($A, $B)=>$A + $B", "int r = Add(i++, i);", "reorders"),
    the_other_way=("Add($A, $B)=>$A + $B", "int r = Add(i, a + ++i);", "reorders"),
    by_a_caller=("Sq($X)=>$X * $X", "#define A(s) Sq(s)\nint r = A(i++);", "repeats"),
    stream=("Sq($X)=>$X * $X", "int f(std::istream& s) { return Sq(!(s >> v)); }", "repeats"),
    own_class=("D($X)=>0", "struct Out {};\nOut out;\nint r = D(out << 1);", "drops"),
    constructor=("Sq($X)=>$X * $X", "int r = Sq(D{});", "repeats"),
    volatile=("Sq($X)=>$X * $X", "volatile int v;\nint r = Sq(v);", "repeats"),
    volatile_of_a_header=(
        "Sq($X)=>$X * $X",
        {"r.h": "extern volatile int v;\n", "a.cc": '#include "r.h"\nint r = Sq(v);'},
        "repeats",
    ),
    standard_stream=("D($X)=>0", "int r = D(!(std::cout << x));", "drops"),
    member_stream=("D($X)=>0", "struct L { std::ofstream os; } l;\nint r = D(l.os << 1);", "drops"),
    shift_in_template_arguments=("Sq($X)=>$X * $X", "int r = Sq(next<(N >> 1)>());", "repeats"),
    chosen_callee=("Sq($X)=>$X * $X", "int r = Sq((n ? g : nullptr)());", "repeats"),
    dead_branch=("W($X);=>if (0) h($X);", body("W(g());"), "changes when `g()`"),
    dead_case=("W($X);=>switch (1) { case 0: h($X); }", body("W(g());"), "changes when `g()`"),
    dead_alternative=("W($X)=>(true ? 0 : h($X))", "int r = W(g());", "changes when `g()`"),
    elements=("Add($A, $B)=>$A + $B", "int r = Add(a[0]++, a[0]++);", "reorders"),
    element_and_the_text=("S($X)=>n[0] * 10 + $X", "int r = S(n[0]++);", "reorders"),
    with_the_text_in_parentheses=("Tick($X)=>(n++, $X)", "int r = Tick(n);", "reorders"),
    cast_to_volatile=("Sq($X)=>$X * $X", "int r = Sq(*(volatile int*)p);", "repeats"),
    volatile_member=(
        "Sq($X)=>$X * $X",
        "struct D { volatile int v; };\nint r = Sq(d->v);",
        "repeats",
    ),
    volatile_alias=("Sq($X)=>$X * $X", "typedef volatile int V;\nV v;\nint r = Sq(v);", "repeats"),
    volatile_macro=("Sq($X)=>$X * $X", "#define IO volatile\nIO int v;\nint r = Sq(v);", "repeats"),
    **{
        f"volatile_{name}": ("Sq($X)=>$X * $X", f"{declaration}\nint r = Sq({read});", "repeats")
        for name, (declaration, read) in {
            "after_braces": ("volatile int a{0}, v{0};", "v"),
            "after_a_list": ("volatile int a[2] = {1, 2}, b{3}, v;", "v"),
            "of_a_nameless_class": ("volatile struct { int a; } v;", "v.a"),
            "alias_of_a_class": ("typedef volatile struct { int a; } V;\nV v;", "v.a"),
            "alias_of_an_alias": ("using V = int volatile;\ntypedef V W;\nW v;", "v"),
            "second_alias": ("typedef volatile int V, W;\nV v;", "v"),
            "macro_in_an_alias": ("#define IO volatile\ntypedef IO int V;\nV v;", "v"),
            "macro_of_a_type": ("#define REG unsigned volatile\nREG v;", "v"),
            "member_alias": ("struct D { typedef volatile int V; V v; };", "d.v"),
            "macro_that_reads": ("#define PORT (*(volatile int*)4)", "PORT"),
        }.items()
    },
    stream_with_a_namesake=(
        "Sq($X)=>$X * $X",
        "namespace a { int out; }\nnamespace b { std::ofstream out; int r = Sq(!(out << x)); }",
        "repeats",
    ),
    past_a_statement=("S($A); P($B);=>Both($A, $B);", body("S(1); P(n++);"), "reorders"),
    with_the_text=("Tick($X)=>++n, $X", "int r = Tick(n);", "reorders"),
)


@pytest.mark.parametrize(("rewrite", "source", "cause"), **EFFECTS)
def test_a_side_effect_is_left_unless_it_is_allowed(rewrite, source, cause):
    old = source["a.cc"] if isinstance(source, dict) else source
    text, (warning,) = rewritten(rewrite, source)
    assert text == old and cause in warning
    text, warnings = rewritten(rewrite, source, allow_side_effects=True)
    assert text != old and not warnings


@pytest.mark.parametrize(
    ("rewrite", "files", "cause"),
    **table(
        local=("T($X)=>k * $X", "int k;\n" + body("int j, k = 1; g(T(1));"), "local k of a.cc:3"),
        parameter=("T($X)=>k * $X", "int k;\nint f(int k) { return T(1); }", "local k"),
        binding=("T($X)=>k * $X", "int k;\n" + body("auto [j, k] = p; g(T(1));"), "local k"),
        namespace=("M()=>k", "int k;\nnamespace n { int k; int r = M(); }", "inner k"),
        nested_namespace=(
            "M()=>k",
            "int k;\nnamespace a { int k; }\nnamespace a::b { int r = M(); }",
            "inner k",
        ),
        function_of_a_namespace=(
            "M()=>k",
            "int k;\nnamespace a { int k; int g(); }\nint a::g() { return M(); }",
            "inner k",
        ),
        operator=(
            "M()=>k",
            "int k;\nstruct S { int k; };\nint S::operator+(int) { return M(); }",
            "member k",
        ),
        conversion=(
            "M()=>k",
            "int k;\nstruct S { int k; };\nS::operator int() { return M(); }",
            "member k",
        ),
        computed_base=(
            "M()=>k",
            "int k;\nstruct C : decltype(b) { int f() { return M(); } int k; };",
            "member k",
        ),
        goto=("G($M);=>int l = $M;", body("if (a) goto end;\nG(m);\nend:;"), "jump"),
        empty_list_in_braces=(
            "O($$$A)=>N({$$$A, 0})",
            "#define M(...) O(__VA_ARGS__)\nint r = M();",
            "passes no",
        ),
        several_after_a_template=(
            "g($X)=>h(2 * $X)",
            "#define TWO static_cast<int>(4.0), 3\nint r = g(TWO);",
            "may be several",
        ),
        regrouped_sum=(
            "ADD($A, $B)=>$A + $B",
            "#define ADD(a, b) (a + b)\nlong r = ADD(wide, u - v);",
            "not one operand",
        ),
        else_of_the_macros_if=(
            "C($X);=>c($X);",
            "#define C(x) if (!(x)) bad()\n" + body("if (a) C(b); else other();"),
            "not one statement",
        ),
        else_with_no_semicolon=(
            "C($X)=>c($X);",
            "#define C(x) if (!(x)) { bad(); }\n" + body("C(b) else other();"),
            "not one statement",
        ),
        named_like_a_dummy=("N=>held_n", "#define A N\n#if A\n#endif\n", "held_n is no macro"),
        only_element=("old()=>do { a(); } while (0)", body("int v[] = {old()};"), "is an operand"),
        only_value=("old()=>do { a(); } while (0)", body("int z{old()};"), "is an operand"),
        pasted_after_a_semicolon=(
            "foo($X)=>bar($X)",
            '#define CALL(m, c) (p(m), my_##c)\nint r = CALL("a; b", foo(1));',
            "pastes",
        ),
        pasted_to_a_number=("10=>kTen", "#define HEX(x) 0x##x\nint r = HEX(10);", "pastes it"),
        second_name_in_a_loop=("P=>int*", body("for (P a = v, b = v;;) {}"), "only to the first"),
        const_further_back=("P=>char*", "const static P p = b;", "beside this `const`"),
        using=("M()=>k", "int k;\n" + body("using n::k; g(M());"), "local k"),
        pointer_to_array=("M()=>k", "int k;\n" + body("int (*k)[2] = 0; g(M());"), "local k"),
        by_a_macro=("M()=>k", "int k;\n#define D(v) int v\n" + body("D(k); g(M());"), "local k"),
        still_needed=("int $V = G(); U($V);=>U(G());", body("int v = G(); U(v); h(v);"), "later"),
        declared_twice=("G($M);=>Lock l($M);", body("int l;\nG(m);"), "has that name"),
        jumped_past=("G($M);=>int l = $M;", body("switch (a) { case 1: G(m); case 2:; }"), "jump"),
        in_a_head=("int $V = M();=>int $V; I(&$V);", body("for (int i = M();;) {}"), "head"),
        at_file_scope=("int $V = M();=>int $V; I(&$V);", "int i = M();", "outside a function"),
        empty_list=(
            "O($$$A)=>N(0, $$$A)",
            "#define M(...) O(__VA_ARGS__)\nint r = M();",
            "passes no",
        ),
        braces=("Len($S)=>$S.size()", "int r = Len({});", "can be no operand"),
        pasted=(TWICE, "#define CAT(a, b) a##b\nint r = CAT(My, Twice(1));", "pastes it"),
        callee=("mx($$$A)=>max($$$A)", body("int max = 0; g(mx(1, 2));"), "local max"),
        at_the_macros_use=(
            "T($X)=>k * $X",
            "int k;\n#define M T(1)\n" + body("int k; g(M);"),
            "local k",
        ),
        inherited=(
            "old($X)=>now($X)",
            {
                "b.h": "int now(int);\nstruct B { int now(int); };\nstruct D : B { int f(); };\n",
                "a.cc": '#include "b.h"\nint D::f() { return old(1); }\n',
            },
            "member now of b.h:2",
        ),
        reached_by_if=(
            "N=>kN",
            "#define N 8\n#define A N\n#define B A\n#if B\n#endif\n",
            "kN is no macro",
        ),
        torn_already=(
            "SQ($X)=>sq($X)",
            "#define SQ(x) x * x\nint r = SQ(a + 1);",
            "not one operand",
        ),
        torn_by_a_caller=(
            "$A + 1=>next($A)",
            "#define M(x) x + 1\nint r = 2 * M(a);",
            "not one operand",
        ),
        two_words=(
            "u32=>unsigned int",
            "typedef int u32;\nint r = u32{2};",
            "would not stay whole",
        ),
    ),
)
def test_a_match_that_would_mean_something_else_is_left(rewrite, files, cause):
    text, (warning,) = rewritten(rewrite, files)
    assert text == (files["a.cc"] if isinstance(files, dict) else files) and cause in warning


def test_a_member_of_the_same_name_is_no_match():
    member = "struct S { int Twice(int); int f() { return Twice(4); } };\n"
    source = f"int Twice(int);\n{member}int r = %s;\n"
    assert rewritten(TWICE, source % "Twice(1)") == (source % "2 * 1", [])


def test_what_the_new_function_calls_is_left_with_a_note(project):
    helpers = "void* raw(int n) { return malloc(n); }\nvoid* xmalloc(int n) { return raw(n); }\n"
    project.write({"a.cc": f"{helpers}void* p = malloc(1);\n"})
    assert "call itself" in project.apply("--rewrite", "malloc($N)=>xmalloc($N)").err
    assert project.read("a.cc") == f"{helpers}void* p = xmalloc(1);\n"


@pytest.mark.parametrize("text", ["long($X)", "int{$X}", "decltype(g)($X)"])
def test_a_construction_is_cpp(project, text):
    project.write({"a.c": "int r = F(1);\n"})
    assert "a C compiler" in project.leaves_alone("--rewrite", f"F($X)=>{text}").err


def test_c_gets_no_cpp(project):
    header = "#ifdef __cplusplus\nint* a = %s;\n#endif\nint* b = NULL;\n"
    files = {"a.h": header % "NULL", "a.c": '#include "a.h"\nint* c = NULL;\n'}
    run = project.write(files).apply("--rewrite", "NULL=>nullptr")
    assert (project.read("a.h"), project.read("a.c")) == (header % "nullptr", files["a.c"])
    assert run.err.count("a C compiler reads this") == 2


def test_a_saved_rule_remembers_that_side_effects_are_allowed(project):
    project.write({"a.cc": "int r = Sq(1);\n"})
    project.apply("--rewrite", "Sq($X)=>$X * $X", "--allow-side-effects", "--save")
    project.write({"b.cc": "int r = Sq(g());\n"}).apply()
    assert project.read("b.cc") == "int r = g() * g();\n"


@pytest.mark.parametrize(
    ("options", "before", "after"),
    **table(
        definition_that_is_left=(
            ("--always-defined", "HAS", "--inline", "FINAL"),
            "#ifdef HAS\n#define FINAL final\n#else\n#define FINAL\n#endif\nstruct A FINAL {};\n",
            "struct A final {};\n",
        ),
        text_with_another=(
            ("--replace", "A(x)=2 * B(x)", "--replace", "B(x)=x + 1"),
            "int r = A(n);\n",
            "int r = 2 * (n + 1);\n",
        ),
        inlined_with_another=(
            ("--inline", "A", "--replace", "B(x)=x + 1"),
            "#define A(x) 2 * B(x)\nint r = A(n);\n",
            "int r = 2 * (n + 1);\n",
        ),
        pragma_operators=(
            ("--inline", "N"),
            '#define N 4\n_Pragma("push_macro(\\"N\\")")\n#undef N\n#define N 5\nint a = N;\n'
            '_Pragma("pop_macro(\\"N\\")")\nint b = N;\n',
            "int a = 5;\nint b = 4;\n",
        ),
        nested_in_a_do=(
            ("--replace", "M(x)={ g(x); }"),
            "#define M(x) do { g(x); } while (0)\n" + body("do if (a) M(1); while (a);"),
            body("do if (a) { { g(1); }; } while (a);"),
        ),
        defined_again_in_each_branch=(
            ("--always-defined", "M"),
            "#undef M\n#ifdef A\n#define M\n#else\n#define M\n#endif\n#ifdef M\nint a;\n#endif\n",
            "int a;\n",
        ),
        embed=(("--inline", "N"), '#define N 4\n#embed "N" limit(N)\n', '#embed "N" limit(4)\n'),
        stays_a_body=(
            ("--replace", "LOG(x)="),
            body("if (a)\n#if V\ng();\n#else\nLOG(1);\n#endif\nh();"),
            body("if (a)\n#if V\ng();\n#else\n;\n#endif\nh();"),
        ),
    ),
)
def test_retirements(project, options, before, after):
    project.write({"a.cc": before}).apply(*options)
    assert project.read("a.cc") == after


@pytest.mark.parametrize("name", ["__GNUC__", "__LINE__", "EOF"])
def test_a_macro_from_outside_is_still_expanded_before_it_is_quoted(project, name):
    text = f"#define QUOTE(x) #x\n#define STR(x) QUOTE(x)\nauto s = STR({name});\n"
    assert "other tokens" in project.write({"a.cc": text}).refuses("--inline", "STR").err


@pytest.mark.parametrize(
    ("rewrite", "definition", "use"),
    **table(
        last_choice=("256=>kSize", "const int kSize = true ? 1 : 256;", "int a = 256;"),
        after_arguments=("256=>kSize", "const int kSize = Max<1, 2>::value + 256;", "int a = 256;"),
        constant=("256=>kSize", "const int kSize = 256;", "int a = 256;"),
        function_behind_a_macro=(
            "Free($P)=>RELEASE($P)",
            "void Release(int* p) { if (p) { Free(p); } }\n#define RELEASE(p) Release(p)",
            "void g(int* q) { Free(q); }",
        ),
    ),
)
def test_a_definition_does_not_come_to_use_itself(rewrite, definition, use):
    text, (warning,) = rewritten([rewrite], f"{definition}\n{use}\n")
    assert (definition in text, use in text, "in the definition of" in warning) == (
        True,
        False,
        True,
    )


@pytest.mark.parametrize(
    ("definition", "replace", "before", "after"),
    **table(
        condition=("RARE(x) (Expect(x, 0))", "RARE(x)=x", "if RARE(n > 1) g();", "if (n > 1) g();"),
        end=("SET(x) { x = 1; }", "SET(x)=Set(x)", "SET(n)\ng();", "Set(n);\ng();"),
    ),
)
def test_a_text_gets_the_punctuation_that_the_macro_supplied(definition, replace, before, after):
    files = {"a.cc": f"#define {definition}\n{body(before)}"}
    plan = plan_for(files, replace=[replace], no_format=True)
    assert plan.changed["a.cc"].current.decode() == body(after)


@pytest.mark.parametrize(
    ("text", "held", "written"),
    [
        ("$T a;", "const char*", "const char* a;"),
        ("$T a[] = {x, y};", "const char*", "const char* a[] = {x, y};"),
        ("$T a, b;", "std::map<int, char*>", "std::map<int, char*> a, b;"),
        ("const $T a{};", "decltype(p)", "const decltype(p) a{};"),
        ("g($T());", "typename U::x", "g(typename U::x());"),
        ("g($T(x));", "unsigned long", "g((unsigned long)(x));"),
        ("g(new $T());", "int*", "g(new (int*)());"),
        ("g(sizeof($T));", "int[3]", "g(sizeof(int[3]));"),
        ("using A = $T;", "void (*)(int)", "using A = void (*)(int);"),
        ("$T a;", "int[3]", None),
        ("$T a;", "void (*)(int)", None),
        ("h<$T*>();", "int[3]", None),
        ("$T a, b;", "int*", None),
        ("$T a, b;", "int* const", None),
        ("const $T a = 0;", "int*", None),
        ("g($T());", "unsigned long", None),
        ("g($T{1});", "unsigned long", None),
        ("g($T(x, y));", "const Pair", None),
        ("g($T::value);", "const Pair", None),
        ("g(new $T[n]);", "int[3]", None),
        ("std::function<$T(int)> a;", "char*", None),
    ],
)
def test_a_type_in_a_placeholder_stays_whole_or_is_left(text, held, written):
    source = body(f"make<{held}>();")
    result, warnings = rewritten(f"make<$T>();=>{text}", source)
    assert (result, len(warnings)) == ((body(written), 0) if written else (source, 1))


@pytest.mark.parametrize(
    ("rewrite", "source", "written"),
    [
        ("Row=>int[3]", "Row a;", None),
        ("Row=>int[3]", "using A = Row;", "using A = int[3];"),
        ("Same<$T>=>$T", "Same<void (*)(int)> a;", None),
        ("Vec<$T>=>VECTOR($T)", "Vec<int> a;", "VECTOR(int) a;"),
    ],
)
def test_an_array_or_function_type_cannot_stand_before_a_name(rewrite, source, written):
    result, warnings = rewritten(rewrite, source)
    assert (result, len(warnings)) == ((written, 0) if written else (source, 1))


@pytest.mark.parametrize("text", ["Fn<$T(int), 16>", "Fn<16, $T(int)>", "Fn<1, $T(int), 2>"])
def test_a_function_type_among_template_arguments_is_no_cast(text):
    written, (warning,) = rewritten(f"Cb<$T>=>{text}", "Cb<unsigned int> a;")
    assert written == "Cb<unsigned int> a;" and "would not stay whole" in warning


@pytest.mark.parametrize(
    ("replace", "source", "cause"),
    **table(
        global_type=("M=const ::A", "struct A {};\n#define M A\nA a = M(1);", "stay whole"),
        literal_of_a_macro=("M=g()", '#define M "a"\n#define P "p"\nauto s = P M;', "is joined"),
        literal_at_the_end=('M="a" + 1', '#define M "a"\nauto s = M "x";', "is joined"),
        first_of_a_comparison=("M(x)=", "#define M(x) g(x)\n#define K M(1) == 0\n", "use of M"),
        first_of_a_sum=("M(x)=", "#define M(x) g(x)\n#define K M(1) + 1\n", "use of M"),
    ),
)
def test_a_text_that_does_not_fit_its_neighbours_is_refused(project, replace, source, cause):
    assert cause in project.write({"a.cc": source}).refuses("--replace", replace).err


@pytest.mark.parametrize(
    "helper",
    [
        "struct Impl { static int run(int x) { return Old(x); } };",
        "namespace Impl { int run(int); }\nint Impl::run(int x) { return Old(x); }",
    ],
)
def test_a_qualified_helper_of_the_new_function_is_left(helper):
    source = f"{helper}\nint New(int x) {{ return Impl::run(x); }}\nint r = Old(0);"
    text, _ = rewritten("Old($X)=>New($X)", source)
    assert text == source.replace("Old(0)", "New(0)")


def test_a_local_that_hides_a_dropped_name_is_no_match():
    source = "const int kMax = 8;\nint g(int x) { const int kMax = 100; return mn(x, kMax); }"
    assert rewritten("mn($X, kMax)=>clamp($X)", source)[0] == source


def test_a_quote_in_a_character_hides_no_placeholder(project):
    rewrite = """f($X)=>g('"', $Y, "a")"""
    run = project.write({"a.cc": body("f(1);")}).leaves_alone("--rewrite", rewrite, status=2)
    assert "the pattern has no $Y" in run.err


def test_a_helper_that_is_called_through_an_object_is_left():
    helper = "struct Impl { int run(int x) { return Old(x); } };"
    source = f"{helper}\nint New(int x) {{ return Impl().run(x); }}\nint r = Old(0);"
    assert rewritten("Old($X)=>New($X)", source)[0] == source.replace("Old(0)", "New(0)")


def test_a_function_type_after_a_comparison_is_no_cast():
    source = "bool r = Is<unsigned int>();"
    assert rewritten("Is<$T>()=>n > Size<$T(int)>()", source)[0] == source


def definitions(name, bodies):
    """Define a macro of one parameter with each body in turn, under tests of `{name}_MODE`."""
    branches = (
        f"#elif {name}_MODE == {n}\n#define {name}(x) {body}\n" for n, body in enumerate(bodies)
    )
    return f"#if 0\n{''.join(branches)}#endif\n"


@pytest.mark.parametrize(
    "macros",
    **table(
        only_together=definitions("F", ["(x)", "x"]) + definitions("G", ["(x)", "x"]),
        not_the_last_ones=definitions("F", ["(x)", "x", "((x))"])
        + definitions("G", ["(x)", "x", "+(x)"]),
        the_twentieth=definitions("F", [*(f"(x + {n})" for n in range(19)), "x"])
        + "#define G(x) x\n",
    ),
)
def test_parentheses_are_added_if_any_choice_of_definitions_needs_them(project, macros):
    project.write({"a.cc": f"{macros}int a = F(G(Inc(2))) * 10;\n"})
    project.apply("--rewrite", "Inc($X)=>$X + 1")
    assert "F(G((2 + 1))) * 10" in project.read("a.cc")


def test_parentheses_are_added_where_the_combinations_are_too_many_to_read(project):
    macros = "".join(definitions(name, ["(x)", "x", "+(x)"]) for name in "ABCDE")
    project.write({"a.cc": f"{macros}int a = A(B(C(D(E(Inc(2)))))) * 10;\n"})
    project.apply("--rewrite", "Inc($X)=>$X + 1")
    assert "E((2 + 1))" in project.read("a.cc")


def test_pastes_whose_combinations_are_too_many_to_read_get_a_warning(project):
    macros = "".join(definitions(name, [f"x##{name}0", "x", f"x##{name}1"]) for name in "ABCDE")
    macros += "#define V 3\n#define F(...) f(__VA_ARGS__)\n"
    project.write({"a.cc": f"{macros}int a = F(A(a), B(b), C(c), D(d), E(e), V);\n"})
    assert "did not check every combination" in project.apply("--inline", "V").err


def test_a_name_that_an_unread_combination_may_paste_is_not_renamed(project):
    macros = "#define JOIN(a, b, c) a##b##c\n#define CAT(a, b, c) JOIN(a, b, c)\n"
    for name in ("HEAD", "MID", "TAIL"):
        macros += definitions(name, [f"{name.title()}{n}" for n in range(4)])
    macros += "#define Head2Mid1Tail2 1\n"
    project.write({"a.cc": f"{macros}int a = CAT(HEAD(1), MID(1), TAIL(1));\n"})
    assert "may build Head2Mid1Tail2" in project.refuses("--rename", "Head2Mid1Tail2=NEW").err


@pytest.mark.parametrize(
    ("code", "is_changed"),
    [
        *((code, True) for code in ("P p = @;", "p = @;", "p += @;", "h(@, @);")),
        ("struct A { P make() { return @; } };", True),
        ("struct A { auto make() { return @; } };", False),
        ("return @;", False),
        *((code, True) for code in ("P list[] = {@, @};", "map[@] = 1;", "V<P>(@);")),
        *((code, False) for code in ("a = @.x;", "p = @ + p;", "p = p + @;", "p = -@;", "@;")),
        *((code, False) for code in ("p = a ? @ : p;", "p = a ? p : @;", "p = (@);", "if (@) {}")),
        *((code, False) for code in ("auto p = @;", "const auto& p = @;", "OUTSIDE(@);")),
    ],
)
def test_a_list_in_braces_stands_only_where_it_initializes(code, is_changed):
    text, warnings = rewritten("P($X, $Y)=>{$X, $Y}", body(code.replace("@", "P(1, 2)")))
    assert text == body(code.replace("@", "{1, 2}" if is_changed else "P(1, 2)"))
    assert all("list in braces" in warning for warning in warnings) and bool(warnings) != is_changed


@pytest.mark.parametrize("constructor", ["P();", "P(int, int);", "public: P(Q);", "int a; P(Q);"])
def test_the_declaration_of_a_constructor_is_no_call(constructor):
    declared = f"struct P {{ {constructor} }};\n"
    text, _ = rewritten("P($$$A)=>Make($$$A)", declared + "auto p = P(1);")
    assert text == declared + "auto p = Make(1);"


@pytest.mark.parametrize(
    ("text", "before", "after"),
    **table(
        else_after_the_branches=(
            "if (on) g(a)",
            "if (c)\n#if A\nM(n);\n#else\ng(8);\n#endif\nelse g(9);",
            "if (c)\n#if A\n{ if (on) g(n); }\n#else\ng(8);\n#endif\nelse g(9);",
        ),
        else_in_another_branch=(
            "if (on) g(a)",
            "if (c)\n#if A\nM(n);\n#else\ng(8); else\n#endif\ng(9);",
            "if (c)\n#if A\nif (on) g(n);\n#else\ng(8); else\n#endif\ng(9);",
        ),
        empty_block=("{}", "if (c) M(n); else g(9);", "if (c) { {}; } else g(9);"),
        empty_block_alone=("{}", "M(n);", "{};"),
        guarded_call=("on && g(a)", "M(n); M(n);", "on && g(n); on && g(n);"),
        cast_after_a_macro=("W(a)", "EACH M(n);", "EACH (W(n));"),
        cast_after_an_attribute=("W(a)", "if (c) [[likely]] M(n);", "if (c) [[likely]] (W(n));"),
    ),
)
def test_a_statement_stays_one_statement(project, text, before, after):
    start = "int on, g(int);\nstruct W {};\n#define EACH for (;;)\n"
    project.write({"a.cc": f"{start}#define M(a) do {{ g(a); }} while (0)\n{body(before)}"})
    assert project.run("apply", "--replace", f"M(a)={text}").status == 0
    assert project.read("a.cc") == start + body(after)


@pytest.mark.parametrize(
    ("new", "code", "is_changed"),
    [
        ("int*", "@ a{}, b{};", False),
        ("int*", "@ a[2] = {0, 0}, b;", False),
        ("int*", "@ a[2] = {0, 0};", True),
        ("int*", "struct L { @ f() override { g(); } int a, b; };", True),
        ("int*", "TWO(@);", False),
        ("int*", "const\n#if A\n@\n#endif\na;", False),
        ("int (*)(int)", "@ a;", False),
        ("int (*)(int)", "DECLARE(@, a);", False),
        ("int (*)(int)", "using F = @; auto a = (@)p; V<@> v;", True),
        ("void(int)", "@* a;", False),
        ("const int", "const static @ a = 1;", False),
        ("const int", "@ const a = 1;", False),
        ("const int", "@* const a = 0; const V<@> v;", True),
        ("const char*", "static @ const a[] = {0};", True),
        ("char* const", "@ const a = 0;", False),
        ("V<const int>", "const @ a;", True),
        ("unsigned long", "p->~@();", False),
        ("n::C", "a.~@();", False),
        ("V<n::C>", "a.~@();", True),
        ("n::C", "int a = ~@();", True),
    ],
)
def test_a_type_replaces_a_name_only_where_it_reads_the_same(new, code, is_changed):
    macros = "using Old = A;\n#define DECLARE(t, v) t v\n#define TWO(t) t a, b\n"
    text, warnings = rewritten(f"Old=>{new}", macros + body(code.replace("@", "Old")))
    assert text == macros + body(code.replace("@", new if is_changed else "Old"))
    assert bool(warnings) != is_changed


@pytest.mark.parametrize(
    ("text", "before", "after"),
    **table(
        dropped_from_a_head=("", "if (S(n); a) {}", "if (; a) {}"),
        call_in_a_head=("g($X);", "if (S(n); a) {}", "if (g(n); a) {}"),
        block_in_a_head=("{ g($X); }", "if (S(n); a) {}", None),
        two_in_a_head=("g($X); h();", "switch (S(n); a) {}", None),
        spare_semicolon=(
            "h(); { g($X); };",
            "if (a) S(n); else g();",
            "if (a) { h(); { g(n); }; } else g();",
        ),
        only_a_spare_one=(
            "if (b) { g($X); } else {};",
            "if (a) S(n); else g();",
            "if (a) { if (b) { g(n); } else {}; } else g();",
        ),
        after_a_label=("g($X); h();", "if (a) done: S(n);", "if (a) done: { g(n); h(); }"),
        empty_block_in_a_head=("{}", "if (S(n); a) {}", None),
        new_local_beside_old_ones=(
            "int q = $X;",
            "int p = 1; S(n); g(p);",
            "int p = 1; int q = n; g(p);",
        ),
        loop_in_a_head=("do g($X); while (0);", "if constexpr (S(n); a) {}", None),
        temporary=("W($X);", "S(n); if (a) S(n); else S(1);", "(W(n)); if (a) (W(n)); else W(1);"),
        empty_block=("{}", "if (a) S(n); else g();", "if (a) {} else g();"),
    ),
)
def test_a_whole_statement_is_replaced_by_one(text, before, after):
    written, warnings = rewritten(f"S($X);=>{text}", "struct W {};\n" + body(before))
    assert (written, bool(warnings)) == ("struct W {};\n" + body(after or before), not after)


def test_each_type_of_a_text_is_checked():
    rewrite = "Pair<$A, $B>($X)=>Make($A{}, $B{}, $X)"
    text, (warning,) = rewritten(rewrite, "auto p = Pair<int, unsigned long>(1);")
    assert "Pair" in text and "`unsigned long` would not stay whole" in warning


def test_an_argument_with_a_comma_is_followed_to_the_callers():
    source = "#define PAIR i, j\n#define A(s) Sq((s))\nint r = A(PAIR);"
    assert "((s) * (s))" in rewritten("Sq($X)=>$X * $X", source)[0]
    assert rewritten("Sq($X)=>$X * $X", source.replace("j", "j++"))[1]


@pytest.mark.parametrize(
    ("use", "is_torn"),
    [("g(1, SUM(a, b), 2)", False), ("g(x * SUM(a, b))", True), ("g(SUM(a, b) * x)", True)],
)
def test_a_macro_with_no_parentheses_is_whole_as_an_argument(use, is_torn):
    source = f"#define SUM(a, b) a + b\nint r = {use};"
    text, warnings = rewritten("SUM($A, $B)=>Add($A, $B)", source)
    assert ("Add" not in text) == bool(warnings) == is_torn


@pytest.mark.parametrize(("code", "is_changed"), [("p = @;", True), ("a ? @ : @;", False)])
def test_empty_braces_are_no_operand(code, is_changed):
    text, _ = rewritten("P()=>{}", body(code.replace("@", "P()")))
    assert text == body(code.replace("@", "{}" if is_changed else "P()"))


@pytest.mark.parametrize(
    ("code", "text", "is_left"),
    [
        ('const char* s = "x" M;', "OUTSIDE(1)", False),
        ('const char* s = M "x";', '"a" OUTSIDE(1)', False),
        ('const char* s = M "x";', '"a" + g(1)', True),
        ("static_assert(true, M);", "OUTSIDE", False),
    ],
)
def test_an_outside_macro_may_be_a_literal(code, text, is_left):
    plan = plan_for({"a.cc": f'#define M "m"\n{code}\n'}, replace=[f"M={text}"])
    assert bool(plan.having(Severity.ERROR)) == is_left


def test_a_qualified_name_is_not_the_function_around_the_match():
    source = "namespace a { int Half(int); }\nnamespace b { int Half(int x) { return Old(x); } }"
    assert "return a::Half(x)" in rewritten("Old($X)=>a::Half($X)", source)[0]


def test_a_name_that_the_match_has_too_may_be_the_one_that_is_defined():
    assert "Size(n)" in rewritten("sizeof(n)=>Size(n)", "int n = sizeof(n);")[0]


def test_a_variable_is_declared_also_after_an_operation():
    source = "int on;\n" + body("int q = 1; S(n);")
    text, (warning,) = rewritten("S($X);=>on && g($X); int q = 2;", source)
    assert text == source and "declares" in warning and "already" in warning
