"""Pastes that the self-check cannot follow: an outside macro's, or those past a limit."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice

from refactor.codes import FindingCode
from refactor.model.expansions import Variant, distinct_forms, variants
from refactor.model.occurrences import LONGEST_NAME, Occurrence, Role
from refactor.model.pastes import (
    joined_arguments,
    pastes_that_fit,
)
from refactor.model.project import Project
from refactor.model.system_macros import is_reserved
from refactor.plan import Attention, Finding, Severity
from refactor.run.self_check.readings import Misreading
from refactor.run.self_check.revision import Revision
from refactor.run.self_check.suspects import stays_and_is_editable
from refactor.syntax.cpp.neighbours import tokens_after
from refactor.syntax.preprocessor.expansion import Expander, ExpansionPastLimit
from refactor.syntax.preprocessor.lexemes import MacroForm, lexemes_of
from refactor.syntax.preprocessor.logic import is_impossible
from refactor.syntax.preprocessor.tokens import decode

_LONG_DEFINITION = re.compile(rb"define\s+\w{%d}" % LONGEST_NAME)


def overlong_macros(revision: Revision) -> Iterator[Finding]:
    """Refuse to rename a paste's stem if a macro with that stem is too long to be found by name."""
    project = revision.project
    pasted = (change for change in revision.changes if change.attention is Attention.PASTE)
    for stem in sorted({change.renames[0] for change in pasted if change.renames}):
        holders = list(project.search([stem], project.cpp_paths))
        for source in map(project.source, list(project.grep(_LONG_DEFINITION.search, holders))):
            for name, (directive, *_) in source.macro_directives.items():
                if len(name) >= LONGEST_NAME and stem in name:
                    message = f"this name is too long to rename, and a paste of {stem} may build it"
                    place = project.place(source.path, directive.start)
                    advice, code = "Shorten it by hand.", FindingCode.PAST_LIMIT
                    yield Finding(Severity.ERROR, message, place, advice, code=code)


def unfollowed_pastes(revision: Revision, pieces: list[Occurrence]) -> Iterator[Finding]:
    """Report where a macro from outside the project may paste its arguments into a name that goes.

    That is an error, unless an alias keeps the name. It is only a warning too if the macro is
    unknown and its first argument has a meaning of its own, as in `MAX(M, N)` beside a macro `MN`.
    """
    project = revision.project
    for piece in dict.fromkeys([*pieces, *_arguments_of_outside_pastes(revision)]):
        if not (joined := joined_arguments(piece)):
            continue
        callee, all_joined, end = joined  # for `CAT(A, B)`: `CAT`, `AB` and the offset of the `)`
        is_skipped = is_impossible(piece.source.condition_at(piece.start))
        if is_skipped or project.bindings.is_macro(callee):
            continue
        if project.outside_definitions(callee):
            call = f"{callee}({decode(piece.source.data[piece.start : end])})"
            built = set(_pasted_by_outside_macros(project, call))
            verb, advice = "are", "Change them by hand, or exempt them."
            is_likely = True
        elif _may_be_unknown_macro(project, callee, piece):
            built = {all_joined, *_names_that_a_stem_may_stand_for(revision, piece)}
            verb, advice = (
                "may be",
                f"Name the folder that defines {callee} with -I, or exempt them.",
            )
            is_likely = not _has_meaning(project, piece)
        else:
            continue
        if name := min(built.intersection(revision.vanishing) - {piece.name}, default=None):
            has_alias = name in revision.renames and revision.alias(name) is not None
            yield Finding(
                Severity.ERROR if is_likely and not has_alias else Severity.WARNING,
                f"these arguments {verb} pasted into {name}, which goes",
                project.place(piece.path, piece.start, end),
                advice,
                code=FindingCode.MAY_BE_BUILT,
            )


def _arguments_of_outside_pastes(revision: Revision) -> Iterator[Occurrence]:
    """Yield the first argument of each call of a macro from `-I` that may build a name which goes.

    That macro has a part of the name itself, as in `LIB_##x`, so the project spells no stem.
    """
    project = revision.project
    pastes = (
        p
        for other in project.outside_projects
        for p, _ in pastes_that_fit(other, revision.vanishing)
    )
    for call in project.macros.occurrences(
        {paste.macro.name.text for paste in pastes}, project.code_paths
    ):
        following = list(islice(tokens_after(call.source, call.end), 2))
        if call.is_code and len(following) == 2 and following[0].text == "(":
            _, first = following
            argument = Occurrence(call.source, first.start, first.end, first.text)
            if stays_and_is_editable(revision, argument):
                yield argument


