"""The code beside a macro's use decides whether it can go, or become an attribute."""

import pytest

from refactor.plan import Severity
from tests.support import plan_for


def errors(code, definition, replace):
    plan = plan_for({"a.cc": f"#define {definition}\n{code}\n"}, replace=[replace], no_format=True)
    return [error.message for error in plan.having(Severity.ERROR)]


@pytest.mark.parametrize(
    ("code", "can_go"),
    [
        ("M int f(M int a);", True),
        ("void f() { M; if (a) M; }", True),
        ("void f() { OUTSIDE(a, M); }", True),
        ("void f() { g(a, M); }", False),
        ("int a = M;", False),
        ("int a = 1 + M * 2;", False),
        ("void f() { if (M) {} }", False),
        ("#define A M int\nA a;", True),
        ("#define A M + 1", False),
        ("#define A M\nA int a;", True),
        ("#define A M\n#define B A\nint a = B;", False),
        ("#define A(x) M\nvoid f() { A(1); }", True),
        ("#define A(x) M\nint a = A(1) + 2;", False),
        ("#define A (M, A)\nint a = A;", False),
        ("#define A M B\n#define B A\nB int a;", True),
        # These do not parse.
        ("void f() { @ @ a = M; }", False),
        ("void f() { M == @ @ a; }", False),
        ("void f() { @ @ a = M b; }", True),
        ("void f() { @ @ a M; }", True),
        ("void f() { @ @ a M -> b; }", True),
    ],
)
def test_a_use_can_go_unless_it_is_an_operand(code, can_go):
    found = errors(code, "M X", "M=")
    assert all("it is an operand" in error for error in found) and bool(found) != can_go


@pytest.mark.parametrize(
    ("code", "can_stand"),
    [
        ("M static int f();", True),
        ("struct M A {};", True),
        ("int a M;", True),
        ("void f() { if (a) M { g(); } while (a) M; }", True),
        ("#define OTHER(x)\nvoid f() { OTHER(1) M; }", True),
        ("ALIGNED(8) M int a;", True),
        ("static M int f();", False),
        ("int M f();", False),
        ("int* M f();", False),
        ("int f() M;", False),
        ("int f() M { return 0; }", False),
    ],
)
def test_a_standard_attribute_stands_in_fewer_places_than_gccs(code, can_stand):
    found = errors(code, "M __attribute__((cold))", "M=[[gnu::cold]]")
    assert all("cannot stand after" in error for error in found) and bool(found) != can_stand
    assert not errors(code, "M [[gnu::hot]]", "M=[[gnu::cold]]")
    assert not errors(code, "M __attribute__((hot))", "M=__attribute__((cold))")
