"""Generates programs that lean on the preprocessor, and asks the real one what they give."""

import random
import re

from tests.support import execute

_TOKEN = re.compile(
    r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|\.?\d(?:[eEpP][-+]|'?[\w.])*|\w+|\+\+|--|&&|\|\||\S"""
)
_PLAIN = ["x", "y", "1", "2", "+", "-", '"s\\n"', "M", "N"]
_HELPERS = """\
#define STR(...) #__VA_ARGS__
#define XSTR(...) STR(__VA_ARGS__)
#define CAT(a, b) a##b
#define XCAT(a, b) CAT(a, b)
"""


def tokens_of(text):
    return _TOKEN.findall(text)


def preprocessed(folder, *arguments, stdin=""):
    """Give None if the compiler refuses it."""
    run = execute(["gcc", "-E", "-P", "-w", "-std=gnu2x", *arguments], folder, stdin=stdin.encode())
    return None if run.status else tokens_of(run.out)


class Generator:
    """Macros M1 to M5, which pastes can build, and code that uses them."""

    def __init__(self, seed):
        self.chance = chance = random.Random(seed)
        shapes = [None, None, None, [], ["a"], ["a"], ["a", "b"], ["..."], ["a", "..."]]
        self.parameters = {f"M{number}": chance.choice(shapes) for number in range(1, 6)}

    def definition(self, name):
        parameters = self.parameters[name]
        own = ["__VA_ARGS__" if parameter == "..." else parameter for parameter in parameters or ()]
        # Mostly earlier macros, as in real code; sometimes any, for recursion.
        usable = [other for other in self.parameters if other < name or self.chance.random() < 0.05]
        body = " ".join(
            self._piece(own, usable, 2) for _ in range(self.chance.choice([0, 1, 1, 2, 3]))
        )
        listed = "" if parameters is None else f"({','.join(parameters)})"
        return f"#define {name}{listed} {body}\n"

    def _piece(self, own, usable, depth):
        chance, roll = self.chance, self.chance.random()
        if own and roll < 0.35:
            return chance.choice(own)
        if own and roll < 0.45:
            return chance.choice(["#{}", "p##{}", "{}##1", "M##{}"]).format(chance.choice(own))
        if "__VA_ARGS__" in own and roll < 0.55:
            return chance.choice(["__VA_OPT__(,)", "__VA_OPT__(o __VA_ARGS__)", "z, ##__VA_ARGS__"])
        if depth and usable and roll < 0.7:
            return self._call(chance.choice(usable), own, usable, depth)
        if depth and roll < 0.8:
            return self._helper(own, usable, depth)
        return "x, y" if roll > 0.97 and depth == 2 else chance.choice(_PLAIN)

    def _helper(self, own, usable, depth):
        form = self.chance.choice(
            ["f({})", "({})", "STR({})", "XSTR({})", "XCAT(q, {})", "CAT(q, {})", "XCAT(M, {})"]
        )
        return form.format(self._piece(own, usable, depth - 1))

    def _call(self, name, own, usable, depth):
        chance, parameters = self.chance, self.parameters[name]
        if parameters is None or chance.random() < 0.05:
            return name
        count = len(parameters) + (chance.choice([-1, 0, 1]) if "..." in parameters else 0)
        pieces = (
            "" if chance.random() < 0.1 else self._piece(own, usable, depth - 1)
            for _ in range(count)
        )
        return f"{name}({chance.choice([',', ', ']).join(pieces)})"

    def code(self, lines):
        names = list(self.parameters)
        for _ in range(lines):
            roll, name = self.chance.random(), self.chance.choice(names)
            if roll < 0.06:
                yield f"#undef {name}\n" + self.definition(name) * (roll < 0.04)
            elif roll < 0.12:
                yield f"#{self.chance.choice(['ifdef', 'ifndef'])} {name}\ntested;\n#endif\n"
            elif roll < 0.3:
                yield f"{self._helper([], names, 3)};\n"
            else:
                yield f"{self._call(name, [], names, 3)};\n"

    def header(self):
        return _HELPERS + "".join(map(self.definition, self.parameters))

    def project(self):
        files = {"lib.h": self.header()}
        for path in ("a.c", "b.c"):
            files[path] = '#include "lib.h"\n' + "".join(self.code(3))
        return files
