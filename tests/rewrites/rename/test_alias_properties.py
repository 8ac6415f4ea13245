"""A program that uses a library prints the same after the library is renamed with aliases."""

import random

import pytest

from tests.support import succeed

# A part of a library, the flags that a user may give, and an expression that the user prints.
PARTS = {
    "number": ("#define @ 7", [], "@ * 3"),
    "sum": ("#define @ 1+2", [], "@ * 3"),
    "closed": ("#define @ (1 << 4)", [], "@ / 3"),
    "negative": ("#define @ -1", [], "5 @"),
    "null": ("#define @ 0", [], "[] { int* p = @; return !p; }()"),
    "end": ("#define @ }", [], "[] { return 4; @()"),
    "list": ("#define @ 1, 2", [], "add(@)"),
    "arguments": ("#define @ (1, 2)", [], "add @"),
    "type": ("#define @ unsigned char", [], "sizeof(@)"),
    "same": ("#define @(x) x", [], "sizeof(@(short))"),
    "open_call": ("#define @(x) x + 1", [], "@(2) * 3"),
    "closed_call": ("#define @(x) ((x) + 1)", [], "@(2) * 3"),
    "through_another": ("#define @_IN 1+2\n#define @ @_IN", [], "@ * 3"),
    "text": ('#define @ "abc"', [], 'sizeof(@ "d")'),
    "quoted": ("#define @ 12\n#define @_TEXT TEXT(@)", [], "sizeof(@_TEXT) + sizeof(TEXT(@))"),
    "pasted": ("#define @ 12\n#define @_LONG CAT(@, 0)", [], "@_LONG + CAT(@, 1)"),
    "switch": ("#ifdef @\n#define @_ON 1\n#else\n#define @_ON 2\n#endif", ["@"], "@_ON + IS(@)"),
    "default": ("#ifndef @\n#define @ 4\n#endif", ["@=9"], "@"),
    "nested_default": (
        "#if !defined(@)\n#ifdef _WIN32\n#define @ 2\n#else\n#define @ 3\n#endif\n#endif",
        ["@=9"],
        "@",
    ),
    "platform": (
        "#ifdef _WIN32\n#define @ 1\n#endif\n#if @\n#define @_ON 1\n#else\n#define @_ON 2\n#endif",
        ["@"],
        "@_ON + IS(@)",
    ),
    "platform_default": (
        "#if defined(_WIN32) && !defined(@)\n#define @ 1\n#endif\n#ifdef @\nint @_seen;\n#endif",
        ["@"],
        "IS(@)",
    ),
}
PRELUDE = """\
#pragma once
#define QUOTE(x) #x
#define TEXT(x) QUOTE(x)
#define PASTE(a, b) a##b
#define CAT(a, b) PASTE(a, b)
inline int add(int a, int b) { return a + b; }
"""
WAYS = [["--keep-alias"], ["--deprecate"], ["--deprecate", "--alias-header", "compat/old.h"]]


def user(expressions):
    lines = ["#include <cstdio>", '#include "lib.h"', "int main() {"]
    for name, expression in expressions.items():
        lines += [f"#ifdef {name}", f"int is_{len(lines)} = 10;", "#else"]
        variable = f"is_{len(lines) - 3}"
        lines += [f"int {variable} = 20;", "#endif"]
        value = expression.replace("IS(@)", variable).replace("@", name)
        lines.append(f'printf("{name[4:]} %d\\n", int({value}));')
    return "\n".join([*lines, "}", ""])


def printed(project, compiler, text, flags):
    source = project.write({"../user.cc": text}) / "../user.cc"
    succeed(
        [compiler, "-I.", *(f"-D{flag}" for flag in flags), source, "-o", "../user"], project.root
    )
    return succeed([project / "../user"], project.root).out


@pytest.mark.slow
@pytest.mark.parametrize("compiler", ["g++", "clang++"])
@pytest.mark.parametrize("seed", range(6))
def test_a_user_prints_the_same_under_either_name(project, need, compiler, seed):
    chance = random.Random(seed)
    parts = {f"OLD_{key.upper()}": PARTS[key] for key in chance.sample(list(PARTS), len(PARTS))}
    library = "".join(text.replace("@", name) + "\n" for name, (text, _, _) in parts.items())
    flags = [
        flag.replace("@", name)
        for name, (_, choices, _) in parts.items()
        for flag in choices
        if chance.random() < 0.7
    ]
    text = user({name: expression for name, (_, _, expression) in parts.items()})
    expected = printed(project.write({"lib.h": PRELUDE + library}), need(compiler), text, flags)
    project.apply("--rename", "OLD_*=NEW_*", *WAYS[seed % len(WAYS)])
    project.leaves_alone("--rename", "OLD_*=NEW_*")
    for sets, uses in (("OLD_", "OLD_"), ("NEW_", "OLD_"), ("OLD_", "NEW_")):
        given = [flag.replace("OLD_", sets) for flag in flags]
        assert printed(project, compiler, text.replace("OLD_", uses), given) == expected, (
            sets,
            uses,
        )
