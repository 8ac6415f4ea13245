"""Finds the names and the uses that a pattern matches, but that are not the project's to rename."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property

from refactor.codes import FindingCode
from refactor.model import owners
from refactor.model.definitions import Definition
from refactor.model.lookalikes import includes_foreign_header
from refactor.model.mentions import is_use_of_macro
from refactor.model.occurrences import Occurrence, Role
from refactor.model.outside_switches import is_known_switch
from refactor.model.system_macros import platform_names_with
from refactor.plan import Finding, Severity
from refactor.rewrites.rename.occurrences import Occurrences
from refactor.rewrites.shared.patterns import Pattern

_MANY_PLATFORM_NAMES = 100


class ForeignNames:
    """Judges the names that one rule would rename."""

    def __init__(self, found: Occurrences) -> None:
        """Keep a rename's occurrences, and cache two questions that are asked of each family."""
        self._found, self._project = found, found.project
        self._defines_family = cache(self._find_if_family_is_defined)
        self._platform_shares_family = cache(self._find_if_platform_shares)

    @cached_property
    def _outside_owners(self) -> dict[str, str]:
        """Map each old or new name that someone outside the project has to who that is."""
        renamed = self._found.renamed
        return owners.outside_owners(self._project, {*renamed, *renamed.values()})

    def members(self) -> list[str]:
        """List the names that fall under a family, and belong to someone else.

        A name is kept out of the list if its new name is already defined, by the project or outside
        it.
        """
        found = self._found
        return [
            old
            for old, new in found.renamed.items()
            if found.renaming(old).pattern.is_family
            # A stem, as in `LIB_##x`, is renamed with its family unless an outsider has that name.
            if old in self._outside_owners or not old.endswith("_")
            if new not in self._outside_owners and not found.staying_definitions(new)
            if self._is_foreign(old)
        ]

    def _is_foreign(self, name: str) -> bool:
        """Whether a name in a family belongs to a compiler, a platform, CMake or a library."""
        found, project, occurrences = self._found, self._project, self._found.of(name)
        definitions = [other.definition for other in found.defining(name) if other.definition]
        family = found.renaming(name).pattern
        has_directive = any(definition.macro for definition in definitions)
        if self._stays_in_export_header(name) and not has_directive:
            return True
        if is_known_switch(project, name, occurrences) and self._defines_family(family):
            return True
        if definitions:
            return name in self._outside_owners and self._only_sets_or_stands_in(name, definitions)
        if owners.belongs_to_cmake_or_a_package(project, occurrences):
            return True
        if name in self._outside_owners:
            is_declared = owners.is_declared(project, occurrences)
            return not is_declared or not self._is_declared_without_outside_header(name)
        if not self._defines_family(family):
            return False  # the whole family comes from outside, as when a plugin follows its SDK
        if self._platform_shares_family(family):
            return not self._is_ours(name) and not owners.is_documented_switch(occurrences)
        return self._is_only_used_with_outside_headers(name) and not self._is_ours(name)

    def _stays_in_export_header(self, name: str) -> bool:
        """Whether CMake's `generate_export_header` makes a name, and will go on making it.

        It builds `LIB_EXPORT` and others from the base `LIB`, so they change only if that does.
        """
        if not (base := owners.export_header_base(self._project, name)):
            return False
        # The base may start with a `PREFIX_NAME`, which is then the word that gets renamed.
        prefixes = [base[: index + 1] for index, letter in enumerate(base) if letter == "_"]
        return not any(word in self._found.renamed for word in (base, *prefixes))

    def _only_sets_or_stands_in(self, name: str, definitions: Sequence[Definition]) -> bool:
        """Whether the project's definitions of someone else's name leave it that owner's.

        They do if all are flags or defaults, or if some build uses the name without them.
        """
        is_only_set = all(d.is_default or not d.macro for d in definitions)
        return is_only_set or bool(self._uses_without_our_definition(name))

    def _is_only_used_with_outside_headers(self, name: str) -> bool:
        """Whether code uses a name, and only in files that include a header which may give it."""
        occurrences = self._found.of(name)
        uses = [use for use in occurrences if use.is_code]
        sources = {use.source for use in uses}
        return (
            any(map(is_use_of_macro, occurrences))
            and any(not use.directive_keyword for use in uses)
            and all(includes_foreign_header(self._project, source) for source in sources)
        )

    def _is_declared_without_outside_header(self, name: str) -> bool:
        """Whether a file that includes no outside header declares the name.

        Elsewhere, a declaration of a platform's function may only repeat the platform's.
        """
        uses = (use for use in self._found.of(name) if use.is_code and use.is_declaration)
        return any(not includes_foreign_header(self._project, use.source) for use in uses)

    def _is_ours(self, name: str) -> bool:
        """Whether a name is the project's own, although the project never defines it.

        It is if the project offers it as a switch, declares it, builds it with `##`, or has a build
        tool work it out, as CMake's `generate_export_header(foo)` does FOO_EXPORT.
        """
        occurrences = self._found.of(name)
        return (
            owners.is_offered_as_switch(occurrences)
            or owners.is_declared(self._project, occurrences)
            or bool(self._project.macros.where_build_derives(name))
            or name in self._found.built_by_pastes
        )

    def _find_if_family_is_defined(self, family: Pattern) -> bool:
        """Whether the project defines any member of a family, under its old or its new name.

        New names count, or a second run would rename what the first one spared.
        """
        found = self._found
        if any(found.renaming(n).pattern == family and found.defining(n) for n in found.names):
            return True
        # This pattern only serves to match new names.
        new_family = Pattern(family.new, family.new)
        members = self._project.macros.matching(filter(None, [new_family.needle]), new_family.fits)
        return any(member.is_definition for member in members)

    def _find_if_platform_shares(self, family: Pattern) -> bool:
        """Whether a platform has very many names in a family, or one that the code only uses."""
        theirs = {name for name in platform_names_with(family.needle) if family.fits(name)}
        used = (name for name in theirs.intersection(self._found.names))
        return (
            any(not self._found.defining(name) for name in used)
            or len(theirs) > _MANY_PLATFORM_NAMES
        )

    def _uses_without_our_definition(self, name: str) -> list[Occurrence]:
        """List the uses that some build compiles without the project's definition."""
        found = self._found
        definitions = [other.definition for other in found.defining(name) if other.definition]
        uses = list(owners.uses_beyond_definitions(found.changing(name), definitions))
        # If the project also declares the name, say as a function, those builds may use that.
        return [] if uses and owners.is_declared(self._project, found.of(name)) else uses

    def refuse_stand_ins(self) -> Iterator[Finding]:
        """Refuse to rename a macro that only some builds take from the project."""
        found = self._found
        for old, new in found.renamed.items():
            # In a family, such names are left as foreign instead.
            if found.renaming(old).pattern.is_family or old in found.rule.allowed_collisions:
                continue
            defining = [o for o in found.changing(old) if o.role is Role.DEFINED and o.definition]
            if old == new or not defining or found.staying_definitions(new):
                continue
            if (owner := self._real_owner(old, defining)) and (
                uses := self._uses_without_our_definition(old)
            ):
                yield Finding(
                    Severity.ERROR,
                    f"{old} only stands in for the one of {owner}, which some builds take here",
                    found.place(uses[0]),
                    f"Define {new} for those builds first. If this definition serves every "
                    f"build, pass --allow-collision {old}.",
                    (found.place(defining[0], f"{old} is defined here"),),
                    code=FindingCode.STAND_IN,
                    subject=old,
                )

    def _real_owner(self, name: str, defining: list[Occurrence]) -> str | None:
        """Name who has the real macro that the project only has stand-ins for, if anyone."""
        definitions = [other.definition for other in defining if other.definition]
        # As in `#ifdef _WIN32` / `#define X 1` / `#else` / `#include <unistd.h>`, where the other
        # platforms are taken to get X from that header.
        is_beside_a_header = all(
            owners.stands_in_for_a_header(self._project, d) for d in definitions
        )
        return self._outside_owners.get(name) or (
            "another platform" if is_beside_a_header else None
        )