def _pasted_by_outside_macros(project: Project, call: str) -> Iterator[str]:
    """Yield the names that `##` makes in a call of a macro from the headers that `-I` names."""

    def look_up(variant: Variant, name: str) -> MacroForm | None:
        definition = variant.choose(name, distinct_forms(project.outside_definitions(name)))
        return definition.form if definition else None

    for variant in variants():
        expander = Expander(partial(look_up, variant))
        with suppress(ExpansionPastLimit):  # the pastes up to there still count
            expander.expand(lexemes_of(call))
        yield from (paste.result.text for paste in expander.pastes)


def _may_be_unknown_macro(project: Project, callee: str, argument: Occurrence) -> bool:
    """Whether what is called with an argument may be a macro whose definition was not read."""
    if argument.directive_keyword in ("if", "elif"):
        return callee != "defined" and not is_reserved(callee)  # such as `__has_feature`
    macro = argument.enclosing_macro
    is_parameter = macro is not None and callee in (macro.parameters or ())
    return not is_parameter and project.may_be_macro(callee)


def _names_that_a_stem_may_stand_for(revision: Revision, stem: Occurrence) -> set[str]:
    """Give the names that go and that an argument may lead to, as `SDK_HAS(FOO)` to `FOO_ENABLED`.

    The argument must mean nothing by itself. In an `#if`, only a paste has a use for such a word.
    In code it may be a new name, as in `TEST(FOO, Works)`, so it counts only if nothing spells
    those macros but their definitions.
    """
    project = revision.project
    names = {name for name in revision.vanishing if name.startswith(f"{stem.name}_")}
    if not names or _has_meaning(project, stem):
        return set()
    if stem.directive_keyword in ("if", "elif"):
        return names
    mentions = project.macros.occurrences(names, project.code_paths)
    is_spelled = any(mention.role in (Role.EXPANDED, Role.TESTED) for mention in mentions)
    return set() if is_spelled else names


def _has_meaning(project: Project, word: Occurrence) -> bool:
    """Whether a word is a macro or a macro's parameter, or in code anything that is declared."""
    macro = word.enclosing_macro
    if project.bindings.is_macro(word.name) or (macro and word.name in (macro.parameters or ())):
        return True
    is_in_test = word.directive_keyword in ("if", "elif")
    return not is_in_test and bool(project.declarations.of(word.name))


class PastesOfVariants:
    """What `##` joined at one place, under each variant that was read."""

    def __init__(self, revision: Revision) -> None:
        self._revision = revision
        self._results: set[tuple[str, ...]] = set()  # the names that each variant built
        self._left_operands: set[str] = set()
        self._right_operands: set[str] = set()

    def add(self, expander: Expander) -> None:
        """Note the pastes of one more variant."""
        self._results.add(tuple(paste.result.text for paste in expander.pastes))
        for _, (left, right), _ in expander.pastes:
            self._left_operands.add(left.text)
            self._right_operands.add(right.text)

    def doubt_about_unread_variants(self) -> Misreading | None:
        """Report that further variants may build other names: an error if one of those goes."""
        if len(self._results) == 1:
            return None  # the definitions make no difference to `##`
        message = "did not check every combination of the macros that paste names here"
        if name := min(filter(self._may_be_lost, self._revision.vanishing), default=None):
            return Misreading(FindingCode.PAST_LIMIT, f"{message}, which may build {name}")
        return Misreading(FindingCode.PAST_LIMIT, message, Severity.WARNING)

    def _may_be_lost(self, name: str) -> bool:
        """Whether the operands may build a name that goes, and renaming its start is not enough."""
        renames = self._revision.renames
        starts = (left for left in self._left_operands if left and name.startswith(left))
        is_missed = any(
            renames.get(start, start) + name.removeprefix(start) != renames.get(name)
            for start in starts
        )
        return is_missed and name.endswith(tuple(filter(None, self._right_operands)))
