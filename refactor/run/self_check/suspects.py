"""The places where a revision may change what the preprocessor gives."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from refactor.codes import FindingCode
from refactor.model.expansions import Stretch, Variant, distinct_forms, outermost_call, variants
from refactor.model.occurrences import LONGEST_NAME, Occurrence, Role
from refactor.model.pastes import (
    joined_arguments,
    pastes_that_fit,
    stems_of_pastes,
    uses_pasted_into_other_names,
)
from refactor.model.project import Project
from refactor.model.system_macros import is_reserved
from refactor.plan import Attention, Finding, Proof, Severity
from refactor.run.self_check.revision import Revision
from refactor.syntax.cpp.neighbours import body_start, code_between, tokens_after
from refactor.syntax.preprocessor.expansion import Expander
from refactor.syntax.preprocessor.lexemes import MacroForm, lexemes_of
from refactor.syntax.preprocessor.logic import is_impossible
from refactor.syntax.preprocessor.tokens import Token, code_tokens, decode
from refactor.syntax.regions import Context, Regions

_LONG_DEFINITION = re.compile(rb"define\s+\w{%d}" % LONGEST_NAME)


def suspects(
    revision: Revision, dead: dict[str, Regions], pieces: list[Occurrence]
) -> Iterator[Stretch]:
    """Yield the places that may expand otherwise after the change, each as its outermost call.

    They are the edits that do more than respell a name, the uses that are left of removed macros,
    and `pieces`, which pastes may join. `dead` has the ranges that no build reads.
    """
    project = revision.project
    for path, edits in revision.rewritten.items():
        source = project.source(path)
        for edit in edits:
            if edit.start == edit.end and edit.proof is not Proof.BUILDS:
                continue  # an alias, which is only directives
            tokens = _live_tokens(revision, path, edit.start, edit.end, dead.get(path, Regions()))
            if tokens:
                yield outermost_call(project, source, tokens[0].start, tokens[-1].end)
    for use in (*_unedited_uses_of_removed_macros(revision), *pieces):
        yield outermost_call(project, use.source, use.start, use.end)


def _live_tokens(revision: Revision, path: str, start: int, end: int, dead: Regions) -> list[Token]:
    """List the tokens in a range that some build expands: no comment, string or dead branch."""
    source = revision.project.source(path)
    directive = source.directive_at(start)
    if directive and revision.assumptions and directive.start < start:
        return []  # under assumptions, `BranchCheck` has compared the directives
    # The range begins inside a directive, of which only the body can expand.
    if directive and directive.start < start:
        return (
            list(code_tokens(source.data, max(start, body_start(source, directive)), end))
            if source.region_at(start).context is Context.CODE
            else []
        )
    if (region := source.region_at(start)).context is not Context.CODE and region.start < start:
        return []  # it begins inside a comment or a string
    return [token for token in code_between(source, start, end) if token.start not in dead]


def _unedited_uses_of_removed_macros(revision: Revision) -> Iterator[Occurrence]:
    """Yield the unedited uses of macros whose definitions go, where a definition reached them.

    A qualified name, such as `std::max` or `a.max`, is not counted as a use.
    """
    project = revision.project
    # A macro that is assumed to be undefined (None) did not expand before the change either.
    gone = {name for name in revision.removed if revision.assumed.get(name, "") is not None}
    for use in project.macros.occurrences(gone, project.code_paths):
        is_left = use.role is Role.EXPANDED and not revision.file(use.path).edits_in(
            use.start, use.end
        )
        if is_left and not use.qualifier and not is_impossible(use.source.condition_at(use.start)):
            definitions = project.bindings.definitions(use.name)
            if _stays_and_is_editable(revision, use) and any(
                project.bindings.is_included_by(definition, use.path) for definition in definitions
            ):
                yield use


def paste_pieces(revision: Revision) -> list[Occurrence]:
    """List the words that `##` may join into a name which the change affects.

    Respelling a name everywhere changes nothing else, unless it is pasted. So these are the starts
    of names that go, such as `OLD_` in `OLD_##x`, and the renamed names that may be pasted into
    longer ones.
    """
    project, renames = revision.project, revision.renames

    def renamed(word: str) -> str:
        return renames.get(word, word)

    def matters(prefix: str, suffix: str) -> bool:
        """Whether renaming two pieces may fail to rename the name that they make.

        With no renames the name is being retired, and so every way to build it matters.
        """
        return not renames or renamed(prefix) + renamed(suffix) != renamed(prefix + suffix)

    # The places where only a name's spelling changes. An edit that needs a build does more.
    respelled = (
        Occurrence(project.source(edit.path), edit.start, edit.end, change.renames[0])
        for change in revision.changes
        if change.renames and (edit := change.edits[0]).proof is not Proof.BUILDS
    )
    pieces = (
        *stems_of_pastes(project, revision.vanishing, matters),
        *uses_pasted_into_other_names(project, respelled, renamed),
    )
    return [piece for piece in pieces if _stays_and_is_editable(revision, piece)]


def _stays_and_is_editable(revision: Revision, use: Occurrence) -> bool:
    """Whether a use stays, and this run could have edited it."""
    is_spared = use.source.is_exempt(use.start) or not revision.project.can_edit(use.path)
    return not is_spared and not revision.file(use.path).is_cut(use.start)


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

    That is an error if `-I` leads to a definition which does so, and no alias keeps the name.
    """
    project = revision.project
    for piece in dict.fromkeys([*pieces, *_arguments_of_outside_pastes(revision)]):
        if not (joined := joined_arguments(piece)):
            continue
        callee, all_joined, end = joined  # for `CAT(A, B)`: `CAT`, `AB` and the offset of the `)`
        if project.bindings.is_macro(callee) or is_impossible(
            piece.source.condition_at(piece.start)
        ):
            continue
        if is_known := bool(project.outside_definitions(callee)):
            call = f"{callee}({decode(piece.source.data[piece.start : end])})"
            built = set(_pasted_by_outside_macros(project, call))
        else:
            built = {all_joined, *_names_that_a_test_may_mean(revision, piece, callee)}
        if name := min(built.intersection(revision.vanishing) - {piece.name}, default=None):
            has_alias = name in revision.renames and revision.alias(name) is not None
            yield Finding(
                Severity.ERROR if is_known and not has_alias else Severity.WARNING,
                f"these arguments {'are' if is_known else 'may be'} pasted into {name}, which goes",
                project.place(piece.path, piece.start, end),
                "Change them by hand, or exempt them.",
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
            if _stays_and_is_editable(revision, argument):
                yield argument


def _pasted_by_outside_macros(project: Project, call: str) -> Iterator[str]:
    """Yield the names that `##` makes in a call of a macro from the headers that `-I` names."""

    def look_up(variant: Variant, name: str) -> MacroForm | None:
        definition = variant.choose(name, distinct_forms(project.outside_definitions(name)))
        return definition.form if definition else None

    for variant in variants():
        expander = Expander(partial(look_up, variant))
        expander.expand(lexemes_of(call))
        yield from (paste.result.text for paste in expander.pastes)


def _names_that_a_test_may_mean(revision: Revision, piece: Occurrence, callee: str) -> set[str]:
    """Give the names that go and that an `#if` may reach, as `#if SDK_HAS(FOO)` may `FOO_ENABLED`.

    A word that is no macro is only of use there if the unknown macro `callee` pastes it.
    """
    is_operator = callee == "defined" or is_reserved(callee)  # such as `__has_feature`
    is_in_test = piece.directive_keyword in ("if", "elif")
    if is_operator or not is_in_test or revision.project.bindings.is_macro(piece.name):
        return set()
    return {name for name in revision.vanishing if name.startswith(f"{piece.name}_")}
