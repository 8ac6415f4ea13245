"""Finds names in the bytes of any text file, so that no parse error can hide one."""

import re
import string
from collections.abc import Callable, Iterator
from enum import Enum
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from refactor.model.definitions import Definition, definitions_in
from refactor.syntax.cpp.neighbours import (
    closes_type,
    definedness_test,
    is_enumerator,
    qualifier_before,
    text_after,
    text_before,
    tokens_before,
)
from refactor.syntax.languages import Language
from refactor.syntax.preprocessor.directives import DEFINING, Macro
from refactor.syntax.preprocessor.tokens import BOM, Kind
from refactor.syntax.regions import Context
from refactor.syntax.source import Source

_ASSEMBLY = (".S", ".sx")  # where a `$` marks a number
_CODE = (Context.CODE, Context.PYTHON)
_MAY_DEFINE = {*DEFINING, "undef"}
_WORD_BYTES = (string.ascii_letters + string.digits + "_").encode()
_WORD_REST = re.compile(rb"\w*")
# What may be glued to the front of a name outside C++ code: the D of -DNAME, the n of \nNAME.
LONGEST_NAME = 2048  # MSVC tells names apart by no more than 2,047 characters
_LONGEST_EMPHASIS = 200  # bytes
_EMPHASIS = re.compile(rb"(?<!\w)(_{1,3})[^_\s].*?(?<![_\s])\1(?!\w)")
_GLUED_PREFIX = re.compile(
    rb"(?<=[-/])(?<!\w[-/])[DU]|(?<=\\)(?:[abfnrtvsSwWdDB]|[0-7]{1,3}|x[0-9a-fA-F]{2})"
)
_ENDS_OF_TYPES = ("*", "&", "&&", ">")
_TYPE_KEYS = ("struct", "class", "union", "enum")
_BEFORE_OPERANDS = ("return", "else", "case", "throw", "sizeof")
_AFTER_DECLARED = frozenset("=;,([{}):>")
SPLICED_NAME = re.compile(rb"\\(?<=\w\\)\r?\n\w")

# A word's start and end, itself if it is wanted, and the same for it without a glued prefix
# or the underscores of emphasis.
Candidate = tuple[int, int, str, str]


class Role(Enum):
    """What a name does where it stands."""

    DEFINED = "defined"
    UNDEFINED = "undefined"
    TESTED = "tested"
    EXPANDED = "expanded"
    PASTED = "pasted"
    PARAMETER = "parameter"
    MENTIONED = "mentioned"  # in a comment, a string, a script or prose


class _Word(NamedTuple):
    """A name at a place of a file."""

    source: Source
    start: int
    end: int
    name: str


