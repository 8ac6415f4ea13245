"""Decides which headers' guards change, and refuses what would change the code that units get."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import combinations

from refactor.codes import FindingCode
from refactor.model.cmake_names import copied_headers
from refactor.model.guards import Guard, guard_of, partial_guard_of, pragma_once_of
from refactor.model.includes import includes_in, is_c_library_header, is_system_header
from refactor.model.mentions import is_generated, is_plain_word
from refactor.model.occurrences import Occurrence, Role
from refactor.model.owners import outside_owners
from refactor.model.project import Project
from refactor.model.system_macros import is_read_by_system_headers, is_reserved
from refactor.plan import Claims, Edit, Finding, Place, Proof, Severity
from refactor.rewrites.guards import edits
from refactor.rewrites.guards.options import PRAGMA_ONCE, Guards
from refactor.rewrites.left import Left
from refactor.rewrites.shared.out_of_reach import find_out_of_reach
from refactor.syntax.languages import (
    Language,
    is_changelog_or_patch,
    is_header,
    without_template_suffix,
)
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.regions import Context
from refactor.syntax.source import Source


def find_changes(project: Project, rule: Guards) -> Iterator[Finding]:
    """Yield the changes to the guards in PATH that do not have the rule's style yet."""
    headers = list(_headers(project, project.scope))
    if due := [source for source in headers if _needs_restyling(source, rule)]:
        yield from _Restyler(project, rule, due).findings()
    for source in headers:
        guard = partial_guard_of(source)
        if not guard or source.is_exempt(guard.opening.start):
            continue
        if rule.style == PRAGMA_ONCE or guard.name != rule.name_for(source.path):
            message = "left this header's guard: definitions or code stand outside it"
            advice = "Change it by hand, or exempt it."
            yield project.warning(
                FindingCode.GUARD_LEFT, source.path, guard.opening.start, message, advice
            )


def _headers(project: Project, paths: Sequence[str]) -> Iterator[Source]:
    """Yield the headers among some paths. An `.inc` file is only a piece of its includer."""
    names = ((path, without_template_suffix(path)) for path in paths)
    return (project.source(p) for p, name in names if is_header(name) and not name.endswith(".inc"))


def _needs_restyling(source: Source, rule: Guards) -> bool:
    """Whether a header has a guard, or `#pragma once`, in another style than the rule's."""
    guard, pragma = guard_of(source), pragma_once_of(source)
    directive = guard.opening if guard else pragma
    if not directive or source.is_exempt(directive.start):
        return False
    if rule.style == PRAGMA_ONCE:
        return bool(guard)
    return bool(pragma) or (guard is not None and guard.name != rule.name_for(source.path))


