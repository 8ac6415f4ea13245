"""Variables that hold a list of definitions with no `-D`, in Make, qmake, Xcode and MSBuild."""

import re
from collections.abc import Iterator

from refactor.syntax.build import shell
from refactor.syntax.build.definition import (
    BuildDefinition,
    cut_of_item,
    cut_of_word,
    definitions_of_item,
    whole_lines,
)
from refactor.syntax.source import Source

_LIST_OF_WORDS = re.compile(
    rb"(?<![\w-])(?:DEFINES|GCC_PREPROCESSOR_DEFINITIONS\S*?)[ \t]*([+*:]?)=(?!\w+\])"
)
_ELSE_SCOPE = re.compile(rb"(?:\s|#.*\n)*else[ \t]*[:{]")  # in qmake it answers the line above
_MSBUILD_LIST = re.compile(
    rb"PreprocessorDefinitions(?:=\"([^\"]*)|(?<!/Preprocessor.{11})[^<>]*>([^<]*))"
)


def lists_of_words(source: Source) -> Iterator[BuildDefinition]:
    """Yield each definition in a line like `DEFINES += A B=1`, with the range that deletes it."""
    for match in _LIST_OF_WORDS.finditer(source.data):
        start, end = shell.logical_line(source, match.start())
        words = list(shell.words(source.data, match.end(), end))
        words = words[: next((n for n, word in enumerate(words) if word.text[:1] == b"#"), None)]
        # Nothing is deleted from a line with an open quote or a shell's operator.
        is_plain = all(word.is_closed and word.text not in b";&|<>()" for word in words)
        # The whole line goes if it only adds one word, with `+=` or qmake's `*=`, and no qmake
        # `else` depends on it.
        only_appends = len(words) == 1 and match[1] in (b"+", b"*")
        stands_alone = re.fullmatch(rb"[\w: \t]*", source.data[start : match.start()])
        may_go = only_appends and stands_alone and not _ELSE_SCOPE.match(source.data, end)
        # Words such as `-DA` are flags, which `flag_definitions` reads.
        for word in (word for word in words if word.text[:1] != b"-"):
            line = whole_lines(source, start, word.end) if may_go else None
            cut = (line or cut_of_word(source, word.start, word.end)) if is_plain else None
            # If one pair of quotes encloses the whole word, only what is inside them is read.
            is_quoted = word.quoted == ((word.start + 1, word.end - 1),)
            yield from definitions_of_item(
                source.data, word.quoted[0] if is_quoted else (word.start, word.end), cut
            )


def msbuild_lists(source: Source) -> Iterator[BuildDefinition]:
    """Yield each item of an MSBuild `PreprocessorDefinitions`, with the range that deletes it."""
    for match in _MSBUILD_LIST.finditer(source.data):
        # The group that matched is the list: an attribute's value, or an element's text.
        # Items end at a `;`, but not at that of an XML entity such as `&quot;`.
        found = re.compile(rb"(?:&\w+;|[^;,\s])(?:&\w+;|[^;\r\n])*").finditer(
            source.data, *match.span(match.lastindex or 0)
        )
        items = [item.span() for item in found]
        for index, item in enumerate(items):
            cut = cut_of_item(items, index) if len(items) > 1 else item
            yield from definitions_of_item(source.data, item, cut)
