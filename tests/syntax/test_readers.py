"""Declarations and symbols whose parentheses are easy to misread."""

import pytest

from refactor.syntax.cpp.members import with_members
from refactor.syntax.cpp.outline import outline
from refactor.syntax.logs.symbols import read_symbol
from refactor.syntax.source import Source


@pytest.mark.parametrize(
    ("code", "is_class"),
    [
        ("struct A f(int x, int y) { int z; }", False),
        ("struct A f(int x) const { int z; }", False),
        ("struct A : decltype(b + c) { int z; };", True),
        ("struct ALIGN(8) A { int z; };", True),
    ],
)
def test_a_function_that_returns_a_struct_has_no_members(code, is_class):
    ((_, class_head),) = with_members(outline(Source("a.h", code.encode())), outer=())
    assert bool(class_head) == is_class


def test_a_function_as_a_template_argument_is_its_name():
    assert read_symbol("void g<&(f(void (*)(int)))>()").arguments == (("f",),)
