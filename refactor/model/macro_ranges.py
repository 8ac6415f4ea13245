"""What a macro can be at a place: whether it may be undefined, and what its value can be."""

import posixpath
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import pairwise, takewhile

from refactor.model.definitions import Definer, Definition
from refactor.model.includes import Include, includes_in, reachable_from
from refactor.model.occurrences import Role
from refactor.model.project import Project, per_project
from refactor.model.public_headers import is_declared_public
from refactor.model.toolchains import version_macros
from refactor.syntax.build import cmake
from refactor.syntax.build.blocks import blocks
from refactor.syntax.cpp.branches import condition_on_unchanged_macros
from refactor.syntax.cpp.outline import outline
from refactor.syntax.languages import has_cpp_name
from refactor.syntax.preprocessor.conditions import Branch, Condition, tested_tokens
from refactor.syntax.preprocessor.expressions import evaluate, expression_of
from refactor.syntax.preprocessor.logic import implies
from refactor.syntax.preprocessor.ranges import can_hold
from refactor.syntax.preprocessor.tokens import words_of
from refactor.syntax.source import Source

_ONLY_IN_CPP = ("template", "class", "namespace", "using")
_LARGEST_VERSION = (1 << 31) - 1
_SIGNS_OF_HIP = ("hipify", "hipcc", "CMAKE_HIP", "(HIP", "(hip", "ROCM")
_SCOPES = (b"PRIVATE", b"PUBLIC", b"INTERFACE")
_TARGET_COMMANDS = ("add_executable", "add_library")


def asked_if_defined(text: str) -> set[str]:
    """Give the names that a condition tests with `defined`."""
    words = [word for word in words_of(text) if word != "("]
    return {name for word, name in pairwise(words) if word == "defined"}