class Occurrence(_Word):
    """One place where a name stands.

    Each check of a rule asks the same of it again, so the commonest answers are kept.
    """

    @cached_property
    def context(self) -> Context:
        """The kind of text that it stands in: code, a comment, a string, a script or prose."""
        return self.source.context_at(self.start)

    @cached_property
    def is_code(self) -> bool:
        """Whether it is C++ code. Other files are not scanned for the answer."""
        return self.source.language is Language.CPP and self.context is Context.CODE

    @property
    def path(self) -> str:
        return self.source.path

    @cached_property
    def directive_keyword(self) -> str:
        """The keyword of the directive that this stands in, if it does."""
        directive = self.source.directive_at(self.start)
        return directive.keyword if directive else ""

    @property
    def enclosing_macro(self) -> Macro | None:
        """The `#define` that this stands in, if any."""
        directive = self.source.directive_at(self.start) if self.directive_keyword else None
        return self.source.macro_of(directive) if directive else None

    @property
    def defined_macro(self) -> Macro | None:
        """The `#define` whose name this is."""
        macro = self.enclosing_macro
        return macro if macro and macro.name.start == self.start else None

    @property
    def definition(self) -> Definition | None:
        """The definition of a macro that this is the name of, if it is one."""
        if self.directive_keyword not in _MAY_DEFINE and self.is_code:
            return None  # as most are, which spares reading the file's definitions
        return definitions_in(self.source).get(self.start)

    @property
    def is_definition(self) -> bool:
        return self.definition is not None

    @cached_property
    def is_pasted(self) -> bool:
        """Whether it stands beside a `##` in a macro's body."""
        # A quick look at the bytes around it spares tokenizing for most names.
        near = self.source.data[max(0, self.start - 200) : self.end + 200]
        if (
            self.directive_keyword != "define"
            or b"##" not in near
            or self.context is not Context.CODE
        ):
            return False
        return "##" in (text_before(self.source, self.start), text_after(self.source, self.end))

    @property
    def is_pushed(self) -> bool:
        """Whether it stands in a `push_macro` or `pop_macro` pragma, whose string is code."""
        return self.source.region_at(self.start).context is Context.STRING and self.is_code

    @property
    def is_in_pragma_operator(self) -> bool:
        """Whether it is a word of `_Pragma("...")`, and not of a message in that."""
        if self.source.language is not Language.CPP or self.context is not Context.STRING:
            return False
        start = self.source.region_at(self.start).start
        opening = [token.text for token in islice(tokens_before(self.source, start), 2)]
        # A second `"` before it would open an inner string, as in `_Pragma("message(\"X\")")`.
        return opening == ["(", "_Pragma"] and self.source.data.count(b'"', start, self.start) == 1

    @property
    def is_declaration(self) -> bool:
        """Whether code declares this as an enumerator, a variable, a function or a type."""
        source, start, end, _ = self
        if self.role is not Role.EXPANDED or text_after(source, end) not in _AFTER_DECLARED:
            return False
        previous = next(tokens_before(source, start), None)
        if not previous or previous.text in _BEFORE_OPERANDS:
            return False
        if text_after(source, end) == ")":
            from refactor.syntax.cpp.scopes import is_parenthesized_declarator  # loads tree-sitter

            if is_parenthesized_declarator(source, start, end):
                return True
        if previous.text in _TYPE_KEYS and text_after(source, end) == "{":
            return True  # whatever stands before it, such as a macro with no `;`
        # A macro on a line of its own is no type, but it may give enumerators.
        follows_macro = previous.text.isupper() and previous.end < source.line_start(start)
        if follows_macro or previous.text in ("{", ",", ")"):
            return is_enumerator(source, start)
        if previous.text == "}":
            # As the `x` of `struct { ... } x;`.
            return text_after(source, end) in ";,=[" and closes_type(source, previous.start)
        if previous.kind is not Kind.WORD and previous.text not in _ENDS_OF_TYPES:
            return False
        from refactor.syntax.cpp.context import Position, Statement  # tree-sitter is slow to load

        return Statement.around(source, start, end).position is Position.DECLARED

    @property
    def qualifier(self) -> str:
        """What stands before it to say whose it is, such as `std::`, or else ""."""
        return qualifier_before(self.source, self.start)

    @property
    def reads_value(self) -> bool:
        """Whether a use needs the macro's value, unlike `#ifdef X` and `defined(X)`."""
        # These keywords end in `def`: `ifdef`, `ifndef`, `elifdef`, `elifndef` and `undef`.
        is_test = self.directive_keyword.endswith("def") or definedness_test(
            self.source, self.start, self.end
        )
        return not is_test

    @cached_property
    def role(self) -> Role:
        """What the name does here, going by the text and the directive that it stands in."""
        is_code = self.is_code
        if is_code and not (keyword := self.directive_keyword):
            return Role.EXPANDED
        if is_code and keyword.startswith(("if", "elif")):
            return Role.TESTED
        if self.is_definition:
            return Role.DEFINED
        if not is_code or keyword in ("error", "warning"):
            return Role.MENTIONED
        if keyword == "undef":
            return Role.UNDEFINED
        if (macro := self.enclosing_macro) and self.name in (macro.parameters or ()):
            return Role.PARAMETER
        return Role.PASTED if self.is_pasted else Role.EXPANDED


def wanted_words(data: bytes, ends: list[int], wanted: Callable[[str], object]) -> list[Candidate]:
    """Pick the wanted ones among the words that a search's hits end in, from the bytes alone.

    Each comes as its start, its end, the word, and its bare name: without the `D` of `-DNAME`, the
    `n` of `\\nNAME` or the underscores of `_NAME_`. Either text is empty if it is not wanted.
    """
    found = []
    for start, end in _words_around(data, ends):
        word, glued = data[start:end].decode(), _GLUED_PREFIX.match(data, start, end)
        if glued and (bare := word[len(glued[0]) :]) and wanted(bare):
            found.append((start, end, word if wanted(word) else "", bare))
        elif "_" in (word[0], word[-1]) and word.strip("_") and wanted(word.strip("_")):
            found.append((start, end, word if wanted(word) else "", word.strip("_")))
        elif wanted(word):
            found.append((start, end, word, ""))
    return found


