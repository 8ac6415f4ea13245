"""Lists of strings, as Meson, Bazel, GN, Python, JSON and Xcode write them."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from refactor.syntax.build import shell
from refactor.syntax.build.definition import (
    NAME,
    BuildDefinition,
    Range,
    definitions_of_item,
    definitions_of_name,
    whole_lines,
)
from refactor.syntax.build.flags import Flag, cut_from_words, value_may_go_on
from refactor.syntax.source import Source, per_source

_TOKEN = re.compile(
    rb"#[^\r\n]*|((?s:'''.*?'''|\"\"\".*?\"\"\")|\w{0,2}(?:'(?:[^'\\\n]|\\.)*'|\"(?:[^\"\\\n]|\\.)*\")|\w+|[=!+]=|\S)"
)
# Its value is a list in parentheses, whose quoted items may hold a `;`, or the rest of the line.
_XCODE_SETTING = rb'GCC_PREPROCESSOR_DEFINITIONS\S*\s*=\s*(\((?:"(?:[^"\\]|\\.)*"|[^;"])*|[^;\n]*)'
_UNPACKING_LOOP = re.compile(rb"\bfor\s*\(?\s*\w+\s*,")
_ANNOTATED_NAME = re.compile(rb"\s*(\w+)\s*:[^=\n]+=")
_TAKES_FLAGS = (b"add_project_arguments", b"add_global_arguments")
_BEFORE_A_VALUE = (b"return", b"else", b"and", b"or")
_MESON_SETTERS = (b"set", b"set10", b"set_quoted")


class _Element(NamedTuple):
    """A string, a word or a bracket of a build file."""

    start: int
    end: int
    text: bytes
    parent: int | None  # the index of the bracket that it stands in

    @property
    def content(self) -> Range | None:
        """The start and end inside a string's quotes, or None if this is no string."""
        if len(self.text) < 2 or (quote := self.text[-1:]) not in b"\"'":
            return None
        # A string may have triple quotes, or a prefix before its quote, as `f"a"` has.
        margin = 3 if self.text.startswith(quote * 3) else 1
        return self.start + self.text.index(quote) + margin, self.end - margin


