"""The headers that a project offers to its users."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase

from refactor.model.definitions import Definition
from refactor.model.project import Project, per_project
from refactor.syntax.build import cmake
from refactor.syntax.languages import UNIT_SUFFIXES, is_header, without_template_suffix
from refactor.syntax.preprocessor.tokens import decode
from refactor.syntax.source import Source

_NOT_THE_LIBRARY = {"test", "tests", "example", "examples", "bench", "benchmarks", "third_party"}
_LISTS_OF_HEADERS = re.compile(
    rb"install_(?:headers|subdir)\s*\(([^)]*)|include_HEADERS\s*\+?=((?:\\\r?\n|[^\n])*)"
)
_VARIABLE = re.compile(r"\$[{(](\w+)[})]")


def is_declared_public(project: Project, path: str) -> bool:
    """Whether a header is installed, lies under `include/`, or is included by such a one."""
    return path in _public_headers(project)


def may_be_public(project: Project, path: str) -> bool:
    """Whether users may include a file. If nothing says which headers are public, any may be."""
    if public := _public_headers(project):
        return path in public
    return not path.lower().endswith(UNIT_SUFFIXES) or project.includes.is_included(path)


def is_offered_to_users(project: Project, definitions: Iterable[Definition]) -> bool:
    """Whether a macro is part of the API, and so may have uses that the project does not show."""
    return any(is_declared_public(project, d.path) and outlives_its_file(d) for d in definitions)


def outlives_its_file(definition: Definition) -> bool:
    """Whether a macro may still be defined at the end of its file.

    A header's own helper is not: an `#undef` follows in every build that has the definition.
    """
    source = definition.source
    directives = source.macro_directives.get(definition.name, ())
    if not directives or directives[-1].keyword != "undef":
        return True
    last = directives[-1].start
    is_always = set(source.condition_at(last)) <= set(definition.condition)
    return last <= definition.start or not is_always


@per_project
def _public_headers(project: Project) -> set[str]:
    """List the headers under `include/` or in an install rule, and all that those include."""
    # Each path maps to the file that the build makes of it: `config.h.in` to `config.h`.
    headers = {p: without_template_suffix(p) for p in project.code_paths}
    headers = {path: made for path, made in headers.items() if _may_be_installed(made)}
    patterns = set(_installed_patterns(project))
    globs = [pattern for pattern in patterns if "*" in pattern]
    offered = [
        path
        for path, made in headers.items()
        if _lies_under_include(path)
        or posixpath.basename(made) in patterns
        or any(fnmatchcase(made, pattern) for pattern in globs)
    ]
    return project.includes.all_included_by(offered)


def _may_be_installed(path: str) -> bool:
    """Whether a file is a header, which may also have no suffix, as `Eigen/Core`."""
    return is_header(path) or "." not in posixpath.basename(path)


def _lies_under_include(path: str) -> bool:
    """Whether a header is under an `include` folder that is not a test's or a third party's."""
    *folders, _ = path.split("/")
    above = folders[: folders.index("include")] if "include" in folders else None
    return above is not None and _NOT_THE_LIBRARY.isdisjoint(above)


def _installed_patterns(project: Project) -> Iterator[str]:
    """Yield the base names, and the globs of paths, of the headers that the build installs.

    A variable whose value is not known may stand for any path.
    """
    names = ("CMakeLists.txt", ".cmake", "meson.build", "Makefile.am")
    for source in map(project.source, [path for path in project.paths if path.endswith(names)]):
        # A `.cmake` file's paths are relative to whichever script includes it, so the root is
        # taken.
        folder = posixpath.dirname(source.path) if not source.path.endswith(".cmake") else ""
        if not _NOT_THE_LIBRARY.isdisjoint(source.path.split("/")):
            continue
        for word, is_folder in _installed_by(source):
            *_, rest = _VARIABLE.split(word)  # what follows the last variable
            if is_folder:
                # After a variable, the folder may lie at any depth or at the top. With none, it
                # lies beside the build file, and the second pattern is empty.
                path = posixpath.normpath(posixpath.join("/", folder, rest.lstrip("/")))
                yield "*/" + rest.strip("/") + "/*" if rest != word else f"{path}/*".lstrip("/")
                yield (posixpath.normpath(f"/{rest}") + "/*").lstrip("/") if rest != word else ""
            elif not rest:  # only a variable, which may list any header below the build file
                yield posixpath.join(folder, "*")
            elif is_header(rest):
                yield f"*{rest.lstrip('./')}" if "*" in rest else posixpath.basename(rest)


def _installed_by(source: Source) -> Iterator[tuple[str, bool]]:
    """Yield each path or pattern that a build file installs, with whether it is a folder."""
    if not cmake.is_cmake(source):
        # Meson's `install_headers(...)` and Automake's `include_HEADERS = ...`.
        for match in _LISTS_OF_HEADERS.finditer(source.data):
            text = decode(match[1] or match[2] or b"")
            words = re.findall(r"[\w./$(){}-]+", text)
            if any(map(is_header, words)):
                yield from ((word, False) for word in words)
            else:
                # No header is spelled out, so a made-up variable stands for any.
                yield "$(unknown)", False
        return
    variables: dict[str, list[str]] = defaultdict(list)
    for command in cmake.commands(source):
        words = list(map(decode, command.words))
        if command.name in ("set", "list", "file") and len(words) > 1:
            # `set(NAME ...)`, but `list(APPEND NAME ...)` and `file(GLOB NAME ...)`.
            name = words[0] if command.name == "set" else words[1]
            variables[name] += words[1:]
        kind, listed = _installed_words(command.name, words)
        for word in listed:
            variable = _VARIABLE.fullmatch(word)
            values = variables.get(variable[1]) if variable else None
            yield from ((value, kind == "DIRECTORY") for value in values or [word])


def _installed_words(command: str, words: list[str]) -> tuple[str, list[str]]:
    """Say whether a CMake command installs `FILES` or a `DIRECTORY`, and give their words.

    There are none for any other command, or if the destination is no place for headers.
    """
    if command == "install" and words[:1] in (["FILES"], ["DIRECTORY"]):
        end = next((n for n, word in enumerate(words) if word in ("DESTINATION", "TYPE")), None)
        place = "".join(words[end : end + 2]).lower() if end else ""
        place = place.replace("cmake_install_", "")  # it starts the name of every standard folder
        is_elsewhere = re.search("cmake|pkgconfig|doc|share|man|data|bin|lib(dir)?\\W*$", place)
        # A destination with `inc` is one for headers, even if it also has `share` or `data`.
        return words[0], [] if is_elsewhere and "inc" not in place else words[1:end]
    # A target lists its headers after these. In `install`, they only start a destination's part.
    for keyword in ("PUBLIC_HEADER", "FILE_SET"):
        if keyword in words and command != "install":
            return "FILES", words[words.index(keyword) + 1 :]
    return "", []