class MacroRange:
    """The values that one macro can have, and the places where every build defines it."""

    def __init__(self, project: Project, name: str) -> None:
        """Prepare to say which values one macro can have, and where every build defines it."""
        self._project, self._name = project, name
        self._toolchain = version_macros(name)  # empty unless it is one such as `__GNUC__`
        self._defines_it_for_includers = cache(self._find_if_defined_afterwards)
        self._has_it_on_entry: dict[str, bool] = {}
        self._being_read: set[str] = set()

    @cached_property
    def definitions(self) -> list[Definition]:
        return self._project.macros.definitions([self._name]).get(self._name, [])

    @cached_property
    def known_values(self) -> Condition:
        """The bounds that its value keeps in every build, if any are known.

        The bounds are 0 and `_LARGEST_VERSION`. They hold for a toolchain's version macro, and for
        one whose definitions are all signed numbers in that range. `> -1` says both that the value
        is not negative and that it is signed.
        """
        name, parts = self._name, self._toolchain.parts
        if parts:
            # The parts of a version, such as `__GNUC__` and `__GNUC_MINOR__`, are defined together.
            together = (f"defined({name}) == defined({parts[0]})",) if name != parts[0] else ()
            return tuple(map(Branch, (f"{name} > -1", f"{name} <= {_LARGEST_VERSION}", *together)))
        if any(definition.is_default for definition in self.definitions):
            return ()  # a build may set any other value
        trees = (expression_of(" ".join(definition.value or ())) for definition in self.definitions)
        values = [tree and evaluate(tree) for tree in trees]
        numbers = [v.number for v in values if v and not v.is_unsigned and v.number >= 0]
        if not numbers or len(numbers) < len(values) or max(numbers) > _LARGEST_VERSION:
            return ()
        return Branch(f"{name} > -1"), Branch(f"{name} <= {_LARGEST_VERSION}")

    def is_always_defined(self, source: Source, offset: int) -> bool:
        """Whether something shows that every build has the macro at a place."""
        if self._toolchain.some_passes:  # as `__CUDA_ARCH__`, which the host's pass lacks
            return False
        if self._name == "__cplusplus":
            return _is_only_cpp(self._project, source)
        return (
            self._project.bindings.is_sure(self._name, source, offset)
            or self._is_included_before(source, offset)
            or self._is_set_by_the_build(source)
        )

    def is_unsettled(self, source: Source, offset: int) -> bool:
        """Whether a place comes before the definition, or after the macro may have been changed."""
        is_early = self._project.bindings.comes_only_later(self._name, source, offset)
        return is_early or self.may_be_undone(source, offset)

    def may_be_undone(self, source: Source, offset: int) -> bool:
        """Whether an `#undef` may come first, in this file or in one that includes it."""
        includes = self._project.includes
        if self._project.bindings.follows_undef(self._name, source, offset):
            return True
        # The file's own includes were judged above. Any other `#undef` in a unit with it may come
        # first, since their order is not followed.
        around = (
            path for path in self._files_with_undef if path not in includes.unit_of(source.path)
        )
        return any(source.path in includes.audience(path) for path in around)

    @cached_property
    def _files_with_undef(self) -> set[str]:
        found = self._project.macros.occurrences([self._name])
        return {other.path for other in found if other.role is Role.UNDEFINED}

    @cached_property
    def _is_ever_tested_with_defined(self) -> bool:
        """Whether any directive tests if the macro is defined, and not its value."""
        found = self._project.macros.occurrences([self._name])
        return any(other.role is Role.TESTED and not other.reads_value for other in found)

    @cached_property
    def _outside_headers(self) -> set[str]:
        """The names of the outside headers that define it."""
        outside = self._project.outside_definitions(self._name)
        return {
            *self._toolchain.headers,
            *(definition.path for definition in outside if definition.is_in_every_build),
        }

    def _is_included_before(self, source: Source, offset: int) -> bool:
        """Whether every build has read a header that defines the macro by this offset."""
        # nvcc includes the header of CUDART_VERSION in each `.cu` file unasked.
        if source.path.endswith(self._toolchain.suffixes) and not self._is_also_built_with_hip:
            return True
        if self._has_error_if_undefined(source):
            return True
        earlier = (include for include in includes_in(source) if include.directive.start < offset)
        for include in filter(self._include_defines_it, earlier):
            start = include.directive.start
            # Does every build that reaches the offset also read this `#include`? A test at the
            # offset tells nothing of that if its macro was defined or undefined in between.
            at_offset = condition_on_unchanged_macros(source, offset, since=start)
            if implies(at_offset, source.condition_at(start)):
                return True
        return self._do_all_includers_have_it(source)

    @cached_property
    def _is_also_built_with_hip(self) -> bool:
        """Whether the build may compile `.cu` files for HIP, where nvcc's macros are absent."""
        scripts = (path for path in self._project.paths if not has_cpp_name(path))
        return any(self._project.search(_SIGNS_OF_HIP, scripts))

    def _include_defines_it(self, include: Include) -> bool:
        """Whether this `#include` defines the macro, whichever file it resolves to."""
        if include.name in self._outside_headers and not self._project.includes.files_named(
            include.name
        ):
            return True
        candidates = self._project.includes.candidates(include)
        return bool(candidates) and all(map(self._defines_it_for_includers, candidates))

    def _find_if_defined_afterwards(self, path: str) -> bool:
        """Whether every unit that reads a file has the macro afterwards."""
        if path in self._being_read:
            return False
        self._being_read.add(path)
        source = self._project.source(path)
        always = (i for i in includes_in(source) if not source.condition_at(i.directive.start))
        is_brought = self._has_error_if_undefined(source) or any(
            map(self._include_defines_it, always)
        )
        self._being_read.remove(path)
        return is_brought

    def _has_error_if_undefined(self, source: Source) -> bool:
        """Whether a build without the macro comes to an `#error` in this file."""
        absent = Branch(f"defined({self._name})", holds=False)
        errors = (source.condition_at(d.start) for d in source.directives if d.keyword == "error")
        # It does if none of the tests around the `#error` can then go the other way.
        return any(
            not any(can_hold((absent, Branch(test, not holds))) for test, holds in condition)
            for condition in errors
            if self._name in tested_tokens(condition)
        )

    def _do_all_includers_have_it(self, source: Source) -> bool:
        """Whether every `#include` of a file comes after the macro's header."""
        known = self._has_it_on_entry
        if source.path not in known:
            known[source.path] = False  # in a cycle of includes
            ways_in = self._project.includes.ways_into(source.path)
            known[source.path] = bool(ways_in) and all(
                self._is_included_before(way.source, way.directive.start) for way in ways_in
            )
        return known[source.path]

    def _is_set_by_the_build(self, source: Source) -> bool:
        """Whether CMake defines the macro for every unit that reads a file.

        That is not trusted if the project tests its definedness, which shows that some build lacks
        it, or in a public header, whose users have builds of their own.
        """
        folders = tuple(self._folders_with_flag())
        if not source.path.startswith(folders):
            return False
        includers = self._project.includes.includers
        readers = reachable_from([source.path], lambda path: includers.get(path, ()))
        if not all(path.startswith(folders) for path in readers):
            return False
        return not self._is_ever_tested_with_defined and not is_declared_public(
            self._project, source.path
        )

    def _folders_with_flag(self) -> Iterator[str]:
        """Yield the folders in which CMake defines the macro for every unit."""
        for definition in self.definitions:
            if definition.definer is Definer.BUILD_FILE and _is_for_every_unit(definition):
                # Joining "" adds a final `/`, so that `src/` is no prefix of `src2/a.cc`.
                yield posixpath.join(posixpath.dirname(definition.path), "")


