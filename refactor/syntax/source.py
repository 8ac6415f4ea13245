"""One file's text, with what is known about it worked out on first use."""

import re
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any, TypeVar

from refactor.plan import Edit, Lines
from refactor.syntax.languages import Language, is_file_template, language_of
from refactor.syntax.preprocessor.conditions import (
    Condition,
    Conditional,
    Conditions,
    Unbalanced,
    conditionals,
)
from refactor.syntax.preprocessor.directives import (
    DEFINING,
    INCLUDING,
    Directive,
    Macro,
    read_macro,
    scan,
)
from refactor.syntax.preprocessor.tokens import BOM, code_tokens, decode, encode
from refactor.syntax.regions import Context, Region, Regions

_SCRIPT_LANDMARK = re.compile(
    rb"\"(?:[^\"\\\r\n]|\\.)*\"|'[^'\r\n]*'"
    rb"|#(?<!\S#)(?![ \t]*(?:cmakedefine|define +[A-Z_]))([^\r\n]*)"
)
_CMAKE_LANDMARK = re.compile(rb"#\[(=*)\[(?s:.*?)\]\1\]|" + _SCRIPT_LANDMARK.pattern)
_MARKER = re.compile(rb"pdrefactor:[ \t]*(ignore|off|on)\b")
# A hook's configuration spells the old names on purpose.
_RENAME_OPTION = re.compile(rb"--rename[\s\"',=-]+[\w*]+(?:\([^()\n]*\))?=[\w*]+")
_HEADER_NAME = re.compile(rb"(?:__has_include\w*\s*\(\s*)(<[^>\n]*>|\"[^\"\n]*\")")
_INCLUDED_NAME = re.compile(rb'\s*(?:<[^>]*>?|"[^"]*"?)')
_PRAGMA_OPERATOR = re.compile(rb'_Pragma\s*\(\s*"(\s*(?:push|pop)_macro(?:[^"\\]|\\.)*)"\s*\)')
_MACRO_NAME = re.compile(rb"(?:[\s\\]|/\*.*?\*/)*((?:[\w$\x80-\xff]|\\\r?\n(?=\w))+)")
_TESTED_WORD = re.compile(
    rb"""(?x) //.* | /\*(?s:.*?)\*/  # a comment
    | \d(?:'?\w)*                   # a number, with its digit separators
    | (?:u8|[uUL])?'(?:\\.|.)*?'    # a character
    | __has_\w+\s*\([^)]*           # `__has_include` and its like, with the operand
    | ([A-Za-z_]\w*)"""
)
LINE_END = re.compile(rb"\r\n?|\n")
_LONG_LINE = 500
_NO_REGIONS = Regions()
_T = TypeVar("_T")
_BACKGROUND = {
    Language.CPP: Context.CODE,
    Language.PYTHON: Context.PYTHON,
    Language.SCRIPT: Context.SCRIPT,
    Language.PROSE: Context.PROSE,
    Language.OTHER: Context.SCRIPT,
}


