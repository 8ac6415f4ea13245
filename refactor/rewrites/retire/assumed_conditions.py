"""Removes the tests that a rule's assumptions decide."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from refactor.codes import FindingCode
from refactor.model.assumptions import Assumptions, names_in
from refactor.model.definitions import Definer, Definition
from refactor.model.includes import includes_in
from refactor.model.macro_ranges import asked_if_defined, range_of
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.model.system_macros import is_reserved
from refactor.plan import Attention, Claims, Edit, Finding, Proof, Severity
from refactor.rewrites.retire.cuts import Splice
from refactor.rewrites.retire.decider import Answers, Decider
from refactor.rewrites.retire.leftovers import Leftovers
from refactor.rewrites.retire.minimums import (
    enforces_an_assumption,
    holds_only_an_error,
)
from refactor.rewrites.retire.pruner import Pruner, Ruling, Verdict, loses_exempt_line, rulings_on
from refactor.rewrites.retire.splices import Splices
from refactor.rewrites.shared.causes import Cause
from refactor.rewrites.shared.out_of_reach import find_out_of_reach
from refactor.syntax.preprocessor.conditions import (
    Branch,
    Condition,
    Conditional,
    Unbalanced,
    conditionals,
)
from refactor.syntax.preprocessor.directives import Directive, operands
from refactor.syntax.preprocessor.expressions import evaluate, expression_of, parse_expression
from refactor.syntax.preprocessor.ranges import can_hold
from refactor.syntax.preprocessor.tokens import MAX_NESTING, decode, encode, words_of
from refactor.syntax.regions import Context
from refactor.syntax.source import Source

_AGAINST = Cause(
    FindingCode.OTHER_VALUE,
    "this gives {} a value against the assumption",
    "Remove it if no supported build takes it, or else exempt it or assume less.",
)
_UNSETTLED = Cause(
    FindingCode.MAY_BE_UNDEFINED,
    "left this test of {}, which comes before its definition or after an #undef",
    "Decide it by hand.",
)
_MAY_BE_UNDEFINED = Cause(
    FindingCode.MAY_BE_UNDEFINED,
    "nothing shows that every build defines {0} here, so a test that it is defined stays",
    "If every build does, also pass --assume 'defined({0})'.",
)
_MSVC = Cause(
    FindingCode.OTHER_VALUE,
    "MSVC reports {} as 199711L, and no build file gives it /Zc:__cplusplus",
    "Pass it that flag, or check that it compiles the branches that stay.",
)
_UNREADABLE = Cause(
    FindingCode.UNRESOLVED_USE,
    "left this test of {}: it only parses once it is expanded",
    "Decide it by hand.",
)
_UNPARENTHESIZED_MACRO = Cause(
    FindingCode.UNRESOLVED_USE,
    "left this test of {}: another macro in it expands to more than one operand",
    "Put parentheses around that macro's replacement list, and run again.",
)
_EXEMPT = Cause(
    FindingCode.UNRESOLVED_USE,
    "left this test of {}: a branch that would go holds an exempt line",
    "Remove the exemption, or exempt the conditional too.",
)
_GENERATED = Cause(
    FindingCode.LEFT_IN_TEXT,
    "left this test of {}, which a script writes",
    "Change the script by hand.",
)
_ENFORCED = Cause(
    FindingCode.MINIMUM_ENFORCED,
    "this #error enforces a minimum of {}, and stays",
    "Raise it to the new one.",
)


_NOTES = (_ENFORCED, _UNSETTLED, _MAY_BE_UNDEFINED)


def find_assumed(project: Project, conditions: Sequence[str], *, is_new: bool) -> Iterator[Finding]:
    """Yield the changes to the tests that `conditions` decide, and name the tests that are left.

    Only a rule that `is_new`, not a saved one, gets the notes and a report of files out of reach.
    """
    assumptions, leftovers = Assumptions(project, conditions), Leftovers(project)
    left: dict[Cause, list[Occurrence]] = {}
    if errors := list(_errors_for_contradictions(project, assumptions)):
        yield from errors
        return
    found = list(project.macros.occurrences(assumptions.related, project.scope))
    for path, in_file in groupby(found, lambda occurrence: occurrence.path):
        # The editor adds each test that it leaves to `left`, under its cause.
        editor = _FileEditor(project, assumptions, list(in_file), left)
        try:
            changes = editor.edit()
        except Unbalanced as fault:
            place = project.place(path, fault.directive.start)
            message = f"cannot follow the conditionals: {fault}"
            yield Finding(
                Severity.ERROR, message, place, "Mend the file.", code=FindingCode.UNBALANCED
            )
            continue
        if changes and project.obstacle(path):
            yield project.obstruction(path, changes[0].start)
        elif changes:
            leftovers.add(editor.source, changes)
            yield from (_finding(project, assumptions, editor.source, c) for c in changes)
            editor.note_doubts(changes)
    yield from leftovers.warnings()
    for cause, places in left.items():
        if cause not in _NOTES:
            yield cause.at(project, places)
        elif is_new:
            yield cause.at(project, places, Severity.NOTE)
    if is_new and project.is_whole:
        yield from find_out_of_reach(project, assumptions.names, assumptions.names.__contains__)


def _errors_for_contradictions(project: Project, assumptions: Assumptions) -> Iterator[Finding]:
    """Yield an error if the project's own definition breaks an assumption."""
    found = project.macros.occurrences(assumptions.names)
    against = [
        other
        for other in found
        if other.definition and not other.source.is_exempt(other.start)
        if _contradicts_assumptions(project, assumptions, other.definition)
    ]
    if against:
        yield _AGAINST.at(project, against, Severity.ERROR)


