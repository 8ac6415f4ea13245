"""Where the comments and strings of C++ and Python lie."""

import io
import tokenize
from itertools import accumulate
from pathlib import Path

import pytest

from refactor.syntax.preprocessor.directives import scan
from refactor.syntax.python.strings import strings_and_comments
from tests.support import table


def texts(data, regions):
    return None if regions is None else [data[start:end] for start, end in regions]


@pytest.mark.parametrize(
    ("code", "expected"),
    **table(
        digit_separators=(b"1'000 + A + 0xF'F'F; 'c'", [b"'c'"]),
        prefixed_character=(b"u8'a' + L'b'", [b"'a'", b"'b'"]),
        digit_as_a_character=(b"'1'or'2'", [b"'1'", b"'2'"]),
        raw_string=(b'u8R"x(" // )" )x" A', [b'"x(" // )" )x"']),
        name_that_ends_in_r=(b'STR"(a" B ")"', [b'"(a"', b'")"']),
        continued_comment=(b"// a \\\nb\nc", [b"// a \\\nb"]),
        quote_in_a_comment=(b'/* " */ A /* " */', [b'/* " */', b'/* " */']),
    ),
)
def test_cpp(code, expected):
    assert texts(code, scan(code)[0]) == expected


@pytest.mark.parametrize(
    ("code", "expected"),
    **table(
        own_quotes_in_a_field=(b'f"{d["k"]} A" + B', [b'"{d["k"]} A"']),
        doubled_brace=(b'f"{{" + A + "}"', [b'"{{"', b'"}"']),
        brace_in_a_plain_string=(b'if"{" in A + "}": pass', [b'"{"', b'"}"']),
        escaped_quote=(rb"r'\'' # x", [rb"'\''", b"# x"]),
        quotes_in_a_long_string=(b'"""a""b"\n#"""', [b'"""a""b"\n#"""']),
        python_2=(b"print ur'a', 0777L", [b"'a'"]),
        open_quote=(b"a = 'b\nc = 1\n", None),
        open_long_string=(b'"""a\n', None),
        open_bracket=(b"f('a'\n", None),
    ),
)
def test_python(code, expected):
    assert texts(code, strings_and_comments(code)) == expected


def test_python_agrees_with_tokenize_on_the_standard_library():
    files = sorted(Path(tokenize.__file__).parent.glob("[a-d]*.py"))
    assert files
    splits_f_strings = hasattr(tokenize, "FSTRING_END")  # and reports the strings in their fields
    for data in (file.read_text("utf-8").encode("ascii", "replace") for file in files):
        starts = [0, 0, *accumulate(map(len, io.BytesIO(data)))]
        ends = [
            starts[token.end[0]] + token.end[1]
            for token in tokenize.tokenize(io.BytesIO(data).readline)
            if tokenize.tok_name[token.type] in ("STRING", "COMMENT", "FSTRING_END")
        ]
        found = [end for _, end in strings_and_comments(data)]
        assert set(found) <= set(ends) if splits_f_strings else found == ends
