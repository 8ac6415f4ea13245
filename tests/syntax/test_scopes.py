"""Which names a declaration declares, and where they can be seen."""

import pytest

from refactor.syntax.cpp.blocks import Scope
from refactor.syntax.cpp.scopes import declarations_of
from refactor.syntax.source import Source


@pytest.mark.parametrize(
    ("code", "is_the_type"),
    [
        ("typedef void (*x)(int count);", True),
        ("typedef int (*x)[4];", True),
        ("typedef void (*callback)(int x);", False),
        ("typedef void callback(char* x);", False),
        ("typedef void (*callback)(void (*x)(int));", False),
    ],
)
def test_a_typedef_declares_its_name_and_not_its_parameters(code, is_the_type):
    (found,) = declarations_of(Source("a.h", code.encode()), "x")
    assert (found.is_type, found.scope is Scope.NAMESPACE) == (is_the_type, is_the_type)


@pytest.mark.parametrize(
    ("code", "scope"),
    [
        ("typedef void (CALL *x)(int);", Scope.NAMESPACE),
        ("typedef Status (CALL x)(int);", Scope.NAMESPACE),
        ("extern const char* (CALL *const x)(int);", Scope.NAMESPACE),
        ("API int (x) (State* s);", Scope.NAMESPACE),
        ("API State *(x) (State* s);", Scope.NAMESPACE),
        ("struct Table { Status (CALL *x)(int); };", Scope.CLASS),
        ("void on(void (CALL *x)(int));", Scope.LOCAL),
        ("int PREFIX(x)(int);", None),
        ("int n = pick(a * x)(1);", None),
        ("void f() { pick(a * x)(1); }", None),
        ("static_assert(pick(a * x)(1));", None),
        ("decltype(a * x) (*f)(int);", None),
    ],
)
def test_a_name_may_be_declared_in_parentheses_of_its_own(code, scope):
    found = declarations_of(Source("a.h", code.encode()), "x")
    assert [declaration.scope for declaration in found] == ([scope] if scope else [])


@pytest.mark.parametrize(
    ("code", "is_type"),
    [
        ("int a{0}, x{0};", False),
        ("void f() { int a[2] = {1, 2}, *b{}, x; }", False),
        ("struct { int a; } x;", False),
        ("enum Kind { A } a, x;", False),
        ("typedef struct { int a; } x;", True),
        ("typedef struct S { int a; } S_t, x;", True),
        ("struct A { A() : a{1}, x{2} {} };", None),
        ("void f() { g(A{1}, x); }", None),
        ("A list[] = {A{1}, x};", None),
        ("void f() { A list{A{1}, x}; }", None),
        ("void f() { if (a) {} x = 1; }", None),
    ],
)
def test_braces_may_stand_between_a_type_and_a_name(code, is_type):
    found = declarations_of(Source("a.h", code.encode()), "x")
    assert [declaration.is_type for declaration in found] == ([] if is_type is None else [is_type])
