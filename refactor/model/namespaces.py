"""Namespaces that a symbol has in its name, and that a file's outline does not show."""

from functools import cache
from itertools import islice

from refactor.model.project import Project
from refactor.syntax.cpp.neighbours import tokens_before
from refactor.syntax.cpp.outline import Namespace


class Namespaces:
    def __init__(self, project: Project) -> None:
        self._project = project
        self.is_hidden = cache(self._find_if_hidden)

    def visible(self, names: Namespace) -> Namespace:
        return tuple(name for name in names if not self.is_hidden(name))

    def are_same(self, first: Namespace, second: Namespace) -> bool:
        return first == second or self.visible(first) == self.visible(second)

    def _find_if_hidden(self, name: str) -> bool:
        """Whether it is inline, or a macro opens it."""
        project = self._project
        among = project.search([f"namespace {name}", f"inline {name}"], project.cpp_paths)
        for use in project.macros.occurrences([name], among):
            if not use.is_code:
                continue
            before = [token.text for token in islice(tokens_before(use.source, use.start), 2)]
            if before in (["namespace", "inline"], ["inline", "::"]):
                return True
            if before[:1] == ["namespace"] and use.enclosing_macro:
                return True
        return False