def _contradicts_assumptions(
    project: Project, assumptions: Assumptions, definition: Definition
) -> bool:
    """Whether a definition gives its macro a constant value that the assumptions rule out.

    One under a comparison or a test of the compiler does not count: it is for an old version, which
    the assumption ends. But 0 under a test of the compiler does, as it stands for a macro that some
    builds lack.
    """
    name, tree = definition.name, expression_of(value := " ".join(definition.value or ()))
    is_flag = definition.definer is Definer.BUILD_FILE
    # Only a build flag or a `#define` counts, and only if its value is a constant expression.
    # For `0`, `evaluate` gives a Value, which is true.
    if not tree or not evaluate(tree) or not (is_flag or definition.form):
        return False
    tests = [test for test, _ in definition.condition]
    is_by_compiler = any(is_reserved(other) for test in tests for other in names_in(test))
    if any(map(_compares_values, tests)) or (is_by_compiler and value != "0"):
        return False
    if project.bindings.follows_undef(name, definition.source, definition.start):
        return False  # tests that follow an `#undef` are not changed
    return not can_hold((Branch(f"defined({name}) && {name} == ({value})"), *assumptions.anywhere))


def _compares_values(test: str) -> bool:
    """Whether a test does more than ask if names are defined or true."""
    tree = expression_of(test)
    return not tree or any(term.operator not in ("defined", "name") for term in tree.terms())


def _finding(project: Project, assumptions: Assumptions, source: Source, change: Splice) -> Finding:
    """Make the change for one condition that the assumptions simplify or decide."""
    is_simplified = change.code is FindingCode.CONDITION_SIMPLIFIED
    return Finding(
        Severity.CHANGE,
        f"{'simplify' if is_simplified else 'resolve'} {', '.join(sorted(change.names))}",
        project.place(source.path, change.start, change.end),
        edits=(Edit(source.path, change.start, change.end, change.text, Proof.SAME_TOKENS),),
        group=source.path,
        attention=Attention.REWRITTEN if is_simplified else None,
        code=change.code,
        subject=min(change.names),
        claims=Claims(conditions=tuple(assumptions.tests)),
    )


