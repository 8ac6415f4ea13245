"""Puts the parts of a retirement together, file by file."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, groupby
from typing import TYPE_CHECKING

from refactor.codes import FindingCode
from refactor.errors import likeliest_spelling
from refactor.model.expansions import what_becomes_of_arguments
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.plan import Attention, Claims, Edit, Finding, OverlapError, Proof, Replaced, Severity
from refactor.rewrites.replacements.replacement import Replacement, Written
from refactor.rewrites.retire.build_files import removals
from refactor.rewrites.retire.built_names import find_indirect_uses
from refactor.rewrites.retire.code import CodeEditor
from refactor.rewrites.retire.cuts import Splice
from refactor.rewrites.retire.leftovers import Leftovers
from refactor.rewrites.retire.mentions import AS_ARGUMENT, cause_of
from refactor.rewrites.retire.options import Retire, Way
from refactor.rewrites.retire.premises import check_premises
from refactor.rewrites.retire.selection import Selection
from refactor.rewrites.shared.causes import DEFINITION_NOT_INCLUDED, Cause
from refactor.rewrites.shared.groups import Groups
from refactor.rewrites.shared.out_of_reach import find_out_of_reach
from refactor.syntax.languages import Language
from refactor.syntax.preprocessor.conditions import Unbalanced
from refactor.syntax.source import Source

if TYPE_CHECKING:
    from refactor.rewrites.replacements.writer import Writer

_VERBS = {
    FindingCode.DEFINITION_REMOVED: "remove",
    FindingCode.CONDITIONAL_RESOLVED: "resolve",
    FindingCode.CONDITION_SIMPLIFIED: "simplify",
    FindingCode.USE_REPLACED: "replace",
}


def find_all(project: Project, rule: Retire, *, is_new: bool) -> Iterator[Finding]:
    """Yield a retirement's changes, then notes on what they leave dead.

    A rule that `is_new`, and not one that was saved, is also told what it does not match.
    """
    if rule.assumptions:
        from refactor.rewrites.retire.assumed_conditions import find_assumed

        findings = list(find_assumed(project, rule.assumptions, is_new=is_new))
        if is_new:
            yield from (_unmatched_assumptions(project, rule))
    else:
        findings = list(_find_retired(project, rule, is_new=is_new))
    yield from findings
    changes = [finding for finding in findings if finding.edits]
    if changes and not any(finding.severity is Severity.ERROR for finding in findings):
        from refactor.rewrites.retire.aftermath import find_aftermath

        # Every change lists all the retired macros. Those need no note that they are dead.
        claims = changes[0].claims
        retired = {*dict(claims.assumes), *(macro.name for macro in claims.replaces)}
        with suppress(OverlapError):  # the plan reports it
            notes = dict.fromkeys(find_aftermath(project, changes, retired))
            yield from (note for note in notes if not rule.retires_later(note.subject))


def _unmatched_assumptions(project: Project, rule: Retire) -> Iterator[Finding]:
    """Report each macro in an `--assume` condition that the project never mentions.

    It may be misspelt, so the names that the project's `#if`s test are candidates for "Did you
    mean".
    """
    for name in rule.assumed_names:
        if not any(project.macros.occurrences([name])):
            sources = map(project.source, project.cpp_paths)
            tested_names = {n for s in sources for d in s.directives for n in s.names_tested_by(d)}
            yield _no_match(project, name, suggest_from=tested_names)


def _no_match(project: Project, name: str, *, suggest_from: Collection[str]) -> Finding:
    """Say that a name matches nothing. In a run on the whole project, a likely typo warns."""
    match = likeliest_spelling(name, suggest_from)
    severity = Severity.WARNING if match and project.is_whole else Severity.NOTE
    advice = f"Did you mean {match}?" if match else ""
    return Finding(severity, f"{name} matches nothing", advice=advice, code=FindingCode.NO_MATCH)


def _find_retired(project: Project, rule: Retire, *, is_new: bool) -> Iterator[Finding]:
    """Yield the changes, and report files out of reach and names that match nothing.

    A name that matches nothing is only reported for a rule that `is_new`, not for a saved one.
    """
    selection = Selection(project, rule)
    yield from _Retiring(project, rule, selection).findings()
    # Files that cannot be edited are only searched in a run on the whole project.
    wanted = rule.of if project.is_whole else lambda _: False
    # It is an error if code in such a file uses a macro whose definition is going.
    retired = selection.retired.values() if project.is_whole else ()
    going = {macro.name for macro in retired if not macro.keeps_definitions}
    yield from find_out_of_reach(project, rule.triggers, wanted, going)
    if is_new:
        for retirement in rule.retirements:
            if not any(rule.of(name) == retirement for name in selection.retired):
                defined_names = {definition.name for definition in project.macros.all_definitions()}
                yield _no_match(project, retirement.pattern.old, suggest_from=defined_names)


class _Retiring:
    """Makes the edits of one retirement, file by file."""

    def __init__(self, project: Project, rule: Retire, selection: Selection) -> None:
        """Take the selected macros, and note what the self-check is to be told of each."""
        self._project, self._rule = project, rule
        self._retired, self._occurrences = selection.retired, selection.occurrences
        # The macros whose definitions go too.
        self._losing_definitions = {
            n: macro for n, macro in self._retired.items() if not macro.keeps_definitions
        }
        self._left_by_cause: dict[Cause, list[Occurrence]] = defaultdict(
            list, {DEFINITION_NOT_INCLUDED: selection.without_definition}
        )
        self._allows_side_effects = rule.allow_side_effects
        self._leftovers = Leftovers(project)
        self._problems: list[Finding] = []
        # What the self-check is told of the retired macros. Each change lists all of them, since
        # one use may hold any of the other names.
        every = self._retired.values()
        self._assumed = tuple(
            (macro.name, macro.value) for macro in every if macro.way in (Way.ALWAYS, Way.NEVER)
        )
        self._replaced = tuple(
            Replaced(macro.name, macro.parameters, macro.text)
            for macro in every
            if macro.way in (Way.REPLACE, Way.INLINE)
        )

    @cached_property
    def _writer(self) -> "Writer":
        from refactor.rewrites.replacements.writer import Writer  # tree-sitter is slow to load

        return Writer(self._project, allows_side_effects=self._allows_side_effects)

    def _checked_text(self, replacement: Replacement) -> Written:
        """Check a replacement, and give its text with the parentheses or braces that it needs."""
        return self._writer.write(replacement)

    def findings(self) -> Iterator[Finding]:
        """Check what the rule assumes. If it holds, yield each file's changes and what was left."""
        project = self._project
        refusals = [
            finding
            for name, of_name in self._occurrences.items()
            for finding in check_premises(project, self._retired[name], of_name, self._rule)
        ]
        yield from refusals
        if any(finding.severity is Severity.ERROR for finding in refusals):
            return
        changes: list[Finding] = []
        for path, in_file in groupby(
            self._occurrences_to_edit(), lambda occurrence: occurrence.path
        ):
            occurrences = list(in_file)
            if project.obstacle(path):
                yield project.obstruction(path, occurrences[0].start)
            else:
                changes += self._changes_to_file(occurrences)
        yield from self._problems
        yield from _grouped(changes)
        for cause, places in self._left_by_cause.items():
            if places := [place for place in places if project.in_scope(place.path)]:
                yield cause.at(project, places)
        yield from self._leftovers.warnings()
        # A macro whose definition goes may still have uses that do not spell out its name.
        if changes and self._losing_definitions:
            yield from find_indirect_uses(project, self._losing_definitions)

    def _occurrences_to_edit(self) -> list[Occurrence]:
        """List the occurrences in PATH in order, except arguments that are never expanded."""
        every = (o for o in chain(*self._occurrences.values()) if self._project.in_scope(o.path))
        ordered = sorted(every, key=lambda occurrence: (occurrence.path, occurrence.start))
        passed = what_becomes_of_arguments(
            self._project, (o for o in ordered if o.role in (Role.EXPANDED, Role.TESTED))
        )
        self._left_by_cause[AS_ARGUMENT] = [
            use for use, passage in passed.items() if passage.is_never_expanded
        ]
        spared = set(self._left_by_cause[AS_ARGUMENT])
        return [occurrence for occurrence in ordered if occurrence not in spared]

    def _changes_to_file(self, occurrences: list[Occurrence]) -> list[Finding]:
        """Give the changes to one file, and note the occurrences that stay in it.

        `exact` are the same changes in a form that keeps every token, for the self-check. What they
        leave for a person to finish, such as an empty `if`, is noted too.
        """
        source, project = occurrences[0].source, self._project
        edit = (
            self._changes_in_code if source.language is Language.CPP else self._cuts_in_build_file
        )
        try:
            changes, exact, left = edit(occurrences)
        except Unbalanced as fault:
            place = project.place(source.path, fault.directive.start)
            message = f"cannot follow the conditionals: {fault}"
            self._problems.append(
                Finding(
                    Severity.ERROR, message, place, "Mend the file.", code=FindingCode.UNBALANCED
                )
            )
            return []
        for occurrence in left:
            is_meant_to_go = occurrence.name in self._losing_definitions and not source.is_exempt(
                occurrence.start
            )
            if is_meant_to_go and (cause := cause_of(occurrence)):
                self._left_by_cause[cause].append(occurrence)
        if changes:
            self._leftovers.add(source, changes)
        edits = _edits_with_proofs(source.path, changes, exact)
        return [self._finding(source, *pair) for pair in zip(changes, edits, strict=True)]

    def _changes_in_code(
        self, occurrences: list[Occurrence]
    ) -> tuple[list[Splice], list[Splice], list[Occurrence]]:
        """Give a C++ file's changes, their exact version, and the occurrences that are left.

        The exact version is for the self-check: it alters no token of the preprocessed file. It
        takes a second pass if a macro gets a text other than its expansion, or a `;` may have gone
        with a use.
        """
        editor = CodeEditor(self._project, occurrences, self._retired, self._checked_text)
        changes = exact = editor.edit()
        self._problems += editor.problems
        provable = {name: retired for name, retired in self._retired.items() if retired.is_exact}
        # A use that expands to nothing, as `TRACE(x);` may, can be cut along with its `;`.
        may_have_cut_a_use = any(
            c.code is not FindingCode.USE_REPLACED or not c.text.strip() for c in changes
        )
        if provable != self._retired or (
            may_have_cut_a_use and any(o.role is Role.EXPANDED for o in occurrences)
        ):
            exact = CodeEditor(
                self._project, occurrences, provable, self._checked_text, is_exact=True
            ).edit()
        return changes, exact, [other for other in occurrences if not editor.is_dealt_with(other)]

    def _cuts_in_build_file(
        self, occurrences: list[Occurrence]
    ) -> tuple[list[Splice], list[Splice], list[Occurrence]]:
        """Give a build file's cuts, the exact ones among them, and the occurrences that are left.

        A cut is exact if its macros are replaced by just what they expand to.
        """
        free = [
            o
            for o in occurrences
            if o.name in self._losing_definitions and not o.source.is_exempt(o.start)
        ]
        changes = removals(self._project, free) if free else []
        left = [o for o in occurrences if not any(c.start <= o.start < c.end for c in changes)]
        return (
            changes,
            [c for c in changes if all(self._retired[n].is_exact for n in c.names)],
            left,
        )

    def _finding(self, source: Source, change: Splice, edit: Edit) -> Finding:
        """Make the change for one edit, named after what it does to which retired macros."""
        names = sorted(change.names)
        attention = Attention.REWRITTEN if change.code is FindingCode.CONDITION_SIMPLIFIED else None
        return Finding(
            Severity.CHANGE,
            f"{_VERBS[change.code]} {', '.join(names)}",
            self._project.place(source.path, change.start, change.end),
            edits=(edit,),
            group=" ".join(names),
            attention=attention if source.language is Language.CPP else Attention.BUILD_FILE,
            claims=Claims(assumes=self._assumed, replaces=self._replaced),
            code=change.code,
            subject=names[0],
        )


