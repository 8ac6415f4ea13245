import pytest

from tests.support import keeps_parsing

BEFORE = b"#if A\nint a;\n#else\nint b;\n#endif\n"


@pytest.mark.parametrize("lost", [b"a;", b"b;", b"#endif", b"#if A"])
def test_the_parse_check_can_fail_for_a_file_with_conditionals(lost):
    assert keeps_parsing(BEFORE, BEFORE.replace(b"A", b"B"))
    assert not keeps_parsing(BEFORE, BEFORE.replace(lost, b""))