class Source:
    """A file's path and bytes. Its directives and regions are found when first asked for."""

    def __init__(self, path: str, data: bytes, language: Language | None = None) -> None:
        self.path = path
        self.data = data
        self.language = language or language_of(path, data)
        # What `region_at` gives for a place outside all comments and literals.
        self._background = Region(0, len(data), _BACKGROUND[self.language])
        self._contexts: dict[int, Context] = {}
        self._macros: dict[Directive, Macro | None] = {}
        self.derived: dict[str, Any] = {}  # the cached results of `@per_source` functions

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Source) and (self.path, self.data) == (other.path, other.data)

    def __hash__(self) -> int:
        return hash(self.path)

    @cached_property
    def _regions_and_directives(self) -> tuple[Regions | None, list[Directive]]:
        """The comments and strings, which are None if they are in doubt, and the directives."""
        if self.language is Language.CPP:
            return scan(self.data)
        if self.language is Language.SCRIPT:
            is_cmake = self.path.lower().endswith(("cmakelists.txt", ".cmake"))
            landmarks = (_CMAKE_LANDMARK if is_cmake else _SCRIPT_LANDMARK).finditer(self.data)
            # Only comments fill a group. Strings are matched so that a `#` in one starts no
            # comment.
            return Regions(match.span() for match in landmarks if match.lastindex), []
        if self.language is Language.PYTHON:
            from refactor.syntax.python.strings import strings_and_comments

            return strings_and_comments(self.data), []
        return _NO_REGIONS, []

    @cached_property
    def directives(self) -> list[Directive]:
        return self._regions_and_directives[1] if self.language is Language.CPP else []

    @cached_property
    def macro_pragmas(self) -> list[Directive]:
        """Each `#pragma push_macro` and `#pragma pop_macro`, also when `_Pragma` spells it."""
        pragmas = (directive for directive in self.directives if directive.keyword == "pragma")
        found = [pragma for pragma in pragmas if b"_macro" in self.data[pragma.rest : pragma.end]]
        return sorted(found + self.macro_operators)

    @cached_property
    def macro_operators(self) -> list[Directive]:
        """Each `_Pragma("push_macro(...)")` and its like, as the directive that it stands for."""
        if self.language is not Language.CPP or b"_macro" not in self.data:
            return []
        return [
            # Group 1 is the text inside the quotes.
            Directive(match.start(), match.end(1), keyword="pragma", rest=match.start(1))
            for match in _PRAGMA_OPERATOR.finditer(self.data)
            if self.region_at(match.start()).context is Context.CODE
        ]

    @property
    def comments_and_literals(self) -> Regions:
        """Where the comments and literals are. It is empty for Python that does not parse."""
        return self._regions_and_directives[0] or _NO_REGIONS

    def region_at(self, offset: int) -> Region:
        """Give the comment or literal at an offset, or else the file's code as a whole."""
        # Python that does not parse has no known strings and comments.
        if (regions := self._regions_and_directives[0]) is None:
            # A template such as `setup.py.in` need not parse until the build fills it in.
            whole = Context.SCRIPT if is_file_template(self.path) else Context.UNPARSED
            return Region(0, len(self.data), whole)
        if found := regions.around(offset):
            is_comment = self.data[found[0]] in b"/#"
            return Region(*found, Context.COMMENT if is_comment else Context.STRING)
        return self._background

    def context_at(self, offset: int) -> Context:
        """Give the kind of text at an offset: code, a comment, a string, a script or prose."""
        if offset not in self._contexts:
            self._contexts[offset] = self._find_context(offset)
        return self._contexts[offset]

    def _find_context(self, offset: int) -> Context:
        """Say whether an offset is in code, a string, a comment or a header's name.

        The name in `push_macro("NAME")` counts as code.
        """
        context = self.region_at(offset).context
        if self.language is Language.PYTHON and context is Context.STRING:
            from refactor.syntax.python.strings import is_in_expression

            is_code = is_in_expression(self.data, self.region_at(offset), offset)
            return Context.PYTHON if is_code else context
        # A macro operator is `_Pragma("push_macro(...)")`, and `rest` is just inside its quotes.
        if context is Context.STRING and any(o.rest < offset < o.end for o in self.macro_operators):
            return Context.CODE
        directive = self.directive_at(offset)
        if not directive or context is Context.COMMENT:
            return context
        if directive.keyword in INCLUDING:
            name = _INCLUDED_NAME.match(self.data, directive.rest, directive.end)
            # What follows the name in `#embed "file" limit(N)` is code.
            is_parameter = directive.keyword == "embed" and name and offset >= name.end()
            return Context.FILE_NAME if name and not is_parameter else context
        if directive.keyword in ("if", "elif"):
            names = _HEADER_NAME.finditer(self.data, directive.rest, directive.end)
            if any(name.start(1) <= offset < name.end(1) for name in names):
                return Context.FILE_NAME
        if directive.keyword == "pragma" and b"_macro" in self.data[directive.rest : offset]:
            return Context.CODE  # push_macro("NAME") must follow the macro
        return context

    def directive_at(self, offset: int) -> Directive | None:
        """Give the directive that an offset lies in, if any."""
        directives = self.directives
        # Directives are tuples that sort by their start. This counts those up to the offset.
        index = bisect_left(directives, (offset + 1,))
        return directives[index - 1] if index and offset < directives[index - 1].end else None

    def macro_of(self, directive: Directive) -> Macro | None:
        """Read a `#define` into its parts. Any other directive gives None."""
        if directive not in self._macros:
            self._macros[directive] = read_macro(self.data, directive)
        return self._macros[directive]

    @cached_property
    def macro_directives(self) -> dict[str, list[Directive]]:
        """The directives that define or undefine each name, in order."""
        by_name: dict[str, list[Directive]] = {}
        for directive in self.directives:
            is_definition = directive.keyword in DEFINING or directive.keyword == "undef"
            if is_definition and (operand := self.first_operand(directive)):
                name, _ = operand
                by_name.setdefault(name, []).append(directive)
        return by_name

    def names_tested_by(self, directive: Directive) -> set[str]:
        """Give the names in the test of an `#if` or its like. Any other directive has none."""
        if not directive.keyword.startswith(("if", "elif")):
            return set()
        # All that is no name matches as "".
        words = _TESTED_WORD.findall(self.data, directive.rest, directive.end)
        return set(map(decode, words)) - {"", "defined", "true", "false", "and", "or", "not"}

    def first_operand(self, directive: Directive) -> tuple[str, int] | None:
        """Return the name that follows a directive's keyword, and where it starts."""
        match = _MACRO_NAME.match(self.data, directive.rest, directive.end)
        # A backslash may continue the name on the next line.
        return (decode(match[1].translate(None, b"\\\r\n")), match.start(1)) if match else None

    @cached_property
    def _conditions(self) -> Conditions:
        return Conditions(self.data, self.directives)

    def condition_at(self, offset: int) -> Condition:
        return self._conditions.at(offset)

    @cached_property
    def _exempt_ranges(self) -> Regions:
        """The ranges that `pdrefactor: ignore`, `off` and `on`, or a `--rename`, protect."""
        if b"pdrefactor" not in self.data:
            return _NO_REGIONS
        # A `--rename OLD=NEW`, as in a hook's configuration, spells the old name on purpose.
        ranges = [match.span() for match in _RENAME_OPTION.finditer(self.data)]
        off_since = None
        for marker in _MARKER.finditer(self.data):
            context = self.region_at(marker.start()).context
            if context in (Context.CODE, Context.STRING, Context.PYTHON):
                continue  # a marker counts only in a comment, or in text that is no program
            start, end = self.line_start(marker.start()), self.next_line(marker.start())
            if marker[1] == b"ignore":
                ranges.append((start, end))
            elif marker[1] == b"off" and off_since is None:
                off_since = start
            elif marker[1] == b"on" and off_since is not None:
                ranges.append((off_since, end))
                off_since = None
        if off_since is not None:
            # An end past that of the file shows `unclosed_off` that no `on` came.
            ranges.append((off_since, len(self.data) + 1))
        merged: list[tuple[int, int]] = []
        for start, end in sorted(ranges):
            if merged and start < merged[-1][1]:
                start, end = merged[-1][0], max(end, merged.pop()[1])
            merged.append((start, end))
        return Regions(merged)

    @property
    def unclosed_off(self) -> int | None:
        """Where the exempt region starts that no `pdrefactor: on` ends."""
        # `_exempt_ranges` gives such a region an end past that of the file.
        return next((start for start, end in self._exempt_ranges if end > len(self.data)), None)

    def is_exempt(self, offset: int) -> bool:
        """Whether a `pdrefactor: ignore` or `off` comment covers this offset."""
        return offset in self._exempt_ranges

    def has_exemption(self, start: int, end: int) -> bool:
        """Whether a range holds `pdrefactor: ignore`, `off` or `on`."""
        return bool(_MARKER.search(self.data, start, end))

    @cached_property
    def _lines(self) -> Lines:
        """The table of line starts. Only long lines use it, where searching would be quadratic."""
        return Lines(self.data, at_lone_cr=True)

    def line_start(self, offset: int) -> int:
        """Find the start of the line at an offset. A lone carriage return ends a line too."""
        start = self.data.rfind(b"\n", max(0, offset - _LONG_LINE), offset) + 1
        # No line feed is near, so ask the table and search no further.
        if not start and offset > _LONG_LINE:
            return self._lines.starts[self._lines.at(offset)]
        # Between the two bytes of a CRLF, the `\r` has not yet ended the line.
        is_mid_ending = self.data.startswith(b"\r\n", offset - 1)
        return self.data.rfind(b"\r", start, offset - is_mid_ending) + 1 or start

    def line_start_after_bom(self, offset: int) -> int:
        """Find where the text of the line at an offset starts: a byte order mark is not text."""
        return max(self.line_start(offset), self.start_after_bom)

    def next_line(self, offset: int) -> int:
        """Find the start of the line after the one at an offset, or the end of the file."""
        if ending := LINE_END.search(self.data, offset, offset + _LONG_LINE):
            # The limit of the search may have cut a CRLF in two.
            return ending.end() + self.data.startswith(b"\r\n", ending.end() - 1)
        starts, following = self._lines.starts, self._lines.at(offset) + 1
        return starts[following] if following < len(starts) else len(self.data)

    def indent_at(self, offset: int) -> str:
        """Give the spaces and tabs that start the line at an offset, up to that offset."""
        line = self.data[self.line_start(offset) : offset]
        return line[: len(line) - len(line.lstrip(b" \t"))].decode()

    def insert_lines(self, offset: int, text: str) -> Edit:
        """Make the edit that inserts whole lines, with the line ending of their neighbour."""
        lines = encode(text) + b"\n"
        # In mid-line, start a new line first. A file that has no last line ending still has none.
        if offset > self.start_after_bom and self.data[offset - 1] not in b"\r\n":
            lines = b"\n" + (lines[:-1] if offset == len(self.data) else lines)
        return Edit(
            self.path, offset, offset, lines.replace(b"\n", newline_near(self.data, offset))
        )

    @cached_property
    def first_token(self) -> int:
        """Where the code starts, past the opening comments and directives."""
        starts = (token.start for token in code_tokens(self.data))
        return next((start for start in starts if not self.directive_at(start)), len(self.data))

    @property
    def start_after_bom(self) -> int:
        """The offset past the byte order mark, if the file has one."""
        return len(BOM) if self.data.startswith(BOM) else 0


def newline_near(data: bytes, offset: int) -> bytes:
    """Return the line ending before `offset`, or else the first one after it."""
    index = data.rfind(b"\n", 0, offset)
    if index < 0:
        index = data.find(b"\n", offset)
    if index < 0 and b"\r" in data:
        return b"\r"
    return b"\r\n" if index > 0 and data[index - 1 : index] == b"\r" else b"\n"


def as_cpp(data: bytes) -> Source:
    """Make a C++ source: whatever its name, a file that a compiler reads is code."""
    return Source("text.cc", data)


def per_source(work_out: Callable[[Source], _T]) -> Callable[[Source], _T]:
    """Decorate a function of a source so that its result is cached for as long as that lives."""
    key = f"{work_out.__module__}.{work_out.__name__}"

    @wraps(work_out)
    def kept(source: Source) -> _T:
        if key not in source.derived:
            source.derived[key] = work_out(source)
        result: _T = source.derived[key]
        return result

    return kept


@per_source
def balanced_conditionals(source: Source) -> list[Conditional]:
    """List a file's conditionals, or none if they do not pair up."""
    try:
        return conditionals(source.directives)
    except Unbalanced:
        return []