class _Elements:
    """The elements of one build file, in order."""

    def __init__(self, source: Source) -> None:
        """Split a file into strings, words and signs, without comments, and pair its brackets.

        `closing` maps the index of each opening bracket to that of its closing one.
        """
        self.source = source
        self.all: list[_Element] = []
        self.closing: dict[int, int] = {}
        opened: int | None = None
        for match in _TOKEN.finditer(source.data):
            if not (text := match[1]):  # a comment
                continue
            if text in b")]}" and opened is not None:
                self.closing[opened], opened = len(self.all), self.all[opened].parent
            self.all.append(_Element(*match.span(), text, opened))
            if text in b"([{":
                opened = len(self.all) - 1

    def index_at(self, offset: int) -> int:
        """Give the index of the last element that starts at or before an offset, or else -1."""
        return bisect_right(self.all, offset, key=lambda element: element.start) - 1

    def text(self, index: int) -> bytes:
        """Give the text of the element at an index, or nothing beyond either end."""
        return self.all[index].text if 0 <= index < len(self.all) else b""

    def cut_of_item(self, first: int, last: int) -> Range | None:
        """Give the range that deletes the elements `first` to `last` from a list, with a comma.

        Give None unless they are one whole item, and the list can do without it.
        """
        opening = self.all[first].parent
        if opening is None or not self._opens_a_list(opening) or self._is_read_by_position(opening):
            return None
        before, after = self.text(first - 1), self.text(last + 1)
        if before not in (b"[", b"(", b",") or after not in (b",", b"]", b")"):
            return None
        start, end = self.all[first].start, self.all[last].end
        is_tuple = self.text(opening) == b"(" and self.source.path.endswith(
            (".py", ".bzl", "BUILD")
        )
        if after == b",":
            # In `(item, other)` the `)` is three elements on. `(other)` would be no tuple.
            if is_tuple and first == opening + 1 and self.closing.get(opening) == last + 3:
                return None
            end = self.all[last + 1].end
            return whole_lines(self.source, start, end) or (
                start,
                end + self.source.data.startswith(b" ", end),
            )
        # Without a comma, the parentheses only group a value.
        if is_tuple and before != b",":
            return None
        # The last item takes the comma before it along, unless a tuple may need that comma or a
        # comment stands between them.
        keeps_comma = (
            is_tuple or before != b"," or b"#" in self.source.data[self.all[first - 1].end : start]
        )
        return whole_lines(self.source, start, end) or (
            start if keeps_comma else self.all[first - 1].start,
            end,
        )

    def _is_read_by_position(self, opening: int) -> bool:
        """Whether the list that opens at an index is unpacked, or read by number.

        Deleting an item of such a list would change what the others mean.
        """
        parent = self.all[opening].parent
        # An inner list may be a row of a table, if the file indexes or unpacks anything.
        is_in_list = parent is not None and (
            self.text(parent) == b"[" or self.text(parent - 1) in (b"=", b"in")
        )
        if is_in_list and self.text(opening - 1) in b"[(,":
            return bool(self._indexed_names or _UNPACKING_LOOP.search(self.source.data))
        if self.text(opening - 1) != b"=" or parent is not None:
            return False
        target = self.text(opening - 2)
        # `(a, b) = [...]` or `a, b = [...]`.
        is_unpacked = target == b")" or self.text(opening - 3) == b","
        line_start = self.source.line_start(self.all[opening].start)
        annotated = _ANNOTATED_NAME.match(self.source.data, line_start)  # `flags: list = [...]`
        return is_unpacked or (annotated[1] if annotated else target) in self._indexed_names

    @cached_property
    def _indexed_names(self) -> set[bytes]:
        """The names that the file indexes with a number, as in `flags[0]` or `flags.get(0)`."""
        return set(re.findall(rb"\b(\w+)(?:\[|\.get\()-?\d", self.source.data))

    def _opens_a_list(self, opening: int) -> bool:
        """Whether a bracket opens a list of values, and no call, index or dictionary."""
        before = self.text(opening - 1)
        # Meson's `add_project_arguments(...)` is a call, but takes any number of flags.
        if before in _TAKES_FLAGS:
            return True
        is_call_or_index = before[-1:].isalnum() or before[-1:] in (b"_", b")", b"]")
        is_compared = before in (b"==", b"!=")
        return self.text(opening) != b"{" and (
            before in _BEFORE_A_VALUE or not (is_call_or_index or is_compared)
        )


@per_source
def _elements_of_file(source: Source) -> _Elements:
    """Give a build file's strings, words and signs, with its brackets paired."""
    return _Elements(source)


def cut_flag(source: Source, flag: Flag) -> Range | None:
    """Give the range that deletes a `-D` flag from a listed string, or None if that is unsafe."""
    elements = _elements_of_file(source)
    index = elements.index_at(flag.start)
    if index < 0 or not (content := elements.all[index].content) or flag.start >= content[1]:
        return None
    # An option in the string before the comma, such as `"-Xcompiler"`, would lose its value.
    if re.fullmatch(rb".(?:-X\w+|--compiler-options).", elements.text(index - 2)):
        return None
    words = list(shell.words(source.data, *content))
    # `"-DX=unsigned long"` is one flag, although it has several words.
    is_one_flag = value_may_go_on(source.data, flag, words[1:]) and not any(
        w.text[:1] == b"-" for w in words[1:]
    )
    if words[0].start == flag.start and (len(words) == 1 or is_one_flag):
        return elements.cut_of_item(index, index)
    # The string holds more than the flag, so only the flag's own text goes.
    cut = cut_from_words(source, flag, content, if_alone=lambda: None)
    # It stays if it may hold a placeholder of a format, or if the string is compared.
    if (
        not cut
        or re.search(rb"[%{@]", source.data[slice(*cut)])
        or elements.text(index - 1) in (b"==", b"!=")
    ):
        return None
    # In `"-O2 -DX" + rest`, what is added may be more of the flag.
    return None if cut[1] == content[1] and elements.text(index + 1) == b"+" else cut


