"""Which of the project's files an `#include` leads to, worked out without the build's flags."""

import posixpath
import re
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple, TypeVar

from refactor.model.snapshot import Snapshot
from refactor.syntax.languages import UNIT_SUFFIXES
from refactor.syntax.preprocessor.directives import INCLUDING, Directive
from refactor.syntax.preprocessor.tokens import decode, encode
from refactor.syntax.source import Source, per_source

_Node = TypeVar("_Node", bound=Hashable)
_HEADER_NAME = re.compile(rb'\s*(?:"([^"\n]+)"|<([^>\n]+)>)')
_DIRECTIVE = rb"#[ \t]*(?:%s)" % "|".join(INCLUDING).encode()
_ANY_INCLUDE = re.compile(_DIRECTIVE + _HEADER_NAME.pattern)
_COMPUTED_INCLUDE = re.compile(_DIRECTIVE + rb"[ \t]+[A-Za-z_]")
# What stands before the value of a `#define`, or of `NAME=VALUE` in a build file.
_DEFINING = rb"(?:#[ \t]*define[ \t]+\w+\b(?:\\\r?\n|[^\n])*?|\w=[^\s=]*?)"
_C_LIBRARY_NAME = re.compile(
    r"(std(arg|bool|def|int|io|lib)|alloca|assert|complex|ctype|dirent|dlfcn|endian|errno|fcntl"
    r"|fenv|float|fnmatch|getopt|glob|iconv|inttypes|io|libgen|limits|locale|malloc|math|memory"
    r"|netdb|poll|process|pthread|regex|sched|semaphore|setjmp|signal|strings?|syslog|termios"
    r"|threads|time|unistd|wchar|wctype)\.h"
)
_SYSTEM_NAME = re.compile(rf"\w+|(std|cu|win)\w+\.h|{_C_LIBRARY_NAME.pattern}")
_SYSTEM_FOLDERS = ("sys/", "net/", "netinet/", "arpa/", "linux/", "asm/", "bits/", "mach/")
_SUFFIXES_OF_HEADER_OR_ITS_INPUT = ("", ".in", ".cmake")


class Include(NamedTuple):
    """One `#include`, with the name that it spells."""

    source: Source
    directive: Directive
    name: str
    is_quoted: bool


@per_source
def includes_in(source: Source) -> list[Include]:
    """List a file's `#include`s that spell out their header's name."""
    return [
        # Group 1 is a name in quotes, and group 2 one in `<>`.
        Include(source, directive, decode(name[1] or name[2]), bool(name[1]))
        for directive in source.directives
        if directive.keyword in INCLUDING
        and (name := _HEADER_NAME.match(source.data, directive.rest, directive.end))
    ]


def is_system_header(name: str) -> bool:
    """Whether it is spelled like a system header: `vector`, `stdio.h` or `sys/types.h`."""
    return bool(_SYSTEM_NAME.fullmatch(name)) or name.startswith(_SYSTEM_FOLDERS)


def is_c_library_header(name: str) -> bool:
    """Whether the C library or POSIX has a header of just this name, as `getopt.h`."""
    return bool(_C_LIBRARY_NAME.fullmatch(name))


def reachable_from(
    starts: Iterable[_Node], successors: Callable[[_Node], Iterable[_Node]]
) -> Iterator[_Node]:
    """Yield `starts` and all that they lead to, each once, breadth first."""
    pending = deque(dict.fromkeys(starts))
    seen = set(pending)
    yield from list(pending)
    while pending:
        for node in successors(pending.popleft()):
            if node not in seen:
                seen.add(node)
                pending.append(node)
                yield node


