"""Finds names in the bytes of any text file, so that no parse error can hide one."""

import re
import string
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from refactor.project import Project
from refactor.syntax.directives import DEFINING, Macro
from refactor.syntax.languages import Language
from refactor.syntax.regions import Context
from refactor.syntax.source import Source, source_of
from refactor.syntax.tokens import BOM

_LONGEST_NAME = 1024
_CODE = (Context.CODE, Context.PYTHON)
_WORD_BYTES = (string.ascii_letters + string.digits + "_").encode()
_WORD_REST = re.compile(rb"\w*")
# What may be glued to the front of a name outside C++ code: the D of -DNAME, the n of \nNAME.
_GLUED_PREFIX = re.compile(
    rb"(?<=[-/])(?<!\w[-/])[DU]|(?<=\\)(?:[abfnrtvsSwWdDB]|[0-7]{1,3}|x[0-9a-fA-F]{2})"
)
_DEFINES_NEXT = re.compile(rb"(?:(?<!\w)[-/]D ?|#[ \t]*(?:cmake)?define(?:01)?[ \t]+)\Z")
_IN_DEFINITION_LIST = re.compile(
    rb"(?i)(?:compile_definitions[ \t]*\(?[^()]*|defines = \[[^]]*)(?<=[\s\";(])\Z"
)
_PASTE_BEFORE = re.compile(rb"##[\s\\]*\Z")
_PASTE_AFTER = re.compile(rb"[\s\\]*##")


class Mention(NamedTuple):
    source: Source
    start: int
    name: str

    @property
    def context(self) -> Context:
        """Worked out only on request, since a Python file has to be parsed for it."""
        return self.source.context_at(self.start)

    @property
    def path(self) -> str:
        return self.source.path

    @property
    def end(self) -> int:
        return self.start + len(self.name)

    @property
    def keyword(self) -> str:
        """The keyword of the directive that this stands in, if it does."""
        directive = self.source.directive_at(self.start)
        return directive.keyword if directive else ""

    @property
    def enclosing_macro(self) -> Macro | None:
        directive = self.source.directive_at(self.start)
        return self.source.macro_of(directive) if directive else None

    @property
    def defined_macro(self) -> Macro | None:
        """The `#define` whose name this is."""
        macro = self.enclosing_macro
        return macro if macro and macro.name.start == self.start else None

    @property
    def is_definition(self) -> bool:
        data, language = self.source.data, self.source.language
        if language is Language.CPP and self.context is Context.CODE:
            return self.keyword in DEFINING and self.defined_macro is not None
        if _DEFINES_NEXT.search(data, max(0, self.start - 40), self.start):
            return self.context in (Context.SCRIPT, Context.STRING)
        if language is Language.PYTHON or self.context is not Context.SCRIPT:
            return False
        return bool(_IN_DEFINITION_LIST.search(data, max(0, self.start - 1000), self.start))

    @property
    def is_pasted(self) -> bool:
        data = self.source.data
        window = max(0, self.start - 200)
        is_beside_paste = _PASTE_AFTER.match(data, self.end) or (
            data.rfind(b"##", window, self.start) >= 0
            and _PASTE_BEFORE.search(data, window, self.start)
        )
        return bool(is_beside_paste) and self.context is Context.CODE


def find_mentions(
    project: Project,
    needles: Iterable[str],
    wanted: Callable[[str], object],
    among: Iterable[str] | None = None,
) -> Iterator[Mention]:
    """Yield the wanted names, among the words that hold a needle."""
    for path, ends in project.locate(needles, among):
        data = project.read(path)
        source = None
        for start, end in _words_around(data, ends):
            word = data[start:end].decode()
            glued = _GLUED_PREFIX.match(data, start, end)
            bare = word[len(glued[0]) :] if glued else ""
            if not (wanted(word) or (bare and wanted(bare))):
                continue
            source = source or source_of(path, data)
            whole = Mention(source, start, word)
            if bare and wanted(bare) and whole.context not in _CODE:
                yield Mention(source, end - len(bare), bare)
            elif wanted(word) and not (
                _touches_letter(data, start, end) and whole.context in _CODE
            ):
                yield whole


def _words_around(data: bytes, ends: list[int]) -> Iterator[tuple[int, int]]:
    word_end = 0
    for offset in ends:
        if offset > word_end:
            rest = _WORD_REST.match(data, offset)
            window = max(word_end, offset - _LONGEST_NAME)
            word_end = rest.end() if rest else offset
            start = window + len(data[window:offset].rstrip(_WORD_BYTES))
            if word_end - start < _LONGEST_NAME:
                yield start, word_end


def _touches_letter(data: bytes, start: int, end: int) -> bool:
    """In code, a letter outside ASCII makes this part of a longer name."""
    follows_letter = (
        start > 0 and data[start - 1] >= 0x80 and data[max(0, start - 3) : start] != BOM
    )
    return follows_letter or data[end : end + 1] >= b"\x80"
