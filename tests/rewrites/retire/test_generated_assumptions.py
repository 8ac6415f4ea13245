"""Generated projects keep their tokens in every build that some assumptions allow."""

import os
import random
from itertools import product

import pytest

from refactor.plan import Severity
from tests.support import plan_for, seeds, succeed

UNITS_IN_A_BATCH = 20
# Each name with its bound, and the values that a build may give it. None leaves it undefined.
BOUNDS = {
    "V": ("V>=12", [None, "12", "13", "21", "13u", "0xffffffffffffffff"]),
    "W": ("W<=11", [None, "11", "-3", "0"]),
    "_MSC_VER": ("_MSC_VER>=12", [None, "12", "40"]),
}
SURE = "#if !defined(SURE)\n#define SURE 14\n#endif\n"
NUMBERS = ["0", "9", "11", "12", "13", "20", "-1", "12u", "(1ULL << 48)"]


class Generator:
    """It writes units and their headers."""

    def __init__(self, seed):
        self.chance = random.Random(seed)

    def term(self):
        pick = self.chance.choice
        name, number = pick([*BOUNDS, "V", "SURE"]), pick(NUMBERS)
        value = pick([name] * 5 + [f"{name} / 2", f"{name} % 10", f"({name} * 2 - 12)", f"-{name}"])
        sign = pick(["<", "<=", ">", ">=", "==", "!="])
        comparisons = [f"{value} {sign} {number}", f"{number} {sign} {value}"] * 2
        return pick([*comparisons, f"OVER({number})", "A", name, f"defined({name})"])

    def condition(self, depth=2):
        if not depth or self.chance.random() < 0.4:
            return self.term()
        left, right = self.condition(depth - 1), self.condition(depth - 1)
        return self.chance.choice([f"{left} && {right}", f"({left} || {right})", f"!({left})"])

    def conditional(self, depth=1):
        heads = [f"#if {self.condition()}"]
        heads += [f"#elif {self.condition()}" for _ in range(self.chance.randrange(2))]
        heads += ["#else"] * self.chance.randrange(2)
        text = ""
        for head in heads:
            text += f"{head}\nt{self.chance.randrange(10**6)};\n"
            if depth and self.chance.random() < 0.3:
                text += self.conditional(depth - 1)
        return text + "#endif\n"

    def unit(self, number):
        include = '#include "sure.h"\n'
        opening = self.chance.choice(["", include, f"#if A\n{include}#endif\n"])
        source = f'#include "over.h"\n{opening}{self.conditional()}#include "{number}.h"\n'
        return {
            f"{number}.cc": source + include + self.conditional(),
            f"{number}.h": self.conditional(),
        }


def builds():
    """Yield the directives that set each build up."""
    names = [*BOUNDS, "A"]
    for values in product(*(values for _, values in BOUNDS.values()), [None, "1"]):
        defined = (f"#define {n} {v}\n" for n, v in zip(names, values, strict=True) if v)
        yield "".join(f"#undef {name}\n" for name in names) + "".join(defined)


@pytest.mark.slow
@pytest.mark.parametrize("batch", seeds(int(os.environ.get("ASSUMPTION_BATCHES", 5)), quick=1))
def test_every_supported_build_keeps_its_tokens(project, need, batch):
    generator = Generator(batch)
    files = {"over.h": "#define OVER(n) (V > (n))\n", "sure.h": SURE}
    for number in range(UNITS_IN_A_BATCH):
        files |= generator.unit(number)
    assumed = [bound for bound, _ in BOUNDS.values()] + ["SURE>=12"]
    plan = plan_for(files, assume=assumed, no_format=True)
    assert plan.having(Severity.ERROR) == []
    assert len(plan.changed) > UNITS_IN_A_BATCH
    # One file reads all units in all builds, so that a side is one run of the preprocessor.
    units = "".join(f'#undef SURE\n#include "{n}.cc"\n' for n in range(UNITS_IN_A_BATCH))
    whole = "".join(f"NEXT_BUILD\n{build}{units}" for build in builds())
    after = files | {path: draft.current for path, draft in plan.changed.items()}
    compiler, outputs = need(("gcc", "clang")[batch % 2]), []
    for side, own in (("before", files), ("after", after)):
        project.write({f"{side}/{path}": text for path, text in (own | {"all.c": whole}).items()})
        output = succeed([compiler, "-E", "-P", "-w", f"{side}/all.c"], project.root).out
        outputs.append(output.split("NEXT_BUILD")[1:])
    for build, before, now in zip(builds(), *outputs, strict=True):
        assert before.split() == now.split() != [], build
