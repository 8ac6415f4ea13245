"""Which names a declaration declares, and where they can be seen."""

import pytest

from refactor.syntax.cpp.scopes import Scope, declarations_of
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
