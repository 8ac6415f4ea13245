"""Copies each instantiation of the old type for the new one, and reads each copy back."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from refactor.codes import FindingCode
from refactor.model.definitions import Definition
from refactor.model.expansions import uses_through_other_macros
from refactor.model.project import Project
from refactor.model.system_types import CUDA_ALIASES, system_header_of
from refactor.model.templates.census import Census, instantiates_or_specializes
from refactor.model.templates.entries import Entries, Entry
from refactor.model.types import qualified_names
from refactor.plan import Attention, Claims, Edit, Finding, Mend, Place, Severity
from refactor.rewrites.kernels.instantiations.additions import BY_HAND, Additions
from refactor.rewrites.kernels.instantiations.new_type import lists
from refactor.rewrites.kernels.instantiations.new_type.by_hand import work_by_hand
from refactor.rewrites.kernels.instantiations.new_type.guards import habitual_condition, outside_of
from refactor.rewrites.kernels.instantiations.new_type.options import NewTypes
from refactor.rewrites.kernels.instantiations.new_type.substitution import TypeSwap
from refactor.rewrites.kernels.instantiations.sites import LineSite, beside, condition_for_types
from refactor.rewrites.left import Left
from refactor.syntax.cpp.blocks import Scope, blocks_around
from refactor.syntax.cpp.operands import is_name
from refactor.syntax.cpp.outline import item_at, split_items
from refactor.syntax.preprocessor.conditions import Condition, spelled_condition
from refactor.syntax.preprocessor.lexemes import MacroForm, lexemes, lexemes_of
from refactor.syntax.preprocessor.logic import not_implied_by
from refactor.syntax.preprocessor.tokens import Tokens, decode, encode, split_list
from refactor.syntax.source import Source

_PLACE_OF_ERROR = re.compile(r".*?\berror\b[^:]*: ")


def find_copies(
    project: Project, rule: NewTypes, *, is_from_command_line: bool
) -> Iterator[Finding]:
    """Yield one stage's new instantiations: those inside macros' bodies, or all the others.

    A stage has one request, `NEW like OLD`. The statements and calls that instantiate OLD are
    copied, and registrations that list it get NEW too.
    """
    copier = _Copier(project, rule)
    if rule.in_macros:
        copier.extend_macros()
    else:
        copier.copy_origins()
        copier.extend_registrations()
    yield from copier.findings()
    # Advice is given once, in the last stage, and not on every run of a rule file.
    if is_from_command_line and not rule.in_macros:
        yield from copier.spelling_warnings()
        if copier.in_some_builds:
            first, *others = copier.in_some_builds
            message = f"only some of the builds that have this also have {rule.wishes[0].new}"
            advice = "If all should, widen the #if around that instantiation."
            yield Finding(
                Severity.NOTE, message, first, advice, tuple(others), code=FindingCode.BY_HAND
            )
        yield from work_by_hand(project, rule.wishes[0])


class _Copier:
    """Copies an old type's instantiations for a new one, in one stage of a request."""

    def __init__(self, project: Project, rule: NewTypes) -> None:
        """Prepare to instantiate a new type wherever an old one is: a stage's one request."""
        self._project, self._rule, (self._wish,) = project, rule, rule.wishes
        self._census = Census(
            project, [n for kernel_rule in rule.registering for n in kernel_rule.register]
        )
        self._types = TypeSwap(self._census, self._wish)
        self._additions = Additions(project, self._census.catalogue, self._census.translation_unit)
        self._causes = {failure.mend: failure.cause for failure in rule.failed}
        self._changes: list[Finding] = []
        self._left_places_by_cause: dict[tuple[str, str], list[Place]] = defaultdict(list)
        self._not_compiling: dict[str, list[Place]] = defaultdict(list)  # by their first errors
        self._has_met_old = False
        self.in_some_builds: list[Place] = []  # the siblings whose copy only some builds have

    def _statements_with_old(self) -> Iterator[list[Entry]]:
        """Yield the entries of each statement or call in PATH that has the old type."""
        types = self._types
        for path in self._census.paths_among(self._project.cpp_scope):
            for entries in self._census.by_origin(path):
                wanted = (e for e in entries if self._types.covers_template(e.signature.names))
                if any(
                    types.has(e, types.old) or types.may_deduce_old_from_alias(e) for e in wanted
                ):
                    self._has_met_old = True  # so the old type is not reported as misspelt
                    yield entries

    def copy_origins(self) -> None:
        """Copy each statement or macro call that instantiates for the old type."""
        for entries in self._statements_with_old():
            source, origin = entries[0].source, entries[0].origin
            try:
                if not source.is_exempt(origin.start):
                    self._copy_origin(entries[0])
            except Left as reason:
                self._note_left_place(reason, source, origin.start)

    def _copy_origin(self, sibling: Entry) -> None:
        """Copy the statement or call that makes a sibling, with the new type for the old.

        If some of what the copy makes exists already, add the type to the call instead. May raise
        Left. A copy that verification refused in an earlier try is not made again.
        """
        source, origin, types = sibling.source, sibling.origin, self._types
        scope = sibling.scope._replace(namespace=origin.namespace)
        # `places` are where the old type is spelled, and `text` has the new type there.
        if not (places := types.places(origin.tokens, scope)):
            return  # the type stands in a macro's body
        text = types.applied(source.data, origin.tokens, places)
        made = self._census.catalogue.expanded(lexemes_of(text), scope, origin)
        site = self._site_beside(sibling)
        if not (fresh := self._not_yet_existing(site, made)):
            if self._additions.is_in_only_some_builds(site, made):
                self.in_some_builds.append(self._project.place(source.path, origin.start))
            return
        # No log names a symbol to look for, so verification only checks that this compiles.
        mend = Mend(f"{self._wish}: {text}", source.path, text, must_define_symbol=False)
        if len(fresh) < len(made):
            self._extend_call(sibling, site, [place.tokens for place in places])
        elif not self._fails_to_build(mend, source, origin.start):
            self._additions.check_is_editable(site)
            self._additions.put(site, mend, made, [types.new])

    def _extend_call(self, sibling: Entry, site: LineSite, places: Sequence[Tokens]) -> None:
        """Add the new type to a macro call that takes a list of types, after `places[0]`.

        A copy of the call would repeat the other types. Raise Left unless the longer call adds
        nothing but new entries.
        """
        source, origin = sibling.source, sibling.origin
        arguments, _ = split_list(origin.tokens, opening=1) or ([], 0)
        scope, catalogue = site.scope._replace(offset=origin.start), self._census.catalogue
        # The old type must be a whole argument, and the new one must need no `#if` of its own.
        if sibling.calls and places[0] in arguments and not site.condition:
            edit = lists.after_argument(source, places[0], self._wish.new)
            data = (
                source.data[origin.start : edit.start]
                + edit.text
                + source.data[edit.end : origin.end]
            )
            made = catalogue.expanded(lexemes_of(decode(data)), scope, origin)
            had = catalogue.expanded(lexemes(source.data, origin.tokens), scope, origin)
            fresh = self._not_yet_existing(site, made) if made else []
            if fresh and len(made) == len(had) + len(fresh):
                self._lengthen_list(source, edit, origin.start, [(site, fresh)])
                return
        raise Left("a copy of this call would repeat some of what exists", BY_HAND)

    def extend_macros(self) -> None:
        """Add the new type to each macro whose body lists instantiations of the old one."""
        bindings, pending = self._project.bindings, dict[Definition, Entry]()
        for first, *_ in self._statements_with_old():
            # `macros` lacks a macro with no parameters, which the first token may name.
            for name in dict.fromkeys([*first.macros, first.origin.tokens[0].text]):
                for definition in bindings.at(name, first.source, first.origin.start):
                    pending.setdefault(definition, first)
        for definition, entry in pending.items():
            macro = definition.macro
            if macro:
                for item in split_items(macro.body):
                    try:
                        self._extend_macro(definition, item.tokens, entry)
                    except Left as reason:
                        self._note_left_place(reason, definition.source, item.start)

    def _extend_macro(self, definition: Definition, item: Tokens, example: Entry) -> None:
        """Repeat an item of a macro's body for the new type, if each call can take that.

        Each call is expanded three ways: with only the copy, with an empty body, and with the item
        and its copy. May raise Left.
        """
        source, form, types = definition.source, definition.form, self._types
        places = types.places(item, example.scope)
        parameters = form.parameters or () if form else ()
        # A macro's parameter stands for its argument, even if it is named like the old type.
        places = [place for place in places if place.tokens[0].text not in parameters]
        if not form or not places or source.is_exempt(item[0].start):
            return
        text, catalogue = types.applied(source.data, item, places), self._census.catalogue
        copy_only, empty = form._replace(body=tuple(lexemes_of(text))), form._replace(body=())
        additions, total, separator = [], 0, ""
        item_and_copy = form._replace(body=(*lexemes(source.data, item), *lexemes_of(f" {text}")))
        for caller in self._statements_expanding(definition):
            tokens = lexemes(caller.source.data, caller.origin.tokens)
            scope = caller.scope._replace(namespace=caller.origin.namespace)
            made, made_without, made_by_both = (
                catalogue.expanded(tokens, scope, caller.origin, {form: body})
                for body in (copy_only, empty, item_and_copy)
            )
            if len(made_by_both) <= len(made) and item[-1].text != ";":
                # Item and copy were read as one declaration, so they need a `;` between them.
                separator = ";"
            made = [entry for entry in made if not any(map(entry.is_same_as, made_without))]
            if any(map(instantiates_or_specializes, made)):
                # The macro makes the copy where it is called, under the call's `#if`s.
                site = self._site_beside(caller, may_leave_ifs=False)
                additions.append((site, self._not_yet_existing(site, made)))
                total += len(made)
        fresh = [entry for _, entries in additions for entry in entries]
        if not fresh or not any(types.covers_template(entry.signature.names) for entry in fresh):
            return
        if len(fresh) < total:
            raise Left("some calls of this macro would repeat an instantiation", BY_HAND)
        if not all(types.covers_template(entry.signature.names) for entry in fresh):
            raise Left("this list also serves other templates", BY_HAND)
        if condition := next((site.condition for site, _ in additions if site.condition), None):
            raise Left(
                f"it needs {spelled_condition(condition)}, and a macro can hold no #if", BY_HAND
            )
        if self._fills_enum_or_table(definition.name):
            raise Left("this list also fills an enum or a table, whose items would move", BY_HAND)
        # A copy of `X(kF32, float)` repeats the tag kF32, which a `case` made from it cannot bear.
        if (tag := self._tag_of_row(item, form, fresh)) and self._has_other_uses(definition):
            raise Left(f"this list also makes code that needs another name than {tag}", BY_HAND)
        edit = lists.after_item(source, item, text, separator)
        self._lengthen_list(source, edit, item[0].start, additions)

    def _tag_of_row(self, item: Tokens, form: MacroForm, made: Sequence[Entry]) -> str | None:
        """Give a name that only this row of a list has, as the kF32 of `X(kF32, float)`.

        A template argument of the instantiations that the row has `made` is no such name.
        """
        arguments, _ = split_list(item, opening=1) or ([], 0)
        parts = (part for entry in made for part in entry.signature.path)
        used = {t.text for part in parts for given in part.arguments or () for t in given}
        # Nor is the type that is being copied, whose name is the last word of its spelling.
        used.add(self._types.old[-1])
        body = [token.text for token in form.body]
        for argument in arguments:
            name = argument[-1].text if argument else ""
            is_unique = is_name(name) and body.count(name) == 1 and name not in used
            if is_unique and not any(d.is_type for d in self._project.declarations.of(name)):
                return name
        return None

    def _has_other_uses(self, definition: Definition) -> bool:
        """Whether a list is used for more than instantiations, such as the cases of a `switch`."""
        instantiating = {
            (e.source.path, e.origin.start) for e in self._statements_expanding(definition)
        }
        return any(
            not (item := item_at(use.source, use.start))
            or (use.path, item.start) not in instantiating
            for use in uses_through_other_macros(self._project, [definition.name])
        )

    def _fills_enum_or_table(self, macro: str) -> bool:
        """Whether a macro is used in an enum or an initializer, whose items would move."""
        for use in uses_through_other_macros(self._project, [macro]):
            block = next(blocks_around(use.source, use.start), None)
            if block and (block.scope is Scope.ENUM or block.is_initializer):
                return True
        return False

    def _statements_expanding(self, definition: Definition) -> Iterator[Entry]:
        """Yield the first entry of each statement that may expand a macro, in any file."""
        census = self._census
        readers = sorted(self._project.includes.readers(definition.path))
        for path in census.paths_among(readers):
            for first, *_ in census.by_origin(path):
                # `macros` lacks a macro with no parameters, which the first token may name.
                if definition.name in (*first.macros, first.origin.tokens[0].text):
                    yield first

    def _lengthen_list(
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
        if not self._project.can_edit(source.path):
            raise Left("its list of types is outside PATH", "Widen PATH.")
        text = decode(source.data[source.line_start(start) : edit.start] + edit.text)
        # No log names a symbol to look for, so verification only checks that this compiles.
        mend = Mend(f"{self._wish}: {text}", source.path, text, must_define_symbol=False)
        if self._fails_to_build(mend, source, start) or any(edit in c.edits for c in self._changes):
            return
        for site, entries in additions:
            self._additions.record_and_include(site, entries, [self._types.new])
        self._changes.append(
            Finding(
                Severity.CHANGE,
                f"add {self._wish.new} to a list of types",
                self._project.place(source.path, edit.start),
                edits=(edit,),
                group=source.path,
                attention=Attention.INSERTED,
                code=FindingCode.INSTANTIATED,
                claims=Claims(mends=(mend,), needs_no_self_check=True),
            )
        )

    def extend_registrations(self) -> None:
        """Add the new type to each kernel registration that lists the old one."""
        for rule in self._rule.registering:
            for path in list(self._project.search(rule.register, self._project.cpp_scope)):
                lacking = lists.registrations_lacking(self._census, rule, self._types, path)
                for _, source, argument, text in lacking:
                    self._has_met_old = True  # so the old type is not reported as misspelt
                    start = argument[0].start
                    try:
                        if not source.is_exempt(start):
                            self._lengthen_list(
                                source,
                                lists.after_argument(source, argument, text),
                                start,
                                additions=[],
                            )
                    except Left as reason:
                        self._note_left_place(reason, source, start)

    def _not_yet_existing(self, site: LineSite, made: Sequence[Entry]) -> list[Entry]:
        """Pick the entries of a copy that do not exist yet, in this file or in another.

        Give none if the copy instantiates nothing for the new type. Raise Left if it declares
        nothing, or if a `##` joins only one word of a type such as `unsigned int`.
        """
        types = self._types
        if not made or any(entry.has_partial_paste for entry in made):
            raise Left("its macro does not take this type", BY_HAND)
        if not any(
            types.has(entry, types.new) for entry in made if instantiates_or_specializes(entry)
        ):
            return []
        # An `extern template` defines nothing, so `repeats` would not notice a second one.
        declared = [e for e in self._census.instances(made[0].source.path) if e.signature.is_extern]
        return [
            entry
            for entry in made
            if not self._additions.repeats(site, [entry]) and not self._is_in_another_file(entry)
            if not (entry.signature.is_extern and any(map(entry.is_same_as, declared)))
        ]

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
        paths = self._census.paths_among(self._paths_with_new)
        return {path: self._census.instances(path) for path in paths}

    @cached_property
    def _paths_with_new(self) -> list[str]:
        """The files that spell the new type."""
        # Search for its last name or number, as a file may leave out the qualifiers.
        word = next((w for w in reversed(self._types.new) if w[0].isalnum() or w[0] == "_"), "")
        return list(self._project.search([word], self._project.cpp_paths))

    @cached_property
    def _specialized(self) -> Entries:
        """The functions that are specialized in the files that spell the new type."""
        return Entries(self._census.specializations_among(self._paths_with_new))

    @cached_property
    def _in_files_without_old(self) -> Entries:
        """The instantiations in files that spell the new type and have none for just the old."""
        types = self._types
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
        for wanted in (self._types.old, self._types.new):
            has = [self._types.has(entry, wanted) for entry in every]
            of_type = [entry for entry, has_it in zip(every, has, strict=True) if has_it]
            others = [entry for entry, has_it in zip(every, has, strict=True) if not has_it]
            found.append(habitual_condition(of_type, others))
        return found[0], found[1]

    def _site_beside(self, sibling: Entry, *, may_leave_ifs: bool = True) -> LineSite:
        """Choose the site after a sibling, under the `#if`s that the new type needs.

        With `may_leave_ifs`, it lies past the `#endif` of those that only the old type needs.
        """
        site = beside(sibling)
        of_old, of_new = self._usual_conditions_of_old_and_new_type
        if may_leave_ifs:
            # At the top of the file no `#if` holds, so all that the old type needs are listed.
            top = site._replace(scope=site.scope._replace(offset=0))
            site = outside_of(site, of_old + condition_for_types(top, [self._types.old]))
        known = sibling.source.condition_at(site.scope.offset)
        site = site._replace(condition=not_implied_by(of_new, known))
        return site._replace(
            condition=site.condition + condition_for_types(site, [self._types.new])
        )

    def _fails_to_build(self, mend: Mend, source: Source, start: int) -> bool:
        """Whether verification found that this copy does not compile.

        If so, note it for the warning.
        """
        if cause := self._causes.get(mend):
            label = " ".join(mend.text.replace("\\", " ").split())
            place = self._project.place(source.path, start, label=label)
            self._not_compiling[_PLACE_OF_ERROR.sub("", cause, count=1)].append(place)
        return bool(cause)

    def _note_left_place(self, reason: Left, source: Source, start: int) -> None:
        """Note a place that gets no copy, under its cause."""
        self._left_places_by_cause[str(reason), reason.advice].append(
            self._project.place(source.path, start)
        )

    def findings(self) -> Iterator[Finding]:
        """Yield the changes, then one warning for each cause that left the new type out."""
        yield from self._changes
        # The self-check is spared: each copy was expanded and read back before it was added.
        for found in self._additions.findings():
            yield found._replace(claims=found.claims._replace(needs_no_self_check=True))
        for error, places in self._not_compiling.items():
            self._left_places_by_cause[
                f"it does not compile: {error}", "Mend that, and run again."
            ] = places
        for (cause, advice), (first, *others) in self._left_places_by_cause.items():
            count = f" in {len(others) + 1} places" if others else ""
            message = f"left {self._wish.new} out{count}: {cause}"
            yield Finding(
                Severity.WARNING,
                message,
                first,
                advice,
                tuple(others),
                code=FindingCode.NOT_INSTANTIATED,
            )

    def spelling_warnings(self) -> Iterator[Finding]:
        """Warn where the old or the new type may be misspelt, as the project has no trace of it."""
        project, wish = self._project, self._wish
        # Where PATH spells the new type already, there may just be nothing left to copy.
        if not self._has_met_old and not any(project.search([wish.new], project.cpp_scope)):
            message = f"nothing in PATH is instantiated for {wish.old}"
            advice = "`pdrefactor instances` lists the types."
            yield Finding(Severity.WARNING, message, None, advice, code=FindingCode.NO_MATCH)
        for name in qualified_names(self._types.new):
            word = name.rpartition("::")[2]
            is_known = system_header_of(CUDA_ALIASES.get(name, name)) or re.fullmatch(
                r"u?int\d+_t|size_t", word
            )
            # Read the files as they were before any rule, since the copies spell the new type.
            before = (
                project.texts.read(path) for path in project.search([word], project.cpp_paths)
            )
            if not is_known and not any(encode(word) in text for text in before):
                message = f"nothing in the project declares or uses {name}"
                advice = "Check its spelling, or declare it before the next build."
                yield Finding(Severity.WARNING, message, None, advice, code=FindingCode.NOT_DEFINED)
