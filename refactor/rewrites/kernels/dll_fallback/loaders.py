"""Makes the `LoadLibrary` calls that may get a list of names try each in turn."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from refactor.codes import FindingCode
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.plan import Attention, Edit, Finding, Severity
from refactor.rewrites.kernels.dll_fallback.flow import LOADER, Flow
from refactor.rewrites.kernels.dll_fallback.helper import add_helper
from refactor.rewrites.kernels.dll_fallback.holders import function_name
from refactor.rewrites.kernels.dll_fallback.options import DllFallback
from refactor.rewrites.left import Left
from refactor.syntax.cpp.neighbours import tokens_after
from refactor.syntax.cpp.outline import outline
from refactor.syntax.preprocessor.tokens import encode
from refactor.syntax.regions import Context
from refactor.syntax.source import Source

_REPLACEABLE_LOADERS = ("LoadLibrary", "LoadLibraryA")


def find_loader_changes(
    project: Project, rule: DllFallback, names: Sequence[Occurrence]
) -> Iterator[Finding]:
    """Yield the changes to each `LoadLibrary` call that one of these DLL names may reach.

    Each name becomes a list such as `a.dll;b.dll`, which the call must try in turn. Code that
    already splits such a list needs no change.
    """
    # Every loader's name contains the first of these, `LoadLibrary`.
    found = project.macros.matching(_REPLACEABLE_LOADERS[:1], LOADER.fullmatch, project.cpp_paths)
    calls = [call for call in found if call.context is Context.CODE and _takes_any_name(call)]
    if not calls:
        raise Left.at(
            names[0].path,
            names[0].start,
            "the project has no LoadLibrary call to teach the list to",
        )
    flow = Flow(project, rule.helper_name)
    for name in names:
        flow.follow_literal(name)
    if not flow.loaders and not flow.is_split:
        # The project never passes the name to a loader, so the code of its users must.
        nearby = {source for name in names for source in project.includes.reach(name.path)}
        flow.follow_from_callers([call for call in calls if call.source in nearby] or calls)
    reached = [call for call in calls if (call.path, call.start) in flow.loaders]
    for call in reached:
        # The helper replaces no `Ex` or `W` loader, and no call in a macro's body.
        if call.name not in _REPLACEABLE_LOADERS or call.directive_keyword:
            raise Left.at(
                call.path, call.start, f"this {call.name} would get a list, and cannot be rewritten"
            )
        if call.source.is_exempt(call.start):
            raise Left.at(call.path, call.start, "this call would get a list, but is exempt")
    for source, in_file in groupby(reached, lambda call: call.source):
        yield from _rewrite_calls(project, rule, source, list(in_file))


def _takes_any_name(call: Occurrence) -> bool:
    """Whether this calls the global loader, and with something else than one string literal."""
    following = [token.text for token in islice(tokens_after(call.source, call.end), 5)]
    if following[:1] != ["("] or call.is_declaration:
        return False
    # The argument's first two tokens, inside any `TEXT(` or `_T(`. The blanks pad a short list.
    first, after_it, *_ = [
        *following[3 if following[1:3] in (["TEXT", "("], ["_T", "("]) else 1 :],
        "",
        "",
    ]
    is_fixed = first.endswith('"') and after_it in (",", ")")
    return not is_fixed and call.qualifier in ("", "::")


def _rewrite_calls(
    project: Project, rule: DllFallback, source: Source, calls: list[Occurrence]
) -> Iterator[Finding]:
    """Yield the helper function, if the file lacks it, and an edit of each call to use it."""
    if not any(function_name(item) == rule.helper_name for item in outline(source)):
        yield add_helper(project, rule, source, calls)
    for call in calls:
        start = call.start
        # The `::` of `::LoadLibrary` goes too, as the helper may stand in a namespace.
        if source.data.endswith(b"::", 0, start):
            start -= len(b"::")
        yield Finding(
            Severity.CHANGE,
            f"try each name in turn: {call.name} -> {rule.helper_name}",
            project.place(call.path, call.start),
            edits=(Edit(call.path, start, call.end, encode(rule.helper_name)),),
            attention=Attention.REWRITTEN,
            code=FindingCode.FALLBACK_ADDED,
        )
