"""Inserts the function that tries each name, from the rule's template."""

import re

from refactor.codes import FindingCode
from refactor.model.includes import includes_in
from refactor.model.occurrences import Occurrence
from refactor.model.project import Project
from refactor.plan import Attention, Edit, Finding, Severity
from refactor.rewrites.kernels.dll_fallback.options import DllFallback
from refactor.rewrites.left import Left
from refactor.syntax.cpp.outline import item_at, line_before, start_of_code
from refactor.syntax.preprocessor.conditions import under_condition
from refactor.syntax.preprocessor.logic import implies, not_implied_by
from refactor.syntax.preprocessor.tokens import words_of
from refactor.syntax.source import Source


def add_helper(
    project: Project, rule: DllFallback, source: Source, calls: list[Occurrence]
) -> Finding:
    """Define the template's function above the first caller, in the builds that have the call."""
    users = [item_at(source, call.start) for call in calls]
    first, condition = users[0], source.condition_at(calls[0].start)
    for call, user in zip(calls, users, strict=True):
        # The helper goes into the first caller's namespace and `#if`, where all must see it.
        is_beside = first and user and user.namespace[: len(first.namespace)] == first.namespace
        if not is_beside or not implies(source.condition_at(call.start), condition):
            raise Left.at(
                call.path,
                call.start,
                f"one {rule.helper_name} cannot serve both this call and an earlier one",
            )
    assert first
    lines = _adapted_helper_code(rule, source, calls).splitlines()
    headers = [line for line in lines if line.startswith("#include")]
    code = "\n".join(line for line in lines if line not in headers).strip().splitlines()
    # The helper is wrapped in the `#if` tests that lie between the caller's start and its call.
    extra = not_implied_by(condition, source.condition_at(first.start))
    offset = line_before(source, first.start)
    helper = source.insert_lines(offset, "\n".join([*under_condition(extra, code), ""]))
    edits = [helper]
    if header_edit := _add_headers(source, headers, first.start):
        is_same_place = header_edit.start == offset
        edits = (
            [helper._replace(text=header_edit.text + helper.text)]
            if is_same_place
            else [header_edit, helper]
        )
    return Finding(
        Severity.CHANGE,
        f"add the function {rule.helper_name}",
        project.place(source.path, first.start),
        edits=tuple(edits),
        attention=Attention.INSERTED,
        code=FindingCode.FALLBACK_ADDED,
    )


def _adapted_helper_code(rule: DllFallback, source: Source, calls: list[Occurrence]) -> str:
    """Give the rule's helper function as these calls need it, or raise Left if it cannot serve.

    Under UNICODE, `LoadLibrary` takes wide text and `LoadLibraryA` does not.
    """
    code = rule.helper_code
    # A `::`, or a header with no `.h`, shows that the helper is C++.
    if source.path.lower().endswith(".c") and re.search(r"::|#include <\w+>", code):
        raise Left.at(
            calls[0].path, calls[0].start, "this file is C, and the rule's template is C++"
        )
    # A macro of this file, such as `length`, would replace that name in the helper too.
    clashing = set(filter(str.islower, words_of(code))).intersection(source.macro_directives)
    if word := min(clashing, default=""):
        raise Left.at(
            calls[0].path,
            calls[0].start,
            f"the macro {word} would change the code of {rule.helper_name}",
        )
    if "TCHAR" in code and len({call.name for call in calls}) > 1:
        raise Left.at(
            calls[-1].path,
            calls[-1].start,
            f"one {rule.helper_name} cannot serve both narrow and wide text",
        )
    if calls[0].name == "LoadLibraryA":
        return re.sub(r"\bTCHAR\b", "char", code).replace("LoadLibrary(", "LoadLibraryA(")
    return code


def _add_headers(source: Source, headers: list[str], needed_at: int) -> Edit | None:
    """Give the edit that adds those of the `#include` lines which a place does not have yet."""
    condition = source.condition_at(needed_at)
    present = [
        include
        for include in includes_in(source)
        if include.directive.start < needed_at
        and implies(condition, source.condition_at(include.directive.start))
    ]
    names = {include.name for include in present}
    missing = [line for line in headers if line.partition("include")[2].strip(' <>"') not in names]
    leading = [include for include in present if include.directive.start < source.first_token]
    offset = source.next_line(leading[-1].directive.end) if leading else start_of_code(source)
    return source.insert_lines(offset, "\n".join(missing)) if missing else None
