"""The strings and comments of a Python file, by LibCST. The rest is Python's own code."""

import ast
import re
import warnings

import libcst
from libcst.metadata import ByteSpanPositionProvider, MetadataWrapper

from refactor.syntax.regions import Context, Region
from refactor.syntax.tokens import BOM

# One ASCII letter for each other byte keeps every offset, whatever the file's encoding.
_TO_ASCII = bytes(byte if byte < 0x80 else ord("x") for byte in range(256))


def python_regions(data: bytes) -> list[Region] | None:
    """Return the strings and comments in order, or None if the file does not parse."""
    skipped = len(BOM) if data.startswith(BOM) else 0
    # LibCST does not give back a form feed, or the \r of a line continuation.
    plain = re.sub(rb"(\\?)\r\n", rb" \1\n", data[skipped:]).replace(b"\f", b" ")
    text = plain.translate(_TO_ASCII).decode("ascii")
    try:
        if _nests_too_deep(text):
            return None
        module = libcst.parse_module(text)
        spans = MetadataWrapper(module, unsafe_skip_copy=True).resolve(ByteSpanPositionProvider)
    except (libcst.ParserSyntaxError, libcst.CSTValidationError, RecursionError):
        return None
    regions = []
    for node, span in spans.items():
        if isinstance(node, libcst.Comment | libcst.SimpleString | libcst.FormattedStringText):
            if not text.startswith(node.value, span.start):
                return None  # the tree does not give back this file, so its offsets are wrong
            context = Context.COMMENT if isinstance(node, libcst.Comment) else Context.STRING
            start = skipped + span.start
            regions.append(Region(start, start + span.length, context))
    return sorted(regions, key=lambda region: region.start)


def _nests_too_deep(text: str) -> bool:
    """Ask Python first: it refuses nesting that would overflow LibCST's native stack."""
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except (RecursionError, MemoryError, ValueError):
        return True
    except SyntaxError as error:  # may only be syntax newer than this interpreter
        return "too many" in error.msg
    return False
