"""The reader of CMake, with CMake's own trace as the judge."""

import json
import random

from refactor.syntax.build.cmake import commands
from refactor.syntax.source import Source
from tests.support import succeed

ARGUMENTS = [
    *("a", "-DX=1", "a;b", '"q ) #"', '"a\\"b"', '""', '-DX="a b"', "a\\ b", "$(MAKE)", "(n)"),
    *("[[ ) ]]", "[=[]]]=]", '"two\nlines"', "$<$<BOOL:1>:X>", "a[b]", "'"),
]
GAPS = [" ", "\n  ", " # 1) c\n", " #[[ ) \n ]] ", "\t"]


def test_commands_and_arguments_are_those_of_the_trace(project, need):
    chance = random.Random(0)
    calls = (
        chance.choice(["f(", "F (", "  f( "])
        + "".join(
            chance.choice(ARGUMENTS) + chance.choice(GAPS) for _ in range(chance.randrange(6))
        )
        + chance.choice([")\n", ") # f(x)\n", ")\n#[[\nf(y)\n]]\n"])
        for _ in range(300)
    )
    text = "function(f)\nendfunction()\n" + "".join(calls)
    trace = succeed(
        [need("cmake"), "--trace-format=json-v1", "-P", "a.cmake"],
        project.write({"a.cmake": text}).root,
    )
    traced = [json.loads(line) for line in trace.err.splitlines() if line.startswith('{"args"')]
    read = [
        [word.decode() for word in command.words]
        for command in commands(Source("a.cmake", text.encode()))
    ]
    assert len(traced) == 302
    assert read[2:] == [entry["args"] for entry in traced[2:]]
