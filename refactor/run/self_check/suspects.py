"""The places where a revision may change what the preprocessor gives."""

from collections.abc import Iterator

from refactor.model.expansions import Stretch, outermost_call
from refactor.model.occurrences import Occurrence, Role
from refactor.model.pastes import (
    stems_of_pastes,
    uses_pasted_into_other_names,
)
from refactor.plan import Proof
from refactor.run.self_check.revision import Revision
from refactor.syntax.cpp.neighbours import body_start, code_between
from refactor.syntax.preprocessor.logic import is_impossible
from refactor.syntax.preprocessor.tokens import Token, code_tokens
from refactor.syntax.regions import Context, Regions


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
            if stays_and_is_editable(revision, use) and any(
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
    return [piece for piece in pieces if stays_and_is_editable(revision, piece)]


def stays_and_is_editable(revision: Revision, use: Occurrence) -> bool:
    """Whether a use stays, and this run could have edited it."""
    is_spared = use.source.is_exempt(use.start) or not revision.project.can_edit(use.path)
    return not is_spared and not revision.file(use.path).is_cut(use.start)
