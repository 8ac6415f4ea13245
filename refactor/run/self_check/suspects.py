"""The places where a revision may change what the preprocessor gives."""

from collections.abc import Iterator

from refactor.model.expansions import Stretch, outermost_call
from refactor.model.occurrences import Occurrence, Role
from refactor.model.pastes import entangled, first_pieces
from refactor.plan import Proof
from refactor.run.self_check.revision import Revision
from refactor.syntax.cpp.neighbours import body_start, code_between
from refactor.syntax.preprocessor.logic import is_impossible
from refactor.syntax.preprocessor.tokens import Token, code_tokens
from refactor.syntax.regions import Context, Regions


def suspects(revision: Revision, dead: dict[str, Regions]) -> Iterator[Stretch]:
    """Each is the outermost call around some tokens."""
    project = revision.project
    for path, edits in revision.rewritten.items():
        source = project.source(path)
        for edit in edits:
            if edit.start == edit.end and edit.proof is not Proof.BUILDS:
                continue  # an alias, which is only directives
            tokens = _live_tokens(revision, path, edit.start, edit.end, dead.get(path, Regions()))
            if tokens:
                yield outermost_call(project, source, tokens[0].start, tokens[-1].end)
    for use in (*_left_uses(revision), *_pieces(revision)):
        is_spared = use.source.is_exempt(use.start) or not project.can_edit(use.path)
        if not is_spared and not revision.file(use.path).is_cut(use.start):
            yield outermost_call(project, use.source, use.start, use.end)


def _live_tokens(revision: Revision, path: str, start: int, end: int, dead: Regions) -> list[Token]:
    source = revision.project.source(path)
    directive = source.directive_at(start)
    if directive and directive.start < start:
        return (
            list(code_tokens(source.data, max(start, body_start(source, directive)), end))
            if source.region_at(start).context is Context.CODE
            else []
        )
    if (region := source.region_at(start)).context is not Context.CODE and region.start < start:
        return []
    return [token for token in code_between(source, start, end) if token.start not in dead]


def _left_uses(revision: Revision) -> Iterator[Occurrence]:
    """Find what is still there of the macros whose definitions go."""
    project = revision.project
    gone = {name for name in revision.removed if revision.assumed.get(name, "") is not None}
    for use in project.macros.occurrences(gone, project.code_paths):
        is_left = use.role is Role.EXPANDED and not revision.file(use.path).edits_in(
            use.start, use.end
        )
        if is_left and not use.qualifier and not is_impossible(use.source.condition_at(use.start)):
            scopes = project.bindings.definitions(use.name)
            if any(project.bindings.is_included_by(definition, use.path) for definition in scopes):
                yield use


def _pieces(revision: Revision) -> Iterator[Occurrence]:
    """Respelling a name everywhere changes nothing else, unless a paste has a part in it."""
    project, renames = revision.project, revision.renames

    def renamed(word: str) -> str:
        return renames.get(word, word)

    yield from first_pieces(project, revision.removed, lambda *_: True)
    yield from first_pieces(
        project, renames, lambda head, tail: renamed(head) + renamed(tail) != renamed(head + tail)
    )
    respelled = (
        Occurrence(project.source(edit.path), edit.start, edit.end, change.renames[0])
        for change in revision.changes
        if change.renames and (edit := change.edits[0]).proof is not Proof.BUILDS
    )
    yield from entangled(project, respelled, renamed)
