"""Checks a retirement against what the project itself shows."""

from collections.abc import Iterator, Sequence

from refactor.codes import FindingCode
from refactor.model.definitions import Definition, definitions_in
from refactor.model.includes import includes_in
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.plan import Finding, Severity
from refactor.rewrites.retire.options import Retire, Way
from refactor.rewrites.retire.retired import Retired
from refactor.rewrites.shared.causes import Cause
from refactor.rewrites.shared.parameters import find_names_as_parameters
from refactor.syntax.languages import Language
from refactor.syntax.preprocessor.conditions import Branch
from refactor.syntax.preprocessor.directives import operands
from refactor.syntax.preprocessor.expressions import evaluate, parse_expression
from refactor.syntax.preprocessor.logic import possible
from refactor.syntax.preprocessor.tokens import words_of

_GUARD = Cause(
    FindingCode.INCLUDE_GUARD,
    "{} is an include guard, and its header would be read twice or never",
    "Leave it out.",
)
_DEFINED_EVERYWHERE = Cause(
    FindingCode.DEFINED_EVERYWHERE,
    "{} is defined here in every build, so retiring it turns its branches off",
    "If they should stay, use --always-defined.",
)
_UNDEFINED_FOR_A_TEST = Cause(
    FindingCode.OTHER_VALUE,
    "{} is undefined here and tested further down, so it is not always defined",
    "Change or exempt those tests first.",
    severity=Severity.ERROR,
)
_LOST_WITH_DEFAULT = Cause(
    FindingCode.OTHER_VALUE,
    "this definition of {} would go with the default around it, and turn the tests of it off",
    "",
    severity=Severity.ERROR,
)
_READ_OUTSIDE = Cause(
    FindingCode.DEFINITION_LEFT,
    "left what sets {}, since outside headers read it",
    "",
    severity=Severity.NOTE,
)
_SEVERAL_VERSIONS = Cause(
    FindingCode.SEVERAL_VERSIONS,
    "{} is compared with several values, and one exact value also drops the code for newer ones",
    "",
)
_DEFAULT_INLINED = Cause(
    FindingCode.DEFAULT_INLINED,
    "{0} is a default, so -D{0} no longer has an effect",
    "Check that no build sets it.",
)
_OUTSIDE = Cause(
    FindingCode.STRANDED_USE,
    "the definition of {} would go, but not this use, which lies outside PATH or in a file under "
    "merge",
    "Widen PATH, or pass --keep-definitions.",
)
_UNREADABLE = Cause(
    FindingCode.STRANDED_USE,
    "the definition of {} would go, but not this use, which the compiler reads as code",
    "Change it by hand, or pass --keep-definitions.",
)
_EXEMPT = Cause(
    FindingCode.STRANDED_USE,
    "this use of {} is exempt, but its definition goes",
    "Define it, or pass --keep-definitions.",
)


def check_premises(
    project: Project, retired: Retired, occurrences: Sequence[Occurrence], rule: Retire
) -> Iterator[Finding]:
    """Report what speaks against a retirement, such as another value or a use that would stay."""
    defining = {other.definition: other for other in occurrences if other.definition}
    uses = [other for other in occurrences if other.role in (Role.EXPANDED, Role.TESTED)]
    guards = [place for definition, place in defining.items() if definition.is_include_guard]
    if guards:
        yield _GUARD.at(project, guards, Severity.ERROR)
    if retired.way is Way.NEVER:
        yield from _defined_everywhere(project, defining, uses)
        return
    if retired.way is Way.ALWAYS:
        yield from _other_values(project, retired, defining, uses)
        yield from _tests_that_vary(project, retired, occurrences, uses)
        yield from _companions_that_would_go(project, retired, rule)
    defaults = [place for definition, place in defining.items() if definition.is_default]
    if retired.way is Way.INLINE and defaults:
        yield _DEFAULT_INLINED.at(project, defaults)
    if retired.parameters:
        yield from find_names_as_parameters(project, retired.parameters, retired.text or "", uses)
    if retired.is_read_outside and not rule.keep_definitions:
        yield from _settings_for_outside_headers(project, occurrences)
    if not retired.keeps_definitions:
        yield from _uses_losing_their_definition(project, defining, uses)
        if defining:
            yield from _unreadable_uses(project, occurrences)


