"""A pattern's text, with all that holds for each of its matches."""

from collections.abc import Sequence

from refactor.rewrites.pattern.code_patterns import CodePattern, Element
from refactor.syntax.cpp.context import (
    declared_in,
    is_loose,
    reads_as_type,
)
from refactor.syntax.preprocessor.tokens import (
    encode,
)

_BETWEEN_SEPARATORS = ("(", ",", "<", "[", "{"), (")", ",", ">", "]", "}")


class Template:
    def __init__(self, pattern: CodePattern) -> None:
        self.pattern, self.data = pattern, encode(pattern.rewrite.text)
        elements, named = pattern.text_elements, pattern.rewrite.text.replace("$", "_")
        self.holes = [element for element in elements if element.is_placeholder]
        texts = ["", *(element.text for element in elements), ""]
        self.alone = {
            element
            for before, element, after in zip(texts, elements, texts[2:], strict=False)
            if before in _BETWEEN_SEPARATORS[0] and after in _BETWEEN_SEPARATORS[1]
        }
        self.may_tear = self.holes == elements or is_loose(named)
        # Whether the commas that a macro around a match would see may be others.
        self.moves_commas = _commas(pattern.text_elements) != _commas(pattern.elements)
        # Whether it matters how many arguments a placeholder holds: it does not to a new name.
        old, new = ([e.text for e in own] for own in (pattern.elements, elements))
        self.counts_arguments = bool(pattern.call) and old[1:] != new[1:]
        self.is_type = bool(elements) and reads_as_type(named) and elements[-1].text in ">*&&"
        self.declared = pattern.new_words & declared_in(named)
        self.moves_lists = _lists(pattern.elements) != _lists(elements)


def _lists(elements: Sequence[Element]) -> set[tuple[str, bool, bool]]:
    return {(e.text, bool(e.lead), bool(e.trail)) for e in elements if e.is_list}


def _commas(elements: Sequence[Element]) -> list[str]:
    depth, bare = 0, []
    for element in elements:
        depth += (element.text == "(") - (element.text == ")")
        if not depth and (element.text == "," or element.is_placeholder):
            bare.append(element.text)
    return sorted(bare)
