"""Puts the parts of a retirement together, file by file."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from refactor.errors import nearest
from refactor.model.definitions import Definer
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.plan import Attention, Edit, Finding, Place, Proof, Severity
from refactor.rewrites.folding import folded, name_list, place_of
from refactor.rewrites.groups import Groups
from refactor.rewrites.out_of_reach import find_out_of_reach
from refactor.rewrites.retire import build_files
from refactor.rewrites.retire.assumptions import check_assumption
from refactor.rewrites.retire.code import CodeEditor
from refactor.rewrites.retire.cuts import Change, tidied
from refactor.rewrites.retire.indirect import find_indirect_uses, passed_names
from refactor.rewrites.retire.leftovers import leftovers
from refactor.rewrites.retire.mentions import AS_ARGUMENT, IN_MESSAGE, Cause, cause_of
from refactor.rewrites.retire.options import Retire, Way
from refactor.rewrites.retire.retired import Retired, retired_as
from refactor.rewrites.retire.uses import Replacer
from refactor.rewrites.words import is_build_variable, is_plain_word, stands_for_macro
from refactor.syntax.conditions import Unbalanced
from refactor.syntax.languages import Language, records_history
from refactor.syntax.regions import Context
from refactor.syntax.tokens import decode


def find_all(project: Project, rule: Retire, *, is_new: bool) -> Iterator[Finding]:
    found = [
        o
        for o in project.macros.matching(rule.triggers, rule.of)
        if not records_history(o.path) and o.context is not Context.FILE_NAME
    ]
    retiring = _Retiring(project, rule, found)
    yield from retiring.findings()
    yield from find_out_of_reach(
        project, rule.triggers, rule.of if project.is_whole else lambda _: False
    )
    for retirement in rule.retirements if is_new else ():
        if not any(rule.of(name) == retirement for name in retiring.retired):
            known = {definition.name for definition in project.macros.all_definitions()}
            match = nearest(retirement.pattern.old, known)
            yield Finding(
                Severity.WARNING if match and project.is_whole else Severity.NOTE,
                f"{retirement.pattern.old} matches nothing",
                advice=f"Did you mean {match}?" if match else "",
            )


class _Retiring:
    def __init__(self, project: Project, rule: Retire, occurrences: list[Occurrence]) -> None:
        self._project, self._rule = project, rule
        self._by_name: dict[str, list[Occurrence]] = defaultdict(list)
        for occurrence in occurrences:
            self._by_name[occurrence.name].append(occurrence)
        self.retired: dict[str, Retired] = {}
        self._scopes: dict[str, list[set[str] | None]] = {}
        for name, own in self._by_name.items():
            definitions = [other.definition for other in own if other.definition]
            retirement = rule.of(name)
            assert retirement
            # A family passes over what is no macro, and over include guards.
            is_macro = any(other.role in (Role.DEFINED, Role.TESTED) for other in own) or (
                retirement.way is Way.REPLACE and not any(o.is_declaration for o in own)
            )
            is_guard = any(d.is_include_guard and not d.is_default for d in definitions)
            if not retirement.pattern.is_family or (is_macro and not is_guard):
                self.retired[name] = retired_as(name, retirement, definitions)
        self._occurrences = [
            other
            for other in occurrences
            if other.name in self.retired and not self._is_namesake(other)
        ]
        self._left: dict[Cause, list[Occurrence]] = defaultdict(list)
        self._leftovers: dict[Cause, list[Place]] = defaultdict(list)
        self._problems: list[Finding] = []

    def _is_namesake(self, occurrence: Occurrence) -> bool:
        """Whether this is a word, or an identifier where no macro of that name can be seen."""
        own, macros = self._by_name[occurrence.name], self._project.macros
        if occurrence.context is not Context.CODE:
            return is_plain_word(occurrence.name) and not stands_for_macro(
                self._project, occurrence, is_variable=is_build_variable(own)
            )
        if occurrence.role is not Role.EXPANDED:
            return False
        scopes = self._scopes.get(occurrence.name)
        if scopes is None:
            scopes = self._scopes[occurrence.name] = [
                macros.visible_in(o.definition) for o in own if o.definition
            ]
        return bool(scopes) and all(scope and occurrence.path not in scope for scope in scopes)

    def findings(self) -> Iterator[Finding]:
        project, keeps = self._project, self._rule.keep_definitions
        meant: dict[str, list[Occurrence]] = defaultdict(list)
        for occurrence in self._occurrences:
            meant[occurrence.name].append(occurrence)
        refusals = [
            finding
            for name, retired in self.retired.items()
            for finding in check_assumption(project, retired, meant[name], keeps_definitions=keeps)
        ]
        yield from refusals
        if any(finding.severity is Severity.ERROR for finding in refusals):
            return
        unexpanded, mixed, quoted = passed_names(project, self._occurrences)
        self._left[IN_MESSAGE] += quoted
        self._left[AS_ARGUMENT] += unexpanded
        for use in mixed:
            message = (
                f"cannot resolve this use of {use.name}: the macro that it is passed to both "
                "pastes and expands it"
            )
            self._problems.append(
                folded(project, Severity.ERROR, message, "Change it by hand.", [use])
            )
        spared = {occurrence[:2] for occurrence in (*unexpanded, *mixed)}
        changes: list[Finding] = []
        for path, in_file in groupby(
            (o for o in self._occurrences if o[:2] not in spared), lambda o: o.path
        ):
            occurrences = list(in_file)
            if project.in_scope(path) and project.obstacle(path):
                yield project.obstruction(path, occurrences[0].start)
            elif project.in_scope(path):
                changes += self._edit(occurrences)
        yield from self._problems
        yield from self._grouped(changes)
        yield from self._warnings()
        if changes:
            yield from find_indirect_uses(project, self.retired, keeps_definitions=keeps)

    def _edit(self, occurrences: list[Occurrence]) -> list[Finding]:
        source, project = occurrences[0].source, self._project
        try:
            changes, exact, left = (
                self._in_code(occurrences)
                if source.language is Language.CPP
                else self._in_build(occurrences)
            )
        except Unbalanced as fault:
            place = project.place(source.path, fault.directive.start)
            self._problems.append(
                Finding(
                    Severity.ERROR,
                    f"cannot follow the conditionals: {fault}",
                    place,
                    "Mend the file.",
                )
            )
            return []
        for occurrence in (
            o for o in left if not source.is_exempt(o.start) and not self._rule.keep_definitions
        ):
            if cause := cause_of(occurrence):
                self._left[cause].append(occurrence)
        for cause, change in leftovers(source, changes) if changes else ():
            self._leftovers[cause].append(
                project.place(source.path, change.start, label=min(change.names))
            )
        provable = [Edit(source.path, *change[:3], Proof.SAME_TOKENS) for change in exact]
        edits = [Edit(source.path, *change[:3], Proof.SAME_TOKENS) for change in changes]
        absorbed, findings = tuple(set(provable) - set(edits)), []
        kept = set(provable)
        for change, edit in zip(changes, edits, strict=True):
            if edit not in kept:
                edit, absorbed = edit._replace(proof=Proof.BUILDS, absorbed=absorbed), ()
            is_build = source.language is not Language.CPP
            findings.append(
                Finding(
                    Severity.CHANGE,
                    f"{change.action} {', '.join(sorted(change.names))}",
                    project.place(source.path, change.start, change.end),
                    edits=(edit,),
                    group=" ".join(sorted(change.names)),
                    attention=Attention.BUILD_FILE
                    if is_build
                    else Attention.REWRITTEN
                    if change.action == "simplify"
                    else None,
                    assumes=tuple(
                        self._assumption(name)
                        for name in change.names
                        if self.retired[name].way in (Way.ALWAYS, Way.NEVER)
                    ),
                )
            )
        return findings

    def _assumption(self, name: str) -> tuple[str, str | None]:
        retired = self.retired[name]
        return name, decode(retired.text or b"1") if retired.is_defined else None

    def _in_code(
        self, occurrences: list[Occurrence]
    ) -> tuple[list[Change], list[Change], list[Occurrence]]:
        """Return the changes, those that keep every token, and what is left."""
        project, keeps = self._project, self._rule.keep_definitions
        editor = CodeEditor(
            occurrences,
            self.retired,
            Replacer(self.retired, self._calls_only),
            keeps_definitions=keeps,
        )
        for use, reason in editor.problems:
            cause, advice = reason.args
            self._problems.append(
                Finding(
                    Severity.ERROR,
                    f"cannot resolve this use of {use.name}: {cause}",
                    place_of(project, use),
                    advice,
                )
            )
        for use, effect in editor.effects:
            self._problems.append(
                folded(
                    project,
                    Severity.WARNING,
                    f"this call {effect}, which may have a side effect",
                    "Check the call.",
                    [use],
                )
            )
        changes = exact = editor.changes
        if any(change.action == "replace" for change in changes) or not all(
            r.is_exact for r in self.retired.values()
        ):
            retired = {name: own for name, own in self.retired.items() if own.is_exact}
            exact = CodeEditor(
                occurrences,
                retired,
                Replacer(retired, self._calls_only),
                keeps_definitions=keeps,
                is_exact=True,
            ).changes
        return changes, exact, [other for other in occurrences if not editor.is_dealt_with(other)]

    def _calls_only(self, name: str) -> bool:
        macros = (other.defined_macro for other in self._by_name[name] if other.keyword == "define")
        return any(macro and macro.parameters is not None for macro in macros)

    def _in_build(
        self, occurrences: list[Occurrence]
    ) -> tuple[list[Change], list[Change], list[Occurrence]]:
        source, cuts, edits, left = occurrences[0].source, [], list[Change](), []
        for occurrence in occurrences:
            definition = occurrence.definition
            is_undefining = occurrence.context is Context.SCRIPT and source.data.endswith(
                b"-U", 0, occurrence.start
            )
            is_flag = is_undefining or (definition and definition.definer is Definer.BUILD_FILE)
            is_free = not (self._rule.keep_definitions or source.is_exempt(occurrence.start))
            if not (span := build_files.removal(occurrence) if is_flag and is_free else None):
                left.append(occurrence)
                continue
            change = Change(*span, b"", frozenset([occurrence.name]), "remove")
            if all(source.line_start(offset) == offset for offset in span):
                cuts.append(change)
            elif edits and change.start < edits[-1].end:
                edits[-1] = edits[-1]._replace(end=max(change.end, edits[-1].end))
            else:
                edits.append(change)
        cuts = list(tidied(source, cuts))
        changes = sorted(
            cuts + [e for e in edits if not any(c.start <= e.start < c.end for c in cuts)]
        )
        left = [
            o for o in left if not any(change.start <= o.start < change.end for change in changes)
        ]
        return changes, [c for c in changes if all(self.retired[n].is_exact for n in c.names)], left

    def _grouped(self, changes: list[Finding]) -> Iterator[Finding]:
        """A name's changes are one question, unless its definitions stay."""
        groups = Groups()
        for first, *others in (change.group.split() for change in changes):
            for other in others:
                groups.join(first, other)
        whole = {
            groups.leader(c.group.split()[0]) for c in changes if c.message.startswith("remove")
        }
        for change in changes:
            leader = groups.leader(change.group.split()[0])
            yield change._replace(
                group=leader if leader in whole else f"{leader} in {change.edits[0].path}"
            )

    def _warnings(self) -> Iterator[Finding]:
        for (message, advice), places in self._left.items():
            if places := [place for place in places if self._project.in_scope(place.path)]:
                yield folded(
                    self._project,
                    Severity.WARNING,
                    message.format(name_list(places)),
                    advice,
                    places,
                )
        for (message, advice), (first, *others) in self._leftovers.items():
            yield Finding(Severity.WARNING, message, first, advice, tuple(others))
