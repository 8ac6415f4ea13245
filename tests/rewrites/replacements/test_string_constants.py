"""A pointer or a string class replaces a literal only where the program means the same."""

import pytest

from tests.support import execute

START = """\
#include <cstdio>
#include <cstring>
#include <iostream>
#include <map>
#include <string>
#include <string_view>
#include <vector>
using namespace std::literals;
using Text = const char*;
void Pointer(const char* text) { puts(text); }
void String(int, const std::string& text = "") { std::cout << text; }
void View(std::string_view text) { std::cout << text; }
template <int N> int Length(const char (&)[N]) { return N; }
struct Holder { const char* pointer; std::string owned; };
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
    'printf("%s", S);': "pointer",
    "std::cout << strlen(S);": "pointer",
    "Pointer(S);": "pointer",
    "Holder h; h.pointer = S;": "pointer",
    "std::cout << S + 1;": "pointer",
    "int i = 1; std::cout << i + S;": "pointer",
    "struct A { static const char* f() { return S; } };": "pointer",
    "std::vector<const char*> v; v.push_back(S);": "pointer",
    "\n#define PUT() puts(S)\nPUT();": "pointer",
    "String(1, S);": "pointer string",
    "std::string s = S; std::cout << s;": "pointer string",
    "std::string s; std::cout << s + S << S + s;": "pointer string",
    "struct A { static std::string f() { return S; } };": "pointer string",
    "std::map<std::string, int> m; m[S] = 1;": "pointer string",
    "std::vector<std::string> v; v.push_back(S);": "pointer string",
    "std::cout << S << S[1] << std::string(S);": "pointer string view",
    "std::string s; std::cout << (s == S);": "pointer string view",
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