def _tests_that_vary(
    project: Project, retired: Retired, occurrences: Sequence[Occurrence], uses: list[Occurrence]
) -> Iterator[Finding]:
    """Warn if tests compare the macro with several values, and refuse one after its `#undef`."""
    # These are tests such as `V >= 3`, by the number that each compares with.
    range_tests = _range_tests_by_number(uses) if retired.text is not None else {}
    if len(range_tests) > 1:
        advice = f"For a minimum, use --assume '{retired.name}>={retired.text}'."
        yield _SEVERAL_VERSIONS._replace(advice=advice).at(project, list(range_tests.values()))
    undefs = [o for o in occurrences if _is_undefined_for_a_test(project, o, occurrences)]
    if undefs:
        yield _UNDEFINED_FOR_A_TEST.at(project, undefs)


def _companions_that_would_go(
    project: Project, retired: Retired, rule: Retire
) -> Iterator[Finding]:
    """Refuse if the block that gives the default also defines other macros that are tested."""
    if companions := list(_tested_companions(project, retired, rule)):
        advice = f"Take them out of the block that defines {retired.name}, or retire them too."
        yield _LOST_WITH_DEFAULT._replace(advice=advice).at(project, companions)


def _settings_for_outside_headers(
    project: Project, occurrences: Sequence[Occurrence]
) -> Iterator[Finding]:
    """Name the definitions and `#undef`s in PATH that stay for outside headers to read."""
    settings = [
        other
        for other in occurrences
        if (other.definition or other.role is Role.UNDEFINED) and project.in_scope(other.path)
    ]
    if settings:
        yield _READ_OUTSIDE.at(project, settings)


def _unreadable_uses(project: Project, occurrences: Sequence[Occurrence]) -> Iterator[Finding]:
    """Refuse if the name stands in what may be compiled, but was not read as code."""
    if unread := [other for other in occurrences if _is_code_in_disguise(project, other)]:
        yield _UNREADABLE.at(project, unread, Severity.ERROR)


def _tested_companions(project: Project, retired: Retired, rule: Retire) -> Iterator[Occurrence]:
    """Yield the definitions of other, tested macros that stand in the block of a macro's default.

    Where only that block makes the macro defined, every build takes it. Resolving its test as
    defined would delete it.
    """
    if not retired.definitions or not all(d.is_default for d in retired.definitions):
        return
    is_defined = (Branch(f"defined({retired.name})"),)
    for source in {d.source: None for d in retired.definitions if project.can_edit(d.path)}:
        dead = [
            other
            for other in definitions_in(source).values()
            if other.macro and not rule.of(other.name) and not rule.retires_later(other.name)
            if possible(other.condition) and not possible(other.condition + is_defined)
        ]
        for other in dead:
            found = project.macros.occurrences([other.name], project.code_paths)
            staying, lost = [], []  # what stays is read even where the retired macro is defined
            for use in found:
                if use.definition == other:
                    lost.append(use)
                elif possible(use.source.condition_at(use.start) + is_defined):
                    staying.append(use)
            is_still_defined = any(use.defined_macro for use in staying)
            if not is_still_defined and any(use.role is Role.TESTED for use in staying):
                yield from lost


def _range_tests_by_number(uses: Sequence[Occurrence]) -> dict[int, Occurrence]:
    """Map each number that a test compares a name with by `<` or `>` to such a test."""
    found: dict[int, Occurrence] = {}
    for use in uses:
        directive = use.source.directive_at(use.start) if use.role is Role.TESTED else None
        tree = parse_expression(operands(use.source.data, directive)) if directive else None
        if tree:
            for term in tree.terms():
                if term.operator in ("<", ">", "<=", ">=") and use.name in term.names:
                    found |= {value.number: use for value in map(evaluate, term.operands) if value}
    return found


def _is_code_in_disguise(project: Project, occurrence: Occurrence) -> bool:
    """Whether it stands in a `_Pragma`, or in an included file that does not look like C++."""
    source = occurrence.source
    is_text = source.language is Language.OTHER or source.path.endswith(".txt")
    is_included_text = is_text and project.includes.is_included(source.path)
    is_compiled = is_included_text or occurrence.is_in_pragma_operator
    return is_compiled and not source.is_exempt(occurrence.start)


