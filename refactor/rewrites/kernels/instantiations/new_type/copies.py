"""The new type's instantiations so far: which a copy would repeat, and where each goes."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from refactor.codes import FindingCode
from refactor.model.project import Project
from refactor.model.system_macros import is_reserved
from refactor.model.system_types import LIBRARY_FLOATS, is_platform_type
from refactor.model.templates.census import Census, instantiates_or_specializes
from refactor.model.templates.entries import Entries, Entry
from refactor.model.templates.meanings import without_name
from refactor.plan import Attention, Claims, Edit, Finding, Mend, Place, Severity
from refactor.rewrites.kernels.instantiations.additions import BY_HAND, Additions
from refactor.rewrites.kernels.instantiations.new_type.guards import habitual_condition, outside_of
from refactor.rewrites.kernels.instantiations.new_type.options import NewTypes
from refactor.rewrites.kernels.instantiations.new_type.substitution import TypeSwap
from refactor.rewrites.kernels.instantiations.sites import LineSite, beside, condition_for_types
from refactor.rewrites.left import Left
from refactor.syntax.cpp.operands import is_name
from refactor.syntax.cpp.signatures import Words, words
from refactor.syntax.preprocessor.conditions import Condition
from refactor.syntax.preprocessor.keywords import BUILT_IN_TYPES
from refactor.syntax.preprocessor.logic import not_implied_by
from refactor.syntax.preprocessor.tokens import decode, spell
from refactor.syntax.source import Source

_PLACE_OF_ERROR = re.compile(r".*?\berror\b[^:]*: ")


class Copies:
    """The instantiations that one stage of a request adds for its new type, and those it leaves."""

    def __init__(self, project: Project, rule: NewTypes) -> None:
        """Prepare to instantiate a new type wherever an old one is: a stage's one request."""
        self.project, self.rule, (self.wish,) = project, rule, rule.wishes
        self.census = Census(
            project, [n for kernel_rule in rule.registering for n in kernel_rule.register]
        )
        self.types = TypeSwap(self.census, self.wish)
        self.additions = Additions(project, self.census.catalogue, self.census.translation_unit)
        self._causes = {failure.mend: failure.cause for failure in rule.failed}
        self._changes: list[Finding] = []
        self._left_places_by_cause: dict[tuple[str, str], list[Place]] = defaultdict(list)
        self._not_compiling: dict[str, list[Place]] = defaultdict(list)  # by their first errors
        self.has_met_old = False
        self.in_some_builds: list[Place] = []  # the siblings whose copy only some builds have

    def statements_with_old(self) -> Iterator[list[Entry]]:
        """Yield the entries of each statement or call in PATH that has the old type."""
        types = self.types
        for path in self.census.paths_among(self.project.cpp_scope):
            for entries in self.census.by_origin(path):
                wanted = (e for e in entries if self.types.covers_template(e.signature.names))
                if any(
                    types.has(e, types.old) or types.may_deduce_old_from_alias(e) for e in wanted
                ):
                    self.has_met_old = True  # so the old type is not reported as misspelt
                    yield entries

    def lengthen_list(
        self,
        source: Source,
        edit: Edit,
        start: int,
        additions: Sequence[tuple[LineSite, list[Entry]]],
    ) -> None:
        """Make an edit that lengthens a list of types, unless it has failed or is made already.

        `start` is where the old item or call starts, and `additions` are the entries that the edit
        makes at each site. May raise Left.
        """
        if not self.project.can_edit(source.path):
            raise Left("its list of types is outside PATH", "Widen PATH.")
        text = decode(source.data[source.line_start(start) : edit.start] + edit.text)
        # No log names a symbol to look for, so verification only checks that this compiles.
        mend = Mend(f"{self.wish}: {text}", source.path, text, must_define_symbol=False)
        if self.fails_to_build(mend, source, start) or any(edit in c.edits for c in self._changes):
            return
        for site, entries in additions:
            self.additions.record_and_include(site, entries, [self.types.new])
        self._changes.append(
            Finding(
                Severity.CHANGE,
                f"add {self.wish.new} to a list of types",
                self.project.place(source.path, edit.start),
                edits=(edit,),
                group=source.path,
                attention=Attention.INSERTED,
                code=FindingCode.INSTANTIATED,
                claims=Claims(mends=(mend,), needs_no_self_check=True),
            )
        )

    def not_yet_existing(self, site: LineSite, made: Sequence[Entry]) -> list[Entry]:
        """Pick the entries of a copy that do not exist yet, in this file or in another.

        Give none if the copy instantiates nothing for the new type. Raise Left if it declares
        nothing, or if a `##` joins only one word of a type such as `unsigned int`.
        """
        types = self.types
        if not made or any(entry.has_partial_paste for entry in made):
            raise Left("its macro does not take this type", BY_HAND)
        if not any(
            types.has(entry, types.new) for entry in made if instantiates_or_specializes(entry)
        ):
            return []
        for entry in made:
            self._check_no_outside_alias_may_repeat(site, entry)
        # An `extern template` defines nothing, so `repeats` would not notice a second one.
        declared = [e for e in self.census.instances(made[0].source.path) if e.signature.is_extern]
        return [
            entry
            for entry in made
            if not self.additions.repeats(site, [entry]) and not self._is_in_another_file(entry)
            if not (entry.signature.is_extern and any(map(entry.is_same_as, declared)))
        ]

    def _check_no_outside_alias_may_repeat(self, site: LineSite, entry: Entry) -> None:
        """Raise Left if the site's file may have an entry already, under an alias such as `real_t`.

        That is only feared of a built-in type, and of a name that the project does not declare.
        """
        if not entry.defines or not set(self.types.new) <= set(BUILT_IN_TYPES):
            return
        wanted = _arguments_or_parameters(entry)
        for other in self.additions.neighbours(site, entry.signature.names[-1:]):
            given = _arguments_or_parameters(other)
            if other.signature.names != entry.signature.names or len(given) != len(wanted):
                continue
            unlike = [
                (mine, theirs)
                for mine, theirs in zip(wanted, given, strict=True)
                if entry.scope.meaning(mine) != other.scope.meaning(theirs)
            ]
            if unlike and all(a == self.types.new and self._is_unknown_type(b) for a, b in unlike):
                _, alias = unlike[0]
                raise Left(f"{spell(alias)} may be an alias of it", BY_HAND)

    def _is_unknown_type(self, argument: Words) -> bool:
        """Whether an argument is one name that neither the project nor a platform is known to have.

        The old type is none, since the request says that it differs from the new one.
        """
        *qualifiers, name = argument
        is_one_name = all(word == "::" or is_name(word) for word in argument)
        if not is_one_name or argument == self.types.old or "std" in qualifiers:
            return False
        if "".join(argument).removeprefix("::") in LIBRARY_FLOATS:
            return False
        is_projects = self.project.declarations.of(name) or self.project.bindings.is_macro(name)
        return not (is_projects or is_platform_type(name) or is_reserved(name))

    def _is_in_another_file(self, entry: Entry) -> bool:
        """Whether another file already has this instantiation, as a file for the new type may.

        A file that instantiates the old type too does not count, as it is for other builds. A
        specialization always does: an instantiation could take its place in the linker.
        """
        if not entry.defines:
            return False
        name = entry.signature.names[-1:]
        others = [*self._in_files_without_old.mentioning(name), *self._specialized.mentioning(name)]
        return any(
            other.source != entry.source and other.scope.namespace == entry.scope.namespace
            for other in others
            if entry.clashes_with(other)
        )

    @cached_property
    def _in_files_with_new(self) -> dict[str, list[Entry]]:
        """The instantiations in the files that spell the new type."""
        paths = self.census.paths_among(self._paths_with_new)
        return {path: self.census.instances(path) for path in paths}

    @cached_property
    def _paths_with_new(self) -> list[str]:
        """The files that spell the new type."""
        # Search for its last name or number, as a file may leave out the qualifiers.
        word = next((w for w in reversed(self.types.new) if w[0].isalnum() or w[0] == "_"), "")
        return list(self.project.search([word], self.project.cpp_paths))

    @cached_property
    def _specialized(self) -> Entries:
        """The functions that are specialized in the files that spell the new type."""
        return Entries(self.census.specializations_among(self._paths_with_new))

    @cached_property
    def _in_files_without_old(self) -> Entries:
        """The instantiations in files that spell the new type and have none for just the old."""
        types = self.types
        return Entries(
            entry
            for entries in self._in_files_with_new.values()
            if not any(
                types.has(other, types.old) and not types.has(other, types.new) for other in entries
            )
            for entry in entries
            if entry.defines
        )

    @cached_property
    def _usual_conditions_of_old_and_new_type(self) -> tuple[Condition, Condition]:
        """The `#if`s that instantiations of the old type, and of the new one, usually stand in.

        An `#if` counts if most instantiations of the type stand in it, and most others do not.
        Only the files that spell the new type are counted.
        """
        every = [entry for entries in self._in_files_with_new.values() for entry in entries]
        found = []
        for wanted in (self.types.old, self.types.new):
            has = [self.types.has(entry, wanted) for entry in every]
            of_type = [entry for entry, has_it in zip(every, has, strict=True) if has_it]
            others = [entry for entry, has_it in zip(every, has, strict=True) if not has_it]
            found.append(habitual_condition(of_type, others))
        return found[0], found[1]

    def site_beside(self, sibling: Entry, *, may_leave_ifs: bool = True) -> LineSite:
        """Choose the site after a sibling, under the `#if`s that the new type needs.

        With `may_leave_ifs`, it lies past the `#endif` of those that only the old type needs.
        """
        site = beside(sibling)
        of_old, of_new = self._usual_conditions_of_old_and_new_type
        if may_leave_ifs:
            # At the top of the file no `#if` holds, so all that the old type needs are listed.
            top = site._replace(scope=site.scope._replace(offset=0))
            site = outside_of(site, of_old + condition_for_types(top, [self.types.old]))
        known = sibling.source.condition_at(site.scope.offset)
        site = site._replace(condition=not_implied_by(of_new, known))
        return site._replace(condition=site.condition + condition_for_types(site, [self.types.new]))

    def fails_to_build(self, mend: Mend, source: Source, start: int) -> bool:
        """Whether verification found that this copy does not compile.

        If so, note it for the warning.
        """
        if cause := self._causes.get(mend):
            label = " ".join(mend.text.replace("\\", " ").split())
            place = self.project.place(source.path, start, label=label)
            self._not_compiling[_PLACE_OF_ERROR.sub("", cause, count=1)].append(place)
        return bool(cause)

    def note_left_place(self, reason: Left, source: Source, start: int) -> None:
        """Note a place that gets no copy, under its cause."""
        self._left_places_by_cause[str(reason), reason.advice].append(
            self.project.place(source.path, start)
        )

    def findings(self) -> Iterator[Finding]:
        """Yield the changes, then one warning for each cause that left the new type out."""
        yield from self._changes
        # The self-check is spared: each copy was expanded and read back before it was added.
        for found in self.additions.findings():
            yield found._replace(claims=found.claims._replace(needs_no_self_check=True))
        for error, places in self._not_compiling.items():
            self._left_places_by_cause[
                f"it does not compile: {error}", "Mend that, and run again."
            ] = places
        for (cause, advice), (first, *others) in self._left_places_by_cause.items():
            count = f" in {len(others) + 1} places" if others else ""
            message = f"left {self.wish.new} out{count}: {cause}"
            yield Finding(
                Severity.WARNING,
                message,
                first,
                advice,
                tuple(others),
                code=FindingCode.NOT_INSTANTIATED,
            )


def _arguments_or_parameters(entry: Entry) -> list[Words]:
    """List an entry's template arguments, or the parameters' types from which they are deduced."""
    signature = entry.signature
    if arguments := signature.path[-1].arguments:
        return list(map(words, arguments))
    return [without_name(words(parameter)) for parameter in signature.parameters or ()]