class _Restyler:
    """Changes the guards of some headers at once."""

    def __init__(self, project: Project, rule: Guards, headers: list[Source]) -> None:
        """Work out each header's old and new guard, and find all other uses of those names."""
        self._project, self._rule, self._headers = project, rule, headers
        self._is_pragma = rule.style == PRAGMA_ONCE
        # These two map a header's path to its guard's name, before the change and after it.
        self._old_guards = {
            source.path: guard.name for source in headers if (guard := guard_of(source))
        }
        self._new_guards = (
            {} if self._is_pragma else {s.path: rule.name_for(s.path) for s in headers}
        )
        self._guarded_headers: dict[str, dict[str, None]] = defaultdict(dict)  # by guard name
        self._other_uses: dict[str, list[Occurrence]] = defaultdict(list)  # by guard name
        names = {*self._old_guards.values(), *self._new_guards.values()}
        self._owned_outside = outside_owners(project, names)
        for occurrence in project.macros.occurrences(names):
            if _is_part_of_guard(occurrence):
                self._guarded_headers[occurrence.name][occurrence.path] = None
            elif _may_mean_a_guard(occurrence):
                self._other_uses[occurrence.name].append(occurrence)

    def findings(self) -> Iterator[Finding]:
        """Yield one change for each header whose guard changes, and the errors and warnings.

        A header with `#pragma once` has no entry in `_old_guards`, or in `_new_guards`.
        """
        changing: dict[str, list[Edit]] = {}
        for source in self._headers:
            try:
                changing[source.path] = list(self._guard_edits(source))
            except Left as reason:
                message = f"left this header's guard: {reason}"
                place, related = self._place_of_guard(source.path), tuple(reason.places)
                yield Finding(
                    Severity.WARNING,
                    message,
                    place,
                    reason.advice,
                    related,
                    code=FindingCode.GUARD_LEFT,
                )
        yield from self._shared_guard_errors(changing)
        yield from self._new_name_errors(changing)
        dropped_names = {
            self._old_guards[p]
            for p in changing
            if self._old_guards.get(p, "") not in ("", self._new_guards.get(p))
        }
        # Report the files that cannot be edited, and would keep a guard's old name.
        yield from find_out_of_reach(
            self._project,
            parts=dropped_names,
            wanted=dropped_names.__contains__,
            going=dropped_names,
        )
        for path, its_edits in changing.items():
            old, new = (g.get(path, PRAGMA_ONCE) for g in (self._old_guards, self._new_guards))
            yield Finding(
                Severity.CHANGE,
                f"{old} -> {new}",
                self._place_of_guard(path),
                edits=tuple(its_edits),
                group=path,
                code=FindingCode.GUARD_CHANGED,
                claims=Claims(needs_no_self_check=True),
            )

    def _guard_edits(self, source: Source) -> Iterator[Edit]:
        """Yield the edits that give one header the rule's style of guard. May raise Left."""
        guard, pragma = guard_of(source), pragma_once_of(source)
        if obstacle := self._project.obstacle(source.path):
            raise Left(obstacle, "Resolve them and run again.")
        if is_generated(source):
            raise Left("the file is generated", "Change its generator, or exclude it.")
        if guard:
            self._check_is_only_a_guard(source, guard)
        if guard and self._is_pragma:
            self._check_can_be_read_once(source, guard)
            is_tested = any(use.is_code for use in self._other_uses[guard.name])
            yield from edits.as_pragma_once(source, guard, keeps_name=is_tested)
        elif guard:
            new = self._new_guards[source.path]
            if new != guard.name:
                yield from edits.edits_to_rename(source, guard, new)
                yield from self._rename_other_uses(source, guard, new)
            if pragma:
                yield edits.edit_deleting_line(source, pragma)
        elif pragma:
            yield from edits.as_guard(
                source, pragma, self._new_guards[source.path], self._usual_endif_line
            )

    def _check_is_only_a_guard(self, source: Source, guard: Guard) -> None:
        """Raise Left if code or an outside header uses a guard's macro for something else."""
        # `#ifndef NOMINMAX` around nothing but directives sets a switch, and guards no code.
        has_code = source.first_token < guard.end.start
        is_switch = is_read_by_system_headers(guard.name) and not has_code
        if (
            guard.name in self._owned_outside
            or is_switch
            or _may_be_guard_of_outside_namesake(self._project, guard.name, source)
        ):
            reason = f"outside headers read {guard.name}, so it is more than a guard"
            raise Left(reason, "Give the header a guard of its own.")
        if uses := [use for use in self._other_uses[guard.name] if use.role is Role.EXPANDED]:
            reason = f"code expands {guard.name}, so it is more than a guard"
            raise Left(
                reason, "Give the header a guard of its own.", places=self._places_of_uses(uses)
            )

    def _check_can_be_read_once(self, source: Source, guard: Guard) -> None:
        """Raise Left if `#pragma once` would not do what this header's guard does."""
        others = self._other_uses[guard.name]
        if setting := [use for use in others if use.role in (Role.DEFINED, Role.UNDEFINED)]:
            reason = f"{guard.name} is also set elsewhere, to skip the header or to read it again"
            raise Left(
                reason, "Exempt the guard, or exclude it.", places=self._places_of_uses(setting)
            )
        if source.path in copied_headers(self._project):
            reason = "the build copies it, and #pragma once does not cover a copy"
            raise Left(reason, "Exempt the guard, or exclude it.")
        above = source.directives[: source.directives.index(guard.opening)]
        # A second `#include` still reads what stands above a guard, but not above the pragma.
        if not pragma_once_of(source) and any(
            d.keyword not in ("include", "pragma") for d in above
        ):
            raise Left("directives above it are read every time", "Move them, or exempt the guard.")

    def _rename_other_uses(self, source: Source, guard: Guard, new: str) -> Iterator[Edit]:
        """Rename the guard wherever else it stands."""
        if len(self._guarded_headers[guard.name]) > 1:
            # A use may mean either header. If it is code, `_shared_guard_errors` reports it.
            return
        for use in self._other_uses[guard.name]:
            if self._project.can_edit(use.path) and not use.source.is_exempt(use.start):
                yield Edit(use.path, use.start, use.end, encode(new), Proof.SAME_TOKENS)
            elif use.is_code or use.is_definition:
                reason = f"{guard.name} is also used outside PATH, or in exempt code"
                raise Left(reason, "Widen PATH.", places=self._places_of_uses([use]))

    def _shared_guard_errors(self, changing: dict[str, list[Edit]]) -> Iterator[Finding]:
        """Yield an error for each old guard that two headers share, if code relies on that.

        A shared guard keeps a unit from having both headers, or lets a test ask if it has either.
        """
        for name in dict.fromkeys(
            self._old_guards[path] for path in changing if path in self._old_guards
        ):
            # Under `#pragma once` a tested guard stays defined, so its tests are safe.
            is_tested = not self._is_pragma and any(use.is_code for use in self._other_uses[name])
            for first, second in combinations(self._guarded_headers[name], 2):
                if is_tested or self._are_read_together(name, first, second):
                    message = f"{first} and {second} share the guard {name}, and code relies on it"
                    advice = "Exclude both, or give them guards of their own by hand."
                    yield self._error(
                        FindingCode.GUARD_SHARED,
                        message,
                        advice,
                        first,
                        [self._place_of_guard(second)],
                    )
                    break

    def _are_read_together(self, name: str, first: str, second: str) -> bool:
        """Whether one file includes both of two headers that define this guard."""
        project = self._project
        readers = project.includes.readers(first) & project.includes.readers(second)
        # A file that includes one under `#if` and the other under its `#else` never reads both.
        return any(project.bindings.may_read_two_definers(name, project.source(p)) for p in readers)

    def _new_name_errors(self, changing: dict[str, list[Edit]]) -> Iterator[Finding]:
        """Yield an error for each new guard that is no identifier, or that something else has."""
        moving = {
            p: self._new_guards[p]
            for p in changing
            if self._new_guards.get(p) not in (None, self._old_guards.get(p))
        }
        # The uses of a guard that is itself renamed go with it, so its name can be taken.
        freed = {self._old_guards[path] for path in moving if path in self._old_guards}
        claimed: dict[str, str] = {}
        advice = "Choose a style that tells them apart, or exclude one."
        for path, name in moving.items():
            # The rival keeps this guard, or is the first to ask for it. That may be `path` itself.
            staying = (home for home in self._guarded_headers[name] if home not in moving)
            rival = next(staying, None) or claimed.setdefault(name, path)
            uses = [use for use in self._other_uses[name] if use.is_code or use.is_definition]
            if not name.isidentifier():
                message = f"the guard of {path} would be '{name}', which is no identifier"
                yield self._error(
                    FindingCode.BAD_NAME, message, "Give the style a prefix.", path, related=[]
                )
            elif rival != path:
                message = f"{rival} and {path} would share the guard {name}"
                yield self._error(
                    FindingCode.GUARD_SHARED, message, advice, path, [self._place_of_guard(rival)]
                )
            elif (
                name in self._owned_outside
                or _may_be_the_systems(name, path)
                or _may_be_guard_of_outside_namesake(
                    self._project, name, self._project.source(path)
                )
                or (uses and name not in freed)
            ):
                message = f"the guard of {path} would be {name}, which is in use already"
                yield self._error(
                    FindingCode.GUARD_SHARED, message, advice, path, self._places_of_uses(uses)
                )

    @cached_property
    def _usual_endif_line(self) -> str:
        """The project's usual `#endif` line for a guard, as a format string for the name."""
        return edits.usual_endif(_headers(self._project, self._project.paths))

    def _error(
        self, code: FindingCode, message: str, advice: str, path: str, related: Sequence[Place]
    ) -> Finding:
        return Finding(
            Severity.ERROR, message, self._place_of_guard(path), advice, tuple(related), code=code
        )

    def _place_of_guard(self, path: str) -> Place:
        """Give the place of a header's `#ifndef` or `#pragma once`, or else of its start."""
        source = self._project.source(path)
        guard = guard_of(source)
        directive = guard.opening if guard else pragma_once_of(source)
        return self._project.place(path, directive.start if directive else 0)

    def _places_of_uses(self, uses: Sequence[Occurrence]) -> list[Place]:
        return [self._project.place(use.path, use.start, use.end, use.name) for use in uses]


