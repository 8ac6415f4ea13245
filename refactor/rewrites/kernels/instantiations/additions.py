"""Hands new instantiations to the writer with their includes, and knows what each unit has."""

from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache

from refactor.model.project import Project
from refactor.model.templates.catalogue import Catalogue
from refactor.model.templates.entries import Entries, Entry
from refactor.model.translation_unit import TranslationUnit
from refactor.plan import Finding, Mend
from refactor.rewrites.kernels.instantiations.sites import LineSite
from refactor.rewrites.kernels.instantiations.type_headers import include_types
from refactor.rewrites.kernels.instantiations.writer import InstantiationWriter, NewLine
from refactor.rewrites.left import Left
from refactor.rewrites.shared.includer import Includer
from refactor.syntax.cpp.signatures import Words
from refactor.syntax.preprocessor.logic import possible

BY_HAND = "Instantiate it by hand."


class Additions:
    """The instantiations that one rule adds, so that none is added twice."""

    def __init__(
        self, project: Project, catalogue: Catalogue, unit: Callable[[str], TranslationUnit]
    ) -> None:
        """Start with nothing added. `unit` gives the translation unit of a path."""
        self._project, self._catalogue = project, catalogue
        self._includer = cache(lambda path: Includer(unit(path)))
        self._writer = InstantiationWriter(project)
        self._paths_that_may_get_includes: dict[
            str, None
        ] = {}  # the files that may get an include, in order
        self.entries = Entries()

    def check_is_editable(self, site: LineSite) -> None:
        """Raise Left if no line may be added at the site."""
        source = site.scope.source
        # The site is just past the code that it follows, so the byte before it is tested.
        if not self._project.can_edit(source.path) or source.is_exempt(site.scope.offset - 1):
            reason = "its place is exempt, outside PATH or in a file under merge"
            raise Left(
                reason, BY_HAND, places=[self._project.place(source.path, site.scope.offset)]
            )

    def neighbours(self, site: LineSite, names: Collection[str]) -> list[Entry]:
        """List the definitions with these names that the site's file has, or is about to get.

        Only those count that some build reads together with the site.
        """
        unit = site.scope.name_lookup  # stands for the source file in which the site is read
        known = unit.source.condition_at(site.scope.offset) + site.condition
        had = (self._catalogue.in_file(unit.source.path), self.entries)
        return [
            entry
            for entries in had
            for entry in entries.mentioning(names)
            if entry.scope.name_lookup == unit and entry.defines
            if possible(entry.full_condition + known)
        ]

    def repeats(self, site: LineSite, entries: Sequence[Entry]) -> bool:
        """Whether some build would get one of the entries twice."""
        new = [entry for entry in entries if entry.defines]
        others = self.neighbours(site, {entry.signature.names[-1] for entry in new})
        return any(
            entry.clashes_with(old) and possible(old.variant_condition + entry.variant_condition)
            for entry in new
            for old in others
        )

    def is_in_only_some_builds(self, site: LineSite, entries: Sequence[Entry]) -> bool:
        """Whether the site's file has one of the entries, but not in every build of the site."""
        known = site.scope.source.condition_at(site.scope.offset) + site.condition
        for entry in entries:
            others = self.neighbours(site, entry.signature.names[-1:])
            conditions = [old.full_condition for old in others if entry.clashes_with(old)]
            if conditions and possible(known + entry.variant_condition, with_none_of=conditions):
                return True
        return False

    def put(
        self, site: LineSite, mend: Mend, entries: Sequence[Entry], types: Sequence[Words]
    ) -> None:
        """Write a mend's text at a site. May raise Left.

        `entries` are what the text declares, and `types` those whose headers it needs.
        """
        # Record the entries so that none is added twice, and include those headers.
        self.record_and_include(site, entries, types)
        self._writer.write(site, NewLine(mend.text, entries[0].template, mend=mend))

    def record_and_include(
        self, site: LineSite, entries: Sequence[Entry], types: Sequence[Words]
    ) -> None:
        """Record the entries that an edit will make at a site, so that none is added twice.

        Also include the headers of `types` there, if the file can be edited. May raise Left.
        """
        path = site.scope.source.path
        if self._project.can_edit(path):
            include_types(self._includer(path), types, site.scope.offset)
            # The dict is an ordered set, whose includes `findings` yields.
            self._paths_that_may_get_includes[path] = None
        self.entries.extend(
            e._replace(variant_condition=e.variant_condition + site.condition) for e in entries
        )

    def findings(self) -> Iterator[Finding]:
        """Yield the new instantiations, the includes that they need, and any warnings."""
        yield from self._writer.changes()
        # A file's includes join the group of its new lines: they are accepted together.
        for path in self._paths_that_may_get_includes:
            yield from (found._replace(group=path) for found in self._includer(path).findings())
        yield from self._writer.warnings()
