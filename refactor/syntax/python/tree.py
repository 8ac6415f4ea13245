"""What takes a tree of a Python file, by LibCST. Importing this is slow, so it is done on need."""

import ast
import re
import warnings
from collections.abc import Iterator, Mapping
from functools import lru_cache

import libcst
from libcst.metadata import ByteSpanPositionProvider, CodeSpan, MetadataWrapper

from refactor.syntax.preprocessor.tokens import BOM

_Spans = Mapping[libcst.CSTNode, CodeSpan]
_Range = tuple[int, int]
_TAKE_AN_ATTRIBUTE_NAME = ("getattr", "setattr", "hasattr", "delattr")
# One ASCII letter for each other byte keeps every offset, whatever the file's encoding.
_TO_ASCII = bytes(byte if byte < 0x80 else ord("x") for byte in range(256))


def _as_ascii(data: bytes) -> str:
    """Give the same code in ASCII at the same offsets, with each line ended by a line feed.

    A byte order mark becomes a blank line, and each other byte outside ASCII a letter.
    """
    if data.startswith(BOM):
        data = b"  \n" + data[len(BOM) :]
    # The space that pads a CRLF goes before any backslash, which must still end its line.
    plain = re.sub(rb"(\\?)\r\n", rb" \1\n", data).replace(b"\r", b"\n").replace(b"\f", b" ")
    return plain.translate(_TO_ASCII).decode("ascii")


def _nodes_with_places(data: bytes) -> _Spans:
    """Return every node with its place, or none if the text does not parse."""
    text = _as_ascii(data)
    try:
        if _nests_too_deep(text):
            return {}
        wrapper = MetadataWrapper(libcst.parse_module(text), unsafe_skip_copy=True)
        return wrapper.resolve(ByteSpanPositionProvider)
    except (libcst.ParserSyntaxError, libcst.CSTValidationError, RecursionError):
        return {}


def _nests_too_deep(text: str) -> bool:
    """Whether code nests so deeply that it would overflow LibCST's native stack.

    Python's own parser is asked, since it refuses such code with an exception.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except (RecursionError, MemoryError, ValueError):
        return True
    except SyntaxError as error:  # may only be syntax newer than this interpreter
        return "too many" in error.msg
    return False


def _byte_range_of(span: CodeSpan) -> _Range:
    return span.start, span.start + span.length


def text_of_f_string(literal: bytes) -> list[_Range]:
    """List the ranges of an f-string that are text, those of the strings in its fields included."""
    kinds = (libcst.FormattedStringText, libcst.SimpleString)
    return [
        _byte_range_of(span)
        for node, span in _nodes_with_places(literal).items()
        if isinstance(node, kinds)
    ]


@lru_cache(maxsize=1)  # each name of a file asks
def strings_naming_python(data: bytes) -> list[_Range]:
    """Find the strings that spell Python's own names, as in `__all__` or for `getattr`."""
    spans = _nodes_with_places(data)
    found: list[libcst.CSTNode] = []
    for node in spans:
        match node:
            case (
                libcst.Assign(targets=[libcst.AssignTarget(target=libcst.Name(value="__all__"))])
                | libcst.AugAssign(target=libcst.Name(value="__all__"))
                | libcst.AnnAssign(target=libcst.Name(value="__all__"))
                | libcst.Call(func=libcst.Attribute(value=libcst.Name(value="__all__")))
            ):
                found.append(node)
            case libcst.Call(func=libcst.Name(value=name), args=[_, attribute, *_]):
                if name in _TAKE_AN_ATTRIBUTE_NAME:
                    found.append(attribute)
    return [_byte_range_of(spans[node]) for node in found]


def defined_macros(data: bytes) -> list[tuple[str, int, str | None]]:
    """Find the names in a `setup.py`'s `define_macros`, with their offsets and values."""
    spans = _nodes_with_places(data)
    values: dict[str, list[libcst.CSTNode]] = {}
    for node in spans:
        for name, value in _values_given_to_names(node):
            values.setdefault(name, []).append(value)
    # Search the values for `("NAME", value)`, and follow each variable to its own values, once.
    pending, found = values.pop("define_macros", []), []
    while pending:
        match node := pending.pop():
            case libcst.Tuple(
                elements=[libcst.Element(value=libcst.SimpleString() as first), second]
            ):
                lead = len(first.prefix + first.quote)
                found.append(
                    (first.raw_value, spans[first].start + lead, _macro_value(second.value))
                )
            case libcst.IfExp(body=body, orelse=orelse):
                pending += body, orelse  # a tuple in its test defines nothing
            case libcst.Name(value=name):
                pending += values.pop(name, ())
            case _:
                pending += node.children
    return sorted(found, key=lambda item: item[1])


def _macro_value(node: libcst.CSTNode) -> str | None:
    """Give the value of a pair in `define_macros`, or None if the script works it out."""
    match node:
        case libcst.SimpleString(evaluated_value=str(value)) | libcst.Integer(value=value):
            return value
        case libcst.Name(value="None"):
            return "1"  # as for `-DNAME`
    return None


def _values_given_to_names(node: libcst.CSTNode) -> Iterator[tuple[str, libcst.CSTNode]]:
    """Yield what a node assigns, passes or appends to a name."""
    match node:
        case libcst.Arg(keyword=libcst.Name(value=name), value=value):
            yield name, value
        case libcst.Assign(targets=[libcst.AssignTarget(target=target), *_], value=value):
            yield _last_name(target), value
        case libcst.AnnAssign(target=target, value=libcst.BaseExpression() as value):
            yield _last_name(target), value
        case libcst.AugAssign(target=target, value=value):
            yield _last_name(target), value
        case libcst.DictElement(key=libcst.SimpleString() as key, value=value):
            yield key.raw_value, value
        # The last argument of a method, as in `name.append(value)` or `name.insert(0, value)`.
        case libcst.Call(func=libcst.Attribute(value=target), args=[*_, argument]):
            yield _last_name(target), argument.value


def _last_name(node: libcst.CSTNode) -> str:
    """Give `b` for `a.b` or for `b`."""
    name = node.attr if isinstance(node, libcst.Attribute) else node
    return name.value if isinstance(name, libcst.Name) else ""