def _defined_everywhere(
    project: Project, defining: dict[Definition, Occurrence], uses: list[Occurrence]
) -> Iterator[Finding]:
    """Warn if a macro that is taken as never defined has a definition in every build."""
    tests = [use for use in uses if use.role is Role.TESTED and project.in_scope(use.path)]
    # If every test reads the value, 0 is as good as undefined. A value of None is one that the
    # build works out, and may be 0.
    zero_is_off = all(test.reads_value for test in tests)
    sure = [
        o
        for d, o in defining.items()
        if d.is_in_every_build and not (zero_is_off and d.value in (["0"], None))
    ]
    if tests and sure:
        yield _DEFINED_EVERYWHERE.at(project, sure)


def _other_values(
    project: Project,
    retired: Retired,
    defining: dict[Definition, Occurrence],
    uses: list[Occurrence],
) -> Iterator[Finding]:
    """Warn where the project defines a macro with another value than `--always-defined` gives."""
    value = retired.value or ""
    # A definition with an empty or unknown value counts as 1, as `-DNAME` does.
    others = {d: o for d, o in defining.items() if (d.value or ["1"]) != words_of(value)}
    if not value or not others or not any(use.reads_value for use in uses):
        return
    # A source that redefines it does so whatever the build says. Only a definition that is private
    # to a source file has a scope.
    overriding = [
        o for d, o in others.items() if d.is_in_every_build or project.bindings.scope_of(d)
    ]
    # `Cause.at` puts the macro's name in for `{}`, so the value's own braces are doubled.
    message = f"{{}} is taken as {value.replace('{', '{{').replace('}', '}}')}, "
    # `text` is None for a bare `--always-defined NAME`, whose `value` of 1 the user did not give.
    if len(others) == len(defining) and retired.text is not None:
        message += "which none of its definitions says"
        yield Cause(FindingCode.OTHER_VALUE, message, "Check the value.").at(
            project, list(others.values())
        )
    elif len(others) < len(defining) and (
        overriding := [o for o in overriding if o.definition and not o.definition.is_default]
    ):
        message += "but this gives it another value"
        yield Cause(
            FindingCode.OTHER_VALUE, message, "Check the code that sees this definition."
        ).at(project, overriding)


def _is_undefined_for_a_test(
    project: Project, undef: Occurrence, every: Sequence[Occurrence]
) -> bool:
    """Whether it is an `#undef` after which a test may come before any new definition.

    The test may stand in a header that the file includes further down.
    """
    if undef.role is not Role.UNDEFINED:
        return False
    source, known = undef.source, undef.source.condition_at(undef.start)
    unexempt = [other for other in every if not other.source.is_exempt(other.start)]
    later = [other for other in unexempt if other.path == undef.path and other.start > undef.start]
    definitions = [other.start for other in later if other.role is Role.DEFINED]

    def is_still_undefined(offset: int) -> bool:
        """Whether some build reads the `#undef` and this place, and no definition in between."""
        defined = [source.condition_at(start) for start in definitions if start < offset]
        return all(defined) and possible(known + source.condition_at(offset), with_none_of=defined)

    if any(other.role is Role.TESTED and is_still_undefined(other.start) for other in later):
        return True
    for include in includes_in(source):
        header = project.includes.resolve(include)
        if (
            header
            and include.directive.start > undef.start
            and is_still_undefined(include.directive.start)
        ):
            read = {file.path for file in project.includes.reach(header)} - {source.path}
            roles = {other.role for other in unexempt if other.path in read}
            if Role.DEFINED in roles:
                return False
            if Role.TESTED in roles:
                return True
    return False


def _uses_losing_their_definition(
    project: Project, defining: dict[Definition, Occurrence], uses: list[Occurrence]
) -> Iterator[Finding]:
    """Find the uses that stay while their definition goes."""
    going = [d for d in defining if project.can_edit(d.path) and not d.source.is_exempt(d.start)]
    served = [use for use in uses if any(project.bindings.may_reach(d, use.path) for d in going)]
    if outside := [use for use in served if not project.can_edit(use.path)]:
        yield _OUTSIDE.at(project, outside, Severity.ERROR)
    elif exempt := [use for use in served if use.source.is_exempt(use.start)]:
        yield _EXEMPT.at(project, exempt)