def _definitions_assigned_to(source: Source, key: bytes) -> Iterator[BuildDefinition]:
    """Yield the definitions in each `KEY = [...] + select({...})`. `key` is a pattern for KEY."""
    elements = _elements_of_file(source)
    for match in re.finditer(key, source.data):
        index = elements.index_at(match.start())
        # The key must start an element, or follow its opening quote, and be assigned to.
        if elements.all[index].start < match.start() - 1 or elements.text(index + 1) not in (
            b"=",
            b"+=",
        ):
            continue
        # Find the end of the value: operands joined by `+`, each one element, brackets or a call.
        end = index + 2
        while True:
            # Step over the name of a call, and then past the element or the brackets that it opens.
            end += elements.text(end)[:1].isalpha() and elements.text(end + 1) == b"("
            end = elements.closing.get(end, end) + 1
            if elements.text(end) != b"+":
                break
            end += 1
        for number in range(index + 2, min(end, len(elements.all))):
            # A string before a `:` is the key of a dictionary.
            if (content := elements.all[number].content) and elements.text(number + 1) != b":":
                yield from definitions_of_item(
                    source.data, content, elements.cut_of_item(number, number)
                )


def defines_lists(source: Source) -> Iterator[BuildDefinition]:
    """Give the definitions in the `defines` and `local_defines` lists of Bazel and GN."""
    return _definitions_assigned_to(source, rb"\b(?:local_)?defines\b")


def xcode_lists(source: Source) -> Iterator[BuildDefinition]:
    """Yield each definition in an Xcode project's `GCC_PREPROCESSOR_DEFINITIONS`.

    An item needs no quotes there, and one string may hold several definitions. Only an item with
    one definition, on a line of its own, gets a range that deletes it.
    """
    for setting in re.finditer(_XCODE_SETTING, source.data):
        for item in re.finditer(rb'"((?:[^"\\]|\\.)*)"|[^\s(),"]+', setting[1]):
            start, end = (setting.start(1) + at for at in item.span())
            is_listed = source.data.startswith(b",", end)
            # Group 1 is the inside of a quoted item, whose quotes are skipped.
            words = list(shell.words(source.data, start + bool(item[1]), end - bool(item[1])))
            cut = whole_lines(source, start, end + 1) if is_listed and len(words) == 1 else None
            for word in words:
                yield from definitions_of_item(source.data, (word.start, word.end), cut)


def meson_entries(source: Source) -> Iterator[BuildDefinition]:
    """Yield the macro that each call such as `conf.set('NAME', 1)` defines."""
    if b".set" not in source.data:
        return
    elements = _elements_of_file(source)
    for index, element in enumerate(elements.all):
        is_set = element.text in _MESON_SETTERS and elements.text(index - 1) == b"."
        if not is_set or index + 1 not in elements.closing or index < 2:
            continue
        # From `index - 2` on, the elements are `conf`, `.`, `set`, `(` and the name's string.
        content = elements.all[index + 2].content
        if content and (name := re.compile(NAME).fullmatch(source.data, *content)):
            cut = whole_lines(
                source, elements.all[index - 2].start, elements.all[elements.closing[index + 1]].end
            )
            # In `'HAVE_' + name` the rest is unknown, so an empty variable stands for it.
            is_joined = elements.text(index + 3) == b"+"
            yield from definitions_of_name(
                name[0] + (b"${}" if is_joined else b""), content[0], value=None, cut=cut
            )


def setup_macros(source: Source) -> Iterator[BuildDefinition]:
    """Yield the entries of `define_macros` in a `setup.py`, each with the range that deletes it."""
    if b"define_macros" not in source.data:
        return
    from refactor.syntax.python.tree import defined_macros

    elements = _elements_of_file(source)
    for name, start, value in defined_macros(source.data):
        # The index of the `(` of `("NAME", value)`.
        pair = elements.all[elements.index_at(start)].parent
        is_pair = pair is not None and pair in elements.closing
        cut = elements.cut_of_item(pair, elements.closing[pair]) if pair and is_pair else None
        yield BuildDefinition(name, start, value, cut)