@per_project
def range_of(project: Project, name: str) -> MacroRange:
    """Give what is known of the values that a macro can have in any build."""
    return MacroRange(project, name)


def _is_for_every_unit(flag: Definition) -> bool:
    """Whether a CMakeLists.txt gives this definition to all its targets, under no condition."""
    source = flag.source
    found = (
        cmake.argument_at(source, flag.start) if source.path.endswith("CMakeLists.txt") else None
    )
    if not found or any(block.start < flag.start < block.end for block in blocks(source)):
        return False
    command, number = found
    if b"$<" in command.words[number]:  # a generator expression may have a condition
        return False
    targets = [other for other in cmake.commands(source) if other.name in _TARGET_COMMANDS]
    if command.name == "target_compile_definitions":
        scopes = [word for word in command.words[:number] if word in _SCOPES]
        is_only_for_users = scopes[-1:] == [b"INTERFACE"]
        is_only_target = len(targets) == 1 and b"add_subdirectory" not in source.data
        return is_only_target and not is_only_for_users
    # A folder takes only the definitions that stand before its `add_subdirectory`.
    earlier = takewhile(lambda other: other != command, cmake.commands(source))
    is_late = any(other.name == "add_subdirectory" for other in earlier)
    return command.name in ("add_definitions", "add_compile_definitions") and not is_late


def _is_only_cpp(project: Project, source: Source) -> bool:
    """Whether a file is never read as C: its suffix, its code or the project's sources show it.

    The users of a header may be written in C, whatever the project is written in. So the project's
    sources prove nothing for a header that is public or has `extern "C"`.
    """
    # A `.h` file needs the closer look below, even where all of the project's units are C++.
    if not source.path.endswith((".c", ".h")) and project.is_only_cpp(source.path):
        return True
    has_cpp = not source.path.endswith(".c") and any(
        (item.namespace or item.tokens[0].text in _ONLY_IN_CPP)
        and "__cplusplus" not in tested_tokens(source.condition_at(item.start))
        for item in outline(source)
    )
    may_serve_c = b'extern "C"' in source.data or is_declared_public(project, source.path)
    return has_cpp or (project.is_only_cpp(source.path) and not may_serve_c)
