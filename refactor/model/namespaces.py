"""Namespaces that a symbol has in its name, and that a file's outline does not show."""

import re
from itertools import islice

from refactor.model.expansions import expansions_of
from refactor.model.project import Project, per_project
from refactor.syntax.cpp.blocks import Scope, blocks_around
from refactor.syntax.cpp.neighbours import tokens_before
from refactor.syntax.cpp.outline import Namespace
from refactor.syntax.preprocessor.tokens import decode, encode
from refactor.syntax.source import Source

_INLINE_OPENING = re.compile(rb"inline namespace\s+((\w+)(?:\([^(){};]*\))?)")
_MAY_HIDE = re.compile(rb"inline|define|\\\r?\n")  # on the line that opens a namespace


class Namespaces:
    """Compares namespaces without the levels that are inline, or that a macro opens."""

    def __init__(self, project: Project) -> None:
        self._project = project

    def is_hidden(self, name: str) -> bool:
        """Whether it is inline, or a macro opens it."""
        return _is_hidden(self._project, name)

    def visible(self, names: Namespace) -> Namespace:
        """Drop the namespaces that are inline, or that a macro opens."""
        return tuple(name for name in names if not self.is_hidden(name))

    def around(self, source: Source, offset: int) -> Namespace:
        """Give the namespace of a place, without the levels that are inline or a macro's."""
        blocks = [b for b in blocks_around(source, offset) if b.scope is Scope.NAMESPACE]
        return self.visible(tuple(name for block in reversed(blocks) for name in block.path))

    def are_same(self, first: Namespace, second: Namespace) -> bool:
        """Whether two namespaces are one, apart from levels that are inline or a macro's."""
        return first == second or self.visible(first) == self.visible(second)


@per_project
def _named_by_macros(project: Project) -> set[str]:
    """Give what the macro may expand to in each `inline namespace MACRO`."""
    names: set[str] = set()
    for source in map(
        project.source, list(project.search(["inline namespace"], project.cpp_paths))
    ):
        for opening in _INLINE_OPENING.finditer(source.data):
            # Group 1 is `MACRO` or `MACRO(...)`, and group 2 only the name.
            if project.bindings.is_macro(decode(opening[2])):
                names.update(expansions_of(project, source, opening.start(1), decode(opening[1])))
    return names


@per_project
def _is_hidden(project: Project, name: str) -> bool:
    """Whether a namespace is inline, or is opened or named by a macro."""
    if name in _named_by_macros(project):
        return True
    word = re.escape(encode(name))
    openings = [re.compile(rb"%s\s+%s\b" % (key, word)) for key in (b"namespace", b"inline")]

    def may_hide(data: bytes) -> bool:
        # A quick test for `inline`, `define` or a continued line before the name. Each slice runs
        # from the `\` that may end the line above to the end of a keyword `inline`.
        starts = (match.start() for opening in openings for match in opening.finditer(data))
        lines = (data[max(0, data.rfind(b"\n", 0, at) - 2) : at + 6] for at in starts)
        return any(map(_MAY_HIDE.search, lines))

    among = list(project.search([f"namespace {name}", f"inline {name}"], project.cpp_paths))
    for use in project.macros.occurrences([name], list(project.grep(may_hide, among))):
        if not use.is_code:
            continue
        # Nearest first, so these are `inline namespace NAME` and `namespace a::inline NAME`.
        before = [token.text for token in islice(tokens_before(use.source, use.start), 2)]
        if before in (["namespace", "inline"], ["inline", "::"]):
            return True
        # A macro opens it if its body leaves a brace open.
        body = [token.text for token in macro.body] if (macro := use.enclosing_macro) else []
        if before[:1] == ["namespace"] and body.count("{") > body.count("}"):
            return True
    return False