class _FileEditor:
    """Resolves the conditionals of one file."""

    def __init__(
        self,
        project: Project,
        assumptions: Assumptions,
        occurrences: list[Occurrence],
        left: dict[Cause, list[Occurrence]],
    ) -> None:
        """Prepare to simplify one file's conditions under the tests of `--assume`."""
        self._project = project
        self.source = source = occurrences[0].source
        # `left` collects the tests that stay, by cause. All files share it.
        self._assumptions, self._left = assumptions, left
        self._occurrences = [other for other in occurrences if not source.is_exempt(other.start)]
        # The occurrences that each directive tests, and the directives that must stay since the
        # assumed macro may not have its value there.
        self._tests_by_directive: dict[Directive | None, list[Occurrence]] = {}
        self._unsettled_directives: set[Directive | None] = set()
        self._cached_answers: Answers = {}
        self._splices = Splices(source)

    def edit(self) -> list[Splice]:
        """Give the changes to the file's conditionals, and note the tests that must be left.

        May raise Unbalanced.
        """
        source = self.source
        for occurrence in self._occurrences:
            if occurrence.role is Role.TESTED:
                if self._is_unsettled(occurrence):
                    self._unsettled_directives.add(source.directive_at(occurrence.start))
                    self._left.setdefault(_UNSETTLED, []).append(occurrence)
                self._tests_by_directive.setdefault(
                    source.directive_at(occurrence.start), []
                ).append(occurrence)
            elif occurrence.context is Context.STRING and self._is_test_in_string(occurrence):
                self._left.setdefault(_GENERATED, []).append(occurrence)
        if self._tests_by_directive:
            for conditional in conditionals(source.directives, MAX_NESTING):
                if not self._splices.is_done(conditional.branches[0].start):
                    self._resolve_conditional(conditional)
        return self._splices.in_order()

    def _is_unsettled(self, test: Occurrence) -> bool:
        """Whether a test comes before the assumed macro's definition, or may follow an `#undef`.

        A test of another macro, which expands to an assumed one, is checked against all assumed
        names.
        """
        names = {test.name} & self._assumptions.names or self._assumptions.names
        ranges = (range_of(self._project, name) for name in names)
        return any(macro_range.is_unsettled(self.source, test.start) for macro_range in ranges)

    def note_doubts(self, changes: Sequence[Splice]) -> None:
        """Say where the result is less than the user may expect, or rests on a flag."""
        project, source = self._project, self.source
        for change in changes:
            directive = source.directive_at(change.start)
            was = decode(source.data[directive.rest : directive.end]) if directive else ""
            now = re.sub(r"\b(el)?ifn?def\b", "defined", decode(change.text))
            for test in self._tests_by_directive.get(directive, ()):
                # The test has become `defined` or `#ifdef`, where it used to ask for a value.
                # Assuming `V >= 3`, `#if V > 2` becomes `defined(V)` if some builds may lack V.
                is_new = test.name in asked_if_defined(now) - asked_if_defined(was)
                if is_new and test.name in self._assumptions.names and not is_reserved(test.name):
                    self._left.setdefault(_MAY_BE_UNDEFINED, []).append(test)
        # MSVC gives a wrong `__cplusplus` unless a flag is set. Say so once, if the project shows
        # signs of being built with MSVC.
        tests = [
            t
            for listed in self._tests_by_directive.values()
            for t in listed
            if t.name == "__cplusplus"
        ]
        is_in_doubt = tests and _MSVC not in self._left and self._assumptions.msvc_reports_cpp98
        if is_in_doubt and any(project.search(["_MSC_VER", "(MSVC"])):
            self._left[_MSVC] = tests[:1]

    def _is_test_in_string(self, occurrence: Occurrence) -> bool:
        """Whether a string holds an `#if` that the assumptions would change."""
        source = self.source
        start = max(source.region_at(occurrence.start).start, source.line_start(occurrence.start))
        line = source.data[start : source.next_line(occurrence.start)]
        # Take the condition up to a written `\n`, or up to the string's closing quote.
        data = line.partition(b"#if ")[2].partition(b"\\n")[0].rstrip(b"\"',\r\n")
        if not (tree := expression_of(data.decode(errors="replace"))):
            return False
        # The condition has no place among this file's directives, so it is judged as at the top.
        verdict = Decider(data, self._assumptions, source, offset=0).as_truth(tree)
        return verdict != data[tree.start : tree.end]

    def _resolve_conditional(self, conditional: Conditional) -> None:
        """Drop a conditional's branches that the assumptions rule out, and simplify the rest."""
        source, (branches, end) = self.source, conditional
        if not (
            tests := [
                test for branch in branches for test in self._tests_by_directive.get(branch, ())
            ]
        ):
            return
        rulings = self._with_errors_kept(rulings_on(branches, end, self._decide_branch), tests)
        # Nothing changes if no test is decided or simplified. An `#else` is true by itself.
        if all(r.verdict is None or (r.verdict and r.directive.keyword == "else") for r in rulings):
            return
        if loses_exempt_line(source, rulings):
            self._left.setdefault(_EXEMPT, []).append(tests[0])
            return
        # This decider is only for the copy of a condition in a comment, as in `#endif  // V > 2`.
        decider = Decider(source.data, self._assumptions, source, end.start)
        pruner = Pruner(source, self._splices, lambda tree: decider.as_truth(tree))
        pruner.prune(rulings, {test.name for test in tests})

    def _with_errors_kept(self, rulings: list[Ruling], tests: list[Occurrence]) -> list[Ruling]:
        """Give the rulings back, with each branch that holds only an `#error` left as it is.

        Assuming `V >= 3`, an `#error` under `#if V < 2` is dead but stays, with a note to raise its
        minimum. One under `#if V < 3` needs no note. Earlier tests stay too, unless they are false.
        A ruling has a branch's verdict: True, False, a new text for its test, or None to leave it.
        """
        errors = [n for n, ruling in enumerate(rulings) if holds_only_an_error(self.source, ruling)]
        kept = [
            n for n in errors if rulings[n].verdict is not True and rulings[n].verdict is not None
        ]
        if not kept:
            return rulings
        if not enforces_an_assumption(self._assumptions, self.source, rulings[kept[0]]):
            self._left.setdefault(_ENFORCED, []).append(tests[0])
        stays_as_it_is = [
            number in kept or (number < kept[-1] and r.verdict is not False)
            for number, r in enumerate(rulings)
        ]
        return [
            r._replace(verdict=None) if stays else r
            for r, stays in zip(rulings, stays_as_it_is, strict=True)
        ]

    def _decide_branch(self, branch: Directive) -> Verdict:
        """Give a branch's truth under the assumptions, its simpler text, or None to leave it."""
        source = self.source
        # Leave it if it tests no assumed macro, or one that may not have its value at this line.
        if (
            not (tests := self._tests_by_directive.get(branch))
            or branch in self._unsettled_directives
        ):
            return None
        if branch.keyword.endswith("def"):
            sign = "!" if branch.keyword.endswith("ndef") else ""
            data = encode(f"{sign}defined({tests[0].name})")
            tree = expression_of(data.decode())
        else:
            data, tree = source.data, parse_expression(operands(source.data, branch))
        if not tree:
            self._left.setdefault(_UNREADABLE, []).append(tests[0])
            return None
        decider = Decider(data, self._assumptions, source, branch.rest)
        verdict = decider.decide(tree, self._enclosing_tests(branch), self._cached_answers)
        old = data[tree.start : tree.end]
        if not isinstance(verdict, bool) and any(p.operator == "call" for p in tree.nodes()):
            self._note_unknown_calls(decode(verdict), tests[0])
        if verdict == old:
            return None
        if decider.is_wrong_once_expanded(self._project, tree, verdict):
            self._left.setdefault(_UNPARENTHESIZED_MACRO, []).append(tests[0])
            return None
        return verdict

    def _note_unknown_calls(self, test: str, use: Occurrence) -> None:
        """Note a test that stays, since it calls a macro that the project does not define."""
        for name in self._assumptions.unknown_calls(test, self.source, use.start)[:1]:
            cause = Cause(
                FindingCode.UNRESOLVED_USE,
                # The `{}` stays in the message, for `Cause` to fill in with the tested names.
                f"left this test of {{}}: it calls {name}, which the project does not define",
                "Name the folder of its header with -I, and run again.",
            )
            self._left.setdefault(cause, []).append(use)

    def _enclosing_tests(self, branch: Directive) -> Condition:
        """Give the tests that lead to a directive, and that surely still hold there.

        A name that this file defines or undefines may have changed since it was tested.
        """
        source = self.source
        around = source.condition_at(branch.rest)
        settled = (b for b in around if source.macro_directives.keys().isdisjoint(words_of(b.test)))
        return tuple(b for b in settled if not self._may_be_outdated_by_an_include(b, branch))

    def _may_be_outdated_by_an_include(self, enclosing: Branch, branch: Directive) -> bool:
        """Whether an enclosing test may no longer hold by the time that `branch` is read.

        A header that is included under that test may define a name which the test found undefined.
        """
        source = self.source
        earlier = (i.directive.start for i in includes_in(source) if i.directive < branch)
        if not any(enclosing in source.condition_at(offset) for offset in earlier):
            return False
        absent = (Branch(f"defined({name})", holds=False) for name in names_in(enclosing.test))
        return any(can_hold((enclosing, test)) for test in absent)