def _edits_with_proofs(path: str, changes: list[Splice], exact: list[Splice]) -> list[Edit]:
    """Turn changes into edits, each with its proof: the same tokens if it is among the `exact`.

    `exact` is a version of the changes that alters no token of the preprocessed file. Any other
    change needs a build. The first of those also carries, as `absorbed`, the exact changes that
    are not made as they stand, so that the self-check still sees them.
    """
    provable = {
        Edit(path, change.start, change.end, change.text, Proof.SAME_TOKENS) for change in exact
    }
    edits = [
        Edit(path, change.start, change.end, change.text, Proof.SAME_TOKENS) for change in changes
    ]
    absorbed = tuple(provable - set(edits))
    for index, edit in enumerate(edits):
        if edit not in provable:
            edits[index], absorbed = edit._replace(proof=Proof.BUILDS, absorbed=absorbed), ()
    return edits


def _grouped(changes: list[Finding]) -> Iterator[Finding]:
    """Put the changes into groups that are accepted or refused together.

    Names that share a change share a group. A group that removes no definition is split by file.
    """
    groups = Groups()
    # Until now, a change's `group` lists the names that it retires, with spaces between them.
    for first, *others in (change.group.split() for change in changes):
        for other in others:
            groups.join(first, other)
    leaders = [groups.leader(change.group.split()[0]) for change in changes]
    # These groups remove a definition, so their uses must change in all files or in none.
    whole = {
        leader
        for leader, c in zip(leaders, changes, strict=True)
        if c.code is FindingCode.DEFINITION_REMOVED
    }
    for leader, change in zip(leaders, changes, strict=True):
        yield change._replace(
            group=leader if leader in whole else f"{leader} in {change.edits[0].path}"
        )
