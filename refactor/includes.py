"""Which of the project's files an `#include` leads to, worked out without the build's flags."""

import posixpath
import re
from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from refactor.project import Project
from refactor.syntax.directives import INCLUDING, Directive
from refactor.syntax.source import Source, source_of
from refactor.syntax.tokens import decode

_HEADER_NAME = re.compile(rb'\s*(?:"([^"\n]+)"|<([^>\n]+)>)')


class Include(NamedTuple):
    source: Source
    directive: Directive
    name: str
    is_quoted: bool


@lru_cache(maxsize=4096)
def includes_in(source: Source) -> list[Include]:
    return [
        Include(source, directive, decode(name[1] or name[2]), bool(name[1]))
        for directive in source.directives
        if directive.keyword in INCLUDING
        and (name := _HEADER_NAME.match(source.data, directive.rest, directive.end))
    ]


class IncludeGraph:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._resolved: dict[tuple[str, str, bool], str | None] = {}

    def source(self, path: str) -> Source:
        return source_of(path, self.project.read(path))

    def resolve(self, include: Include) -> str | None:
        key = (posixpath.dirname(include.source.path), include.name, include.is_quoted)
        if key not in self._resolved:
            self._resolved[key] = self._resolve(*key)
        return self._resolved[key]

    def _resolve(self, folder: str, name: str, is_quoted: bool) -> str | None:
        steps = folder.split("/") if folder else []
        is_system_name = not is_quoted and "/" not in name  # <complex.h> is not the one next door
        for length in [] if is_system_name else range(len(steps), -1, -1):
            if self.project.files.has(
                path := posixpath.normpath("/".join([*steps[:length], name]))
            ):
                return path
        ending = f"/include/{name}" if is_system_name else f"/{name}"
        same_name = self.project.by_file_name.get(posixpath.basename(name), ())
        matches = [path for path in same_name if f"/{path}".endswith(ending)]
        return max(
            matches, key=lambda path: len(posixpath.commonpath([folder, path])), default=None
        )

    def reach(
        self, path: str, follows: Callable[[Include], bool] | None = None
    ) -> Iterator[Source]:
        """Yield a file and all that it includes, nearest first."""
        seen, pending = {path}, deque([self.source(path)])
        yield pending[0]
        while pending:
            for include in filter(follows, includes_in(pending.popleft())):
                if (target := self.resolve(include)) and target not in seen:
                    seen.add(target)
                    pending.append(self.source(target))
                    yield pending[-1]