def _may_be_the_systems(guard: str, path: str) -> bool:
    """Whether a system header of the same file name may have this guard too.

    The C library guards its own string.h with _STRING_H.
    """
    return is_reserved(guard) and is_system_header(posixpath.basename(path))


def _may_be_guard_of_outside_namesake(project: Project, guard: str, source: Source) -> bool:
    """Whether a guard is just the file's name, and an outside header of that name is in play.

    A `zlib.h` that includes <zlib.h> must not take ZLIB_H, and a stand-in for the C library's
    getopt.h shares _GETOPT_H with it on purpose.
    """
    file_name = posixpath.basename(source.path)
    if guard.strip("_") != file_name.upper().replace(".", "_"):
        return False
    wraps_outside_header = any(
        posixpath.basename(include.name) == file_name
        and not include.is_quoted
        and set(project.includes.files_named(include.name)) <= {source.path}
        for include in includes_in(source)
    )
    return wraps_outside_header or (is_reserved(guard) and is_c_library_header(file_name))


def _is_part_of_guard(occurrence: Occurrence) -> bool:
    """Whether it is the guard's name in the `#ifndef`, `#define` or `#endif` of its own header."""
    source = occurrence.source
    guard = guard_of(source) if source.language is Language.CPP else None
    directive = source.directive_at(occurrence.start) if guard else None
    if not guard or directive not in (guard.opening, guard.definition, guard.end):
        return False
    return guard.name == occurrence.name


def _may_mean_a_guard(occurrence: Occurrence) -> bool:
    """Whether a mention of a guard's name should follow when that is renamed."""
    if occurrence.is_code or occurrence.is_definition:
        return True
    # In prose `DEBUG` may be just a word, and a changelog is meant to keep old names.
    if is_plain_word(occurrence.name) or is_changelog_or_patch(occurrence.path):
        return False
    # The comment on another guard's `#endif` belongs to that guard, even if it has this name.
    source = occurrence.source
    guard = guard_of(source) if source.language is Language.CPP else None
    is_closing = guard and source.directive_at(occurrence.start) == guard.end
    return occurrence.context in (Context.COMMENT, Context.PROSE) and not is_closing
