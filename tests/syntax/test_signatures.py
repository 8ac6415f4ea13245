import pytest

from refactor.syntax.cpp.signatures import read_signature
from refactor.syntax.preprocessor.tokens import code_tokens


@pytest.mark.parametrize(
    ("parameter", "is_pack"), [("typename...", True), ("int... kN", True), ("typename", False)]
)
def test_a_pack_need_not_have_a_name(parameter, is_pack):
    tokens = list(code_tokens(f"template <{parameter}> void f();".encode()))
    ((read,),) = read_signature(tokens).headers
    assert read.is_pack == is_pack
