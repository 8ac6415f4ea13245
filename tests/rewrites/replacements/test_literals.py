"""A string's macro gives way to a constant just where the compiler takes no literal."""

import pytest

from tests.support import execute

LIBRARY_HEADERS = "#include <array>\n#include <utility>\n#include <vector>\n"
START = """\
constexpr char kS[] = "ab";
struct Named { int id; char name[8]; };
struct Pointing { int id; const char* name; };
struct Outer { Pointing first; Named named; const char *x, *y; char z[4]; };
struct Built { Built(const char*); char text[8]; };
struct Working { const char* name; void f() { char buffer[8]; } static char shared[8]; };
template <class T> struct Box { T item; };
typedef unsigned char byte;
int Length(const char*);
#define SAME(a) a
#define ASSERT(a, text) static_assert(a, text)
#define ARRAY(name, text) char name[] = text
"""


@pytest.mark.parametrize(
    ("code", "is_right"),
    [
        ("const char* a = @;", True),
        ("const char* a[] = {@, @};", True),
        ("const char* a[2]; a[0] = @;", True),
        ("char a = @[0], b[] = {@[0], 0};", True),
        ("Pointing a[] = {{1, @}};", True),
        ("static_assert(@[0] == 'a', \"\");", True),
        ('asm("" :: "r"(@));', True),
        ("[[maybe_unused]] auto a = @;", True),
        ("int g(const char*); Named a = {g(@)};", True),
        ("Outer a = {{1, @}, {}, @, @};", True),
        ("Outer a = {.x = @};", True),
        ("Built a{@}, b[] = {@};", True),
        ("Working a = {@};", True),
        ("const char* t[4]; t[(unsigned char)1] = @;", True),
        ("const char* t[4]; int a; a = 1, t[0] = @;", True),
        ("int a[2] = {}; auto b = a[a[Length(@)]];", True),
        ("const char* a = USE;", True),
        ("char a[] = USE;", False),
        ("Outer a = {{}, {1, @}};", False),
        ("Outer a = {{}, {}, 0, 0, @};", False),
        ("Outer a = {.named = {.name = @}};", False),
        ("Named a[] = {1, @};", False),
        ("const byte a[2 * 8] = @;", False),
        ("struct L { char t[4]; } a = {@};", False),
        ("char a[] = @;", False),
        ("static const char a[8] = {@};", False),
        ("char a[]{@};", False),
        ("char a[][4] = {@, @};", False),
        ("int g(); char a = g(), b[] = @;", False),
        ("ARRAY(a, @);", False),
        ("Named a = {1, @};", False),
        ("Named a[] = {{1, @}};", False),
        ("static_assert(true, @);", False),
        ("ASSERT(true, @);", False),
        ("asm volatile(@);", False),
        ("extern int g() __asm__(@);", False),
        ("[[deprecated(@)]] int a;", False),
        ("static int a __attribute__((used, section(@)));", False),
        ("\n#line 1 @\n", False),
        ("struct A { char s[4]; A() : s(@) {} };", False),
        ("struct A { char s[4]; A() : s{@} {} };", False),
        ("struct A { const char* s; A() : s{@} {} };", True),
        ("auto a = Named{1, @};", False),
        ("auto a = Pointing{1, @};", True),
        ("void g(char*, const char[]); char a[4]; g(a, @);", True),
        ("struct A { Named make() { return {1, @}; } };", False),
        ("std::array<char, 4> a = {@};", False),
        ("struct A { std::array<char, 4> s; } a{@};", False),
        ("std::array<const char*, 4> a = {@};", True),
        ("std::array<Named, 1> a{{{1, @}}};", False),
        ("std::array<Named, 1> a = {{1, @}};", False),
        ("std::array<Named, 1> a = {1, @};", False),
        ("auto a = std::array<Named, 1>{{{1, @}}};", False),
        ("auto a = std::vector<Named>{{1, @}};", False),
        ("std::vector<std::pair<int, Named>> a{{1, {1, @}}};", False),
        ("std::vector<std::array<char, 4>> a{{@}};", False),
        ("struct In { Named n; }; std::array<In, 1> a{{{{1, @}}}};", False),
        ("std::pair<const char*, Named*> a = {@, nullptr};", True),
        ("std::pair<int, Named> a = {1, {1, @}};", False),
        ("std::array<Pointing, 1> a{{{1, @}}};", True),
        ("std::vector<Named> a; a.push_back({1, @});", False),
        ("Named a = {1, SAME(@)};", False),
        ("Pointing a = {1, SAME(@)};", True),
        ("Named a = {1, USE};", False),
        ("Named a = {1, (@)};", False),
        ("auto g = [](int, Named) {}; g(1, {1, @});", False),
        ("struct In { Named n; } a = {1, @};", False),
        ('struct P { Pointing p; char z[4]; const char* q; }; P a = {1, "x", @};', False),
        ('struct P { Pointing p; char z[4]; const char* q; }; P a = {{1, "x"}, "y", @};', True),
        ('struct P { const char* n[2]; char z[4]; const char* q; }; P a = {"a", "b", @};', False),
        ('struct P { const char* n[2]; char z[4]; }; P a = {{"a", @}, "y"};', True),
        ('struct P { const char* s; char z[4]; }; std::vector<P> a = {{@, "y"}};', True),
        ("struct B : Named {}; B b{{1, @}};", False),
        ("Box<Named> a{{1, @}};", False),
        ("Box<Pointing> a{{1, @}};", True),
        ("Box<char[4]> a{@};", False),
        ("using T = std::vector<Named>; T a{{1, @}};", False),
        ("using std::vector; vector<Named> a; a.push_back({1, @});", False),
        ("std::vector<Named> a{{.id = 1, .name = @}};", False),
        ("Named a[2]; a[0] = {1, @};", False),
        ("char* a = new char[8]{@};", False),
        ("auto g = [](Named) {}; g({1, @});", False),
        ("auto g = []() -> Named { return {1, @}; };", False),
        ("Named n; const char *a = @, *b = @;", True),
    ],
)
def test_a_constant_replaces_a_string_only_where_it_compiles(project, need, code, is_right):
    function = f"#define USE S\nvoid f() {{ {code.replace('@', 'S')} }}\n"
    start = LIBRARY_HEADERS + START if "std::" in code else START
    project.write({"a.cc": f'{start}#define S "ab"\n{function}'})
    assert execute([need("g++"), "-fsyntax-only", "a.cc"], project.root).status == 0
    if is_right:
        assert project.run("apply", "--replace", "S=kS").status == 0
    else:
        assert "literal" in project.refuses("--replace", "S=kS").err
        project.write({"a.cc": f"{start}#define S kS\n{function}"})
    assert (execute(["g++", "-fsyntax-only", "a.cc"], project.root).status == 0) == is_right


@pytest.mark.parametrize("indent", range(4))
def test_sizeof_takes_an_array_for_a_literal(project, indent):
    declaration = " " * indent + 'const char kName[] = "ab";\n'
    project.write({"a.cc": f'{declaration}#define S "ab"\nint a = sizeof(S);\n'})
    assert project.run("apply", "--replace", "S=kName").status == 0


def test_a_line_directive_takes_no_constant_for_its_number(project):
    project.write({"a.cc": "#define N 3\nconstexpr int kN = 3;\n#line N\n"})
    assert "#line" in project.refuses("--replace", "N=kN").err