class IncludeGraph:
    """Which of the project's files include which.

    `resolve` and `reach` give the likeliest file. The rest count all that may be meant.
    """

    def __init__(self, project: Snapshot) -> None:
        """Cache the answers of each query about includes. No file is read until one is asked."""
        self._project = project
        self._resolved = cache(self._find_likeliest_file)
        self._candidates = cache(self._find_candidates)
        self._names_included = cache(self._find_names_included)
        self._may_include = cache(self._find_may_include)
        self.unit_of = cache(self._find_unit)
        self.readers = cache(self._find_readers)
        self.audience = cache(self._find_audience)
        self.leads_to = cache(self._find_if_is_or_includes)
        self._may_be_named_by_a_macro = cache(self._find_if_named_by_a_macro)
        self._included = cache(self._find_included)

    def resolve(self, include: Include) -> str | None:
        """Give the project's file that an `#include` most likely means, if there is one."""
        return self._resolved(
            posixpath.dirname(include.source.path), include.name, include.is_quoted
        )

    def _find_likeliest_file(self, folder: str, name: str, is_quoted: bool) -> str | None:
        """Find the likeliest file for an `#include` in `folder`: above it, or else the nearest."""
        steps = folder.split("/") if folder else []
        # <complex.h> is not the one next door.
        is_system_name = not is_quoted and bool(_SYSTEM_NAME.fullmatch(name))
        if not is_system_name:
            for length in range(len(steps), -1, -1):
                if self._project.texts.has(
                    path := posixpath.normpath("/".join([*steps[:length], name]))
                ):
                    return path
        # Only a file right in an `include` folder is taken to replace a system header.
        ending = f"/include/{name}" if is_system_name else f"/{name}"
        same_name = self._project.by_file_name.get(posixpath.basename(name), ())
        matches = [path for path in same_name if f"/{path}".endswith(ending)]
        return max(
            matches, key=lambda path: len(posixpath.commonpath([folder, path])), default=None
        )

    def reach(
        self, path: str, follows: Callable[[Include], bool] | None = None
    ) -> Iterator[Source]:
        """Yield a file and all that it includes, nearest first.

        With `follows`, only the `#include`s that it accepts are followed.
        """
        source = self._project.source

        def included_by(file: str) -> Iterator[str]:
            return filter(None, map(self.resolve, filter(follows, includes_in(source(file)))))

        return map(source, reachable_from([path], included_by))

    def candidates(self, include: Include) -> list[str]:
        """List the files among which the build's flags choose."""
        path = include.source.path
        found = self._candidates(
            posixpath.dirname(path) if include.is_quoted else None, include.name
        )
        # A header that includes its own name means another file, as with `#include_next`.
        return [other for other in found if other != path]

    def files_named(self, name: str) -> list[str]:
        """List the files that a header's name may lead to, from some folder.

        That includes the file from which a build makes the header, such as `config.h.in`.
        """
        ending = "/" + re.sub(r"^(\.\.?/)+", "", name)
        endings = tuple(ending + suffix for suffix in _SUFFIXES_OF_HEADER_OR_ITS_INPUT)
        anywhere = self._candidates(None, name)  # with no including folder to prefer
        return [path for path in anywhere if f"/{path}".endswith(endings)]

    def _find_candidates(self, folder: str | None, name: str) -> list[str]:
        """List the files, or templates of them, that a header's name may mean.

        `folder` is that of the including file, if the name is in quotes.
        """
        by_name = self._project.by_file_name
        # Each file with the path that it has once it is configured: `a.h.in` makes `a.h`.
        same_name = [
            (path, path.removesuffix(suffix))
            for suffix in _SUFFIXES_OF_HEADER_OR_ITS_INPUT
            for path in by_name.get(posixpath.basename(name) + suffix, ())
        ]
        if len(same_name) > 1 and folder is not None:
            beside = posixpath.normpath(posixpath.join(folder, name))
            if found := [path for path, made in same_name if made == beside]:
                return found
        # An installed header may have folders that its source lacks.
        fitting = [path for path, made in same_name if f"/{made}".endswith(f"/{name}")]
        # But `sys/time.h` is the system's, and not the project's `time.h` in some other folder.
        is_systems = name.startswith(_SYSTEM_FOLDERS)
        return fitting or [path for path, _ in same_name if not is_systems]

    def _find_may_include(self, path: str) -> list[str]:
        """List the files that a file may include directly.

        A search of the bytes is far quicker than a scan, but also finds an `#include` in a comment.
        """
        found = self._project.extract_from(path, _ANY_INCLUDE.findall)
        folder = posixpath.dirname(path)
        return [
            file
            for quoted, bracketed in found
            for file in self._candidates(folder if quoted else None, decode(quoted or bracketed))
        ]

    def is_included(self, path: str) -> bool:
        """Whether some `#include` names a file of this base name."""
        name = posixpath.basename(path)
        # One cached search serves all files of a suffix. A name without one is searched for whole.
        return name in self._names_included(posixpath.splitext(name)[1] or name)

    def _find_names_included(self, suffix: str) -> set[str]:
        """Give the base names in all `#include`s that end in this suffix."""
        return {
            posixpath.basename(include.name)
            for other in self._project.search([f'{suffix}"', f"{suffix}>"])
            for include in includes_in(self._project.source(other))
        }

    def is_unit(self, path: str) -> bool:
        """Whether it is a source file that nothing includes."""
        return path.lower().endswith(UNIT_SUFFIXES) and not self.is_included(path)

    def _find_unit(self, path: str) -> set[str]:
        """A file, and all that it may include."""
        return set(reachable_from([path], self._may_include))

    def all_included_by(self, paths: Iterable[str]) -> set[str]:
        """Some files, and all that they may include."""
        return set(reachable_from(paths, self._may_include))

    @cached_property
    def includers(self) -> dict[str, list[str]]:
        """Map each file to those that may include it directly."""
        found = defaultdict(list)
        for path in self._project.code_paths:
            for included in dict.fromkeys(self._may_include(path)):
                found[included].append(path)
        return dict(found)

    def ways_into(self, path: str) -> list[Include]:
        """List every `#include` of a file, or none if an `#include MACRO` may be one too."""
        ways = [
            include
            for includer in self.includers.get(path, ())
            for include in includes_in(self._project.source(includer))
            if path in self.candidates(include)
        ]
        return [] if ways and self._may_be_named_by_a_macro(path) else ways

    def _find_if_named_by_a_macro(self, path: str) -> bool:
        """Whether an `#include MACRO` may lead to a file.

        The project must have such a line, and the value of some `#define` or `NAME=VALUE` must
        hold the file's name without its suffix, as `#define CONFIG "user.h"` holds `user`.
        """
        project, stem = self._project, posixpath.basename(path).partition(".")[0]
        if not self._has_computed_include:
            return False
        naming = re.compile(_DEFINING + rb"\b%s(?![\w-])" % re.escape(encode(stem)))
        return any(project.grep(naming.search, list(project.search([stem]))))

    @cached_property
    def _has_computed_include(self) -> bool:
        """Whether any file has an `#include MACRO`, which may lead anywhere."""
        return any(self._project.grep(_COMPUTED_INCLUDE.search, self._project.code_paths))

    def _find_readers(self, path: str) -> set[str]:
        """A file, and all that may include it."""
        if self.is_unit(path):
            return {path}
        return set(reachable_from([path], lambda file: self.includers.get(file, ())))

    def _find_if_is_or_includes(self, path: str, header: str) -> bool:
        """Whether a file is the header, or includes it directly or through others."""
        # `readers` are the files that may include the header. They only narrow the walk down,
        # since an `#include` in a comment counts for them too.
        readers = self.readers(header)
        return header in reachable_from(
            readers & {path}, lambda file: readers & self._included(file)
        )

    def _find_included(self, path: str) -> set[str]:
        """Give the files that a file's own `#include`s may mean."""
        includes = includes_in(self._project.source(path))
        return {file for include in includes for file in self.candidates(include)}

    def _find_audience(self, path: str) -> set[str]:
        """All that may share a translation unit with a file."""
        return self.all_included_by(self.readers(path))
