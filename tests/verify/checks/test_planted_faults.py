"""Generated programs, in each of which one wrong functor, constant or callee is planted."""

import os
import random

import pytest

from tests.support import needs_posix, seeds
from tests.verify.checks.test_proofs import differences, verified, with_build

pytestmark = needs_posix
FAULTS_IN_A_PROGRAM = 10
# Each place where a value may go, with {f} for a function's name and {v} for the value.
PLACES = [
    "SPACE double {f}(double x) {{ return {v} + x; }}",
    "SPACE double {f}(double x) {{ double s = 0; for (int i = x; i; --i) s += {v}; return s; }}",
    "SPACE double {f}(double x) {{ return x > 3 ? {v} : x * x; }}",
    "SPACE double {f}(double x) {{ auto g = [](double x) {{ return {v}; }}; return g(x); }}",
    "static __attribute__((noinline)) SPACE double {f}_in(double x) {{ return {v}; }}\n"
    "SPACE double {f}(double x) {{ return {f}_in(x) + 1; }}",
    "template <int N> SPACE double {f}_of(double x) {{ return N * {v}; }}\n"
    "SPACE double {f}(double x) {{ return {f}_of<3>(x); }}",
    "SPACE double {f}(double x) {{\n"
    "  switch ((int)x) {{ case 0: return 4; case 1: return 9; case 2: return x; case 3: return 1;\n"
    "    case 5: return {v}; }}\n  return 0;\n}}",
]


def functor_fault(chance, n):
    body = chance.choice(["(int)x", "x + 0.5", "-x", "(float)x", "x < 0 ? 0 : x"])
    declare = "struct {} {{ SPACE double operator()(double x) const {{ return {}; }} }};".format
    helpers = f"{declare(f'Right{n}', 'x')}\n{declare(f'Wrong{n}', body)}"
    return helpers, "static_cast<double>(x)", f"Right{n}()(x)", f"Wrong{n}()(x)"


def constant_fault(chance, n):
    value = chance.randrange(3, 99) / 7
    wrong = chance.choice([value + 1e-12, -value, value * 2])
    if chance.random() < 0.5:
        helpers = f"constexpr double kRight{n} = {value}, kWrong{n} = {wrong};"
        return helpers, f"(x * {value})", f"(x * kRight{n})", f"(x * kWrong{n})"
    look_up = "SPACE inline double {}(double x) {{ const double t[] = {{1, 2, {}, 7, 3, 8, 4, 6}}; "
    look_up += "return t[(int)(x * 9) & 7]; }}\n"
    values = {f"Old{n}": value, f"Right{n}": value, f"Wrong{n}": wrong}
    helpers = "".join(look_up.format(name, entry) for name, entry in values.items())
    return helpers, *(f"{name}(x)" for name in values)


def callee_fault(chance, n):
    helpers = f"SPACE double Old{n}(double), Wrong{n}(double);\n"
    helpers += f"SPACE inline double Right{n}(double x) {{ return Old{n}(x); }}"
    return helpers, f"Old{n}(x)", f"Right{n}(x)", f"Wrong{n}(x)"


def generate(seed, is_cuda):
    """Give a program, and for each of its functions the right and the wrong replacement."""
    chance = random.Random(seed)
    lines = [f"#define SPACE {'__device__' if is_cuda else ''}"]
    replacements = {}
    for n in range(FAULTS_IN_A_PROGRAM):
        helpers, old, right, wrong = chance.choice([functor_fault, constant_fault, callee_fault])(
            chance, n
        )
        place = chance.choice(PLACES).format(f=f"F{n}", v=f"M{n}(x)")
        lines += helpers, f"#define M{n}(x) {old}", place
        if is_cuda:
            lines.append(f"__global__ void K{n}(double* p) {{ *p = F{n}(*p); }}")
        name = f"K{n}(double*)" if is_cuda else f"F{n}(double)"
        replacements[name] = f"--replace=M{n}(x)={right}", f"--replace=M{n}(x)={wrong}"
    return "\n".join([*lines, ""]), replacements


@pytest.mark.parametrize("seed", seeds(int(os.environ.get("FAULT_SEEDS", "6")), quick=1))
def test_no_planted_fault_is_proved(project, need, seed):
    compiler = ("g++", "clang++", "nvcc")[seed % 3]
    code, replacements = generate(seed, is_cuda=compiler == "nvcc")
    source, flags = ("a.cu", ["-rdc=true"]) if compiler == "nvcc" else ("a.cc", [])
    with_build(project, {source: code}, need(compiler), "-O2", *flags)
    rights, wrongs = zip(*replacements.values(), strict=True)
    status, verification = verified(project, *wrongs, "--prove")
    assert status == 1 and {name for name, _, _ in differences(verification)} >= {*replacements}
    # A check that names every function would pass the above.
    unproved = {name for name, _, _ in differences(verified(project, *rights, "--prove")[1])}
    print(f"right and unproved: {len(unproved & {*replacements})}")
    assert len(unproved & {*replacements}) < FAULTS_IN_A_PROGRAM / 2
