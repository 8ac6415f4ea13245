"""A pointer or a string class replaces a literal only where the program means the same."""

import pytest

from tests.support import execute

START = """\
#include <cstdio>
#include <cstring>
#include <iostream>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>
using namespace std::literals;
using Text = const char*;
void Pointer(const char* text) { puts(text); }
void String(int, const std::string& text = "") { std::cout << text; }
void View(std::string_view text) { std::cout << text; }
template <int N> int Length(const char (&)[N]) { return N; }
void Either(const char*) { puts("pointer"); }
void Either(const std::string&) { puts("string"); }
using Alias = std::string;
void First(const Alias& text, int) { std::cout << text; }
void First(int, int) {}
struct Holder { const char* text; void puts(const std::string&); };
struct Log { void operator<<(const char* text) { puts(text); } };
struct Owner { std::string text; int count; };
struct Built { explicit Built(const std::string& text) { std::cout << text; } };
"""
CONSTANTS = {
    "array": ['constexpr char kS[] = "ab";'],
    "pointer": [f'constexpr {type_} kS = "ab";' for type_ in ("const char*", "auto", "Text")],
    "string": ['const std::string kS = "ab";', 'const auto kS = "ab"s;'],
    "view": ['constexpr std::string_view kS = "ab";', 'constexpr auto kS = "ab"sv;'],
}
# For each use, the constants besides an array that serve there.
USES = {
    "int n = 0; for (char c : S) ++n; std::cout << n;": "",
    "std::cout << Length(S);": "",
    "std::cout << std::size(S);": "",
    "std::cout << sizeof S;": "",
    "auto& same = S; std::cout << sizeof same;": "",
    'printf("%s", S);': "pointer",
    "std::cout << strlen(S);": "pointer",
    "Pointer(S);": "pointer",
    "Either(S);": "pointer",
    "puts(S);": "pointer",
    "Log() << S;": "pointer",
    "std::string text; Holder h; h.text = S;": "pointer",
    "Holder h{S};": "pointer",
    "std::cout << std::string(S, 1);": "pointer",
    "std::string s; s.append(S, 1); std::cout << s;": "pointer",
    "std::ostream& out = std::cout; out.write(S, 1);": "pointer",
    "const char* volatile p = nullptr; std::cout << (p != S);": "pointer",
    "std::string s; puts(S + s.size());": "pointer",
    "std::cout << S + 1;": "pointer",
    "int i = 1; std::cout << i + S;": "pointer",
    "struct A { static const char* f() { return S; } };": "pointer",
    "std::vector<const char*> v; v.push_back(S);": "pointer",
    "\n#define PUT() puts(S)\nPUT();": "pointer",
    "String(1, S);": "pointer string",
    "First(S, 1);": "pointer string",
    "Owner o{S, 1}; o.text = S;": "pointer string",
    "Built b(S);": "pointer string",
    "std::vector<Owner> v = {{S, 1}}; std::string a[] = {S, S};": "pointer string",
    "std::cout << std::runtime_error(S).what();": "pointer string",
    "std::string s = S; std::cout << s;": "pointer string",
    "std::string s; std::cout << s + S << S + s;": "pointer string",
    "struct A { static std::string f() { return S; } };": "pointer string",
    "std::map<std::string, int> m; m[S] = 1;": "pointer string",
    "std::vector<std::string> v; v.push_back(S);": "pointer string",
    "std::cout << S << (S) << std::string(S);": "pointer string view",
    "std::string s; std::cout << (s == S);": "pointer string view",
    'std::string s = "cab"; std::cout << s.find(S);': "pointer string view",
    "View(S);": "pointer string view",
    "\n#define SAY() std::cout << S\nSAY();": "pointer string view",
}


def serves(kind, use):
    return kind == "array" or kind in USES[use]


@pytest.mark.parametrize("use", USES)
def test_a_constant_replaces_a_literal_only_where_its_type_serves(project, use):
    for kind, declarations in CONSTANTS.items():
        for declaration in declarations:
            project.write({"a.cc": f'{START}{declaration}\n#define S "ab"\nvoid f() {{ {use} }}\n'})
            run = project.run("apply", "--dry-run", "--replace", "S=kS")
            is_refused = "literal" in run.err
            assert is_refused != serves(kind, use), declaration


@pytest.mark.parametrize(
    ("declaration", "text"),
    [
        ('[[maybe_unused]] const std::string kS = "ab";', "kS"),
        ('const auto kS = std::string("ab");', "kS"),
        ('struct A { static constexpr std::string_view kS = "ab"; };', "A::kS"),
        ("struct A { std::string text; } a;", "a.text"),
        ("std::string Name();", "Name()"),
    ],
)
def test_a_class_is_seen_however_it_is_declared_and_included(project, declaration, text):
    project.write({"k.h": declaration, "a.cc": '#define S ("ab")\nvoid f() { printf("%s", S); }\n'})
    assert "literal" in project.refuses("--replace", f"S={text}", "--add-include", "k.h").err


def test_a_local_namesake_does_not_stand_for_a_qualified_constant(project):
    constant = 'namespace a { constexpr char text[] = "ab"; }\n'
    project.write({"a.cc": f'{constant}#define S "ab"\nvoid f(std::string text) {{ puts(S); }}\n'})
    assert project.run("apply", "--replace", "S=a::text").status == 0


def test_a_pattern_leaves_a_literal_too(project):
    project.write({"a.cc": 'const std::string kS = "ab";\nvoid f() { puts("ab"); }\n'})
    assert "literal" in project.leaves_alone("--rewrite", '"ab"=>kS').err


@pytest.mark.parametrize(("type_", "is_constant"), [("char*", False), ("char* const", True)])
def test_in_c_only_a_constant_pointer_fills_a_table(project, type_, is_constant):
    table = "const char* table[] = {S, 0};\n"
    project.write({"a.c": f'const {type_} kS = "ab";\n#define S "ab"\n{table}'})
    assert (project.run("apply", "--replace", "S=kS").status == 0) == is_constant


def output_of(project, source):
    """Give what a program prints, or None if it does not compile."""
    project.write({"a.cc": source})
    if execute(["g++", "-std=c++17", "a.cc"], project.root).status:
        return None
    return execute([project / "a.out"], project.root).stdout


@pytest.mark.slow
@pytest.mark.parametrize("use", USES)
def test_the_compiler_agrees_with_the_table(project, need, use):
    need("g++")
    main = f"int main() {{ {use} }}\n"
    before = output_of(project, f'{START}#define S "ab"\n{main}')
    assert before is not None
    for kind, (declaration, *_) in CONSTANTS.items():
        after = output_of(project, f"{START}{declaration}\n#define S kS\n{main}")
        assert (after == before) == serves(kind, use), kind
