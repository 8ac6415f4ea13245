"""What a pattern and its text come to, once the project's macros in them are expanded."""

from collections import Counter
from contextlib import suppress
from functools import cache

from refactor.model.expansions import macros_at, variants
from refactor.model.project import Project
from refactor.rewrites.pattern.code_patterns import CodePattern
from refactor.rewrites.pattern.rewrite import PLACEHOLDER, Malformed, Rewrite
from refactor.rewrites.pattern.template import Template
from refactor.syntax.cpp.context import Statements, statements_in
from refactor.syntax.preprocessor.expansion import Expander, ExpansionPastLimit
from refactor.syntax.preprocessor.lexemes import lexemes_of, on_one_line
from refactor.syntax.preprocessor.tokens import words_of
from refactor.syntax.source import Source


def expansions(project: Project, source: Source, offset: int, text: str) -> list[str]:
    """Give one for each choice among the definitions."""
    found = []
    for variant in variants():
        with suppress(ExpansionPastLimit):
            expander = Expander(macros_at(project, source, offset, variant))
            found.append(on_one_line(expander.expand(lexemes_of(text))))
    return list(dict.fromkeys(found))


class MacroBodies:
    def __init__(self, project: Project, rewrite: Rewrite, source: Source, offset: int) -> None:
        self._pattern = rewrite.pattern
        self._old, self._new = (expansions(project, source, offset, side) for side in rewrite)

    @property
    def templates(self) -> list[Template]:
        return [own for text in self._new if (own := _template(Rewrite(self._pattern, text)))]

    @property
    def new_statements(self) -> set[Statements]:
        old, new = ({*map(_statements, texts)} for texts in (self._old, self._new))
        return new - old

    @property
    def repeated(self) -> list[str]:
        """The placeholders that are evaluated more often than before."""
        old, new = (_most_uses(texts) for texts in (self._old, self._new))
        return [name for name, times in new.items() if times > max(1, old[name])]


@cache
def _template(rewrite: Rewrite) -> Template | None:
    with suppress(Malformed):
        return Template(CodePattern(rewrite))
    return None


@cache
def _statements(text: str) -> Statements:
    return statements_in(text.replace("$", "_").removesuffix(";"))


def _most_uses(texts: list[str]) -> Counter[str]:
    most: Counter[str] = Counter()
    for text in texts:
        most |= Counter(filter(PLACEHOLDER.fullmatch, words_of(text)))
    return most