def occurrences_in(source: Source, candidates: list[Candidate]) -> Iterator[Occurrence]:
    """Turn a search's hits into occurrences.

    A candidate has a wanted `word`, a `bare` name that is wanted once something is cut off the
    word, or both. The bare name counts in Markdown's emphasis `_NAME_`, and outside code after a
    prefix such as the `D` of `-DNAME`.
    """
    # If only NAME is wanted, `DNAME` and `_NAME_` both have the `word` "" and the `bare` "NAME".
    for start, end, word, bare in candidates:
        if bare and source.data[start:end].strip(b"_") == bare.encode():
            if is_edge_of_emphasis(source, start, end):
                name_start = source.data.index(bare.encode(), start)
                yield Occurrence(source, name_start, name_start + len(bare), bare)
            elif word and not _is_part_of_a_name(source, start, end):
                yield Occurrence(source, start, end, word)
        elif bare and source.context_at(start) not in _CODE:
            yield Occurrence(source, end - len(bare), end, bare)
        elif word and not _is_part_of_a_name(source, start, end):
            yield Occurrence(source, start, end, word)


def is_edge_of_emphasis(source: Source, start: int, end: int) -> bool:
    """Whether Markdown reads the underscores at a word's ends as emphasis, as in `_see NAME_`."""
    if not source.path.lower().endswith((".md", ".markdown")):
        return False
    data, line = source.data, source.line_start(start)
    opens, closes = data.startswith(b"_", start), data.endswith(b"_", 0, end)
    is_fenced = any(data.count(fence, 0, start) % 2 for fence in (b"```", b"~~~"))
    # An indented line may be code or part of a list, so there only `_NAME_` counts.
    may_be_code = data.startswith((b"    ", b"\t"), line) and not (opens and closes)
    if not (opens or closes) or is_fenced or may_be_code or data.count(b"`", line, start) % 2:
        return False
    near = max(line, start - _LONGEST_EMPHASIS), min(source.next_line(end), end + _LONGEST_EMPHASIS)
    # Each end of the word that has an underscore must be an end of the emphasis.
    return any(
        (emphasis.start() == start, emphasis.end() == end) == (opens, closes)
        for emphasis in _EMPHASIS.finditer(data, *near)
    )


def spliced_occurrences(source: Source, wanted: Callable[[str], object]) -> Iterator[Occurrence]:
    """Yield the wanted names that a backslash and a newline cut in two."""
    if source.language is Language.CPP:
        for match in re.finditer(rb"\b\w++(?:\\\r?\n\w+)+", source.data):
            if wanted(name := match[0].translate(None, b"\\\r\n").decode()):
                yield Occurrence(source, *match.span(), name)


def _words_around(data: bytes, ends: list[int]) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each word that a search hit ends in, once."""
    word_end = 0
    for offset in ends:
        while offset and data[offset - 1] not in _WORD_BYTES:
            offset -= 1  # a needle may take in what follows a word
        if offset > word_end:
            rest = _WORD_REST.match(data, offset)
            # The start is sought no further back than the last word, or the length of any name. A
            # longer run of letters is skipped.
            window = max(word_end, offset - LONGEST_NAME)
            word_end = rest.end() if rest else offset
            start = window + len(data[window:offset].rstrip(_WORD_BYTES))
            if word_end - start < LONGEST_NAME:
                yield start, word_end


def _is_part_of_a_name(source: Source, start: int, end: int) -> bool:
    """Whether a word in code is only a part of a longer name.

    A name goes on through a letter outside ASCII, a `$`, or a continued line. The `$` of a number
    in assembly, or of a placeholder `${`, is no part of one.
    """
    data = source.data
    before, after = data[max(0, start - 4) : start], data[end : end + 1]
    has_letter = after >= b"\x80" or (before[-1:] >= b"\x80" and not before.endswith(BOM))
    if has_letter:
        return source.context_at(start) in _CODE
    # The last two cases are a `\` and a newline in mid-name: after the word, and before it.
    goes_on = (
        (before.endswith(b"$") and not source.path.endswith(_ASSEMBLY))
        or (after == b"$" and not data.startswith(b"${", end))
        or (after == b"\\" and SPLICED_NAME.match(data, end))
        or (before.endswith(b"\n") and SPLICED_NAME.search(data, max(0, start - 3), start + 1))
    )
    return bool(goes_on) and source.context_at(start) is Context.CODE
