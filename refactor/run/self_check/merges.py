"""Where a rename makes two macros one, checks that the calls fit the definition that stays."""

from collections.abc import Iterator

from refactor.codes import FindingCode
from refactor.model.occurrences import Occurrence, Role
from refactor.plan import Finding, Severity
from refactor.run.self_check.revision import Revision
from refactor.syntax.preprocessor.lexemes import MacroForm
from refactor.syntax.preprocessor.tokens import UnreadableCall, code_tokens, read_arguments


def calls_that_no_longer_fit(revision: Revision) -> Iterator[Finding]:
    """Yield an error for each call that is renamed to a macro with other parameters."""
    project, renames = revision.project, revision.renames
    # A merge leads to a macro that exists already. A call shape rewrites the arguments for it.
    olds = revision.merged - revision.reshaped
    staying = project.macros.definitions({renames[old] for old in olds})
    for change in revision.changes:
        if not change.renames or change.renames[0] not in olds:
            continue
        (old, new), (path, start, end, *_) = change.renames, change.edits[0]
        use = Occurrence(project.source(path), start, end, old)
        reaching = (d for d in staying.get(new, ()) if project.bindings.may_reach(d, path))
        forms = [form for definition in reaching if (form := definition.form)]
        if (
            forms
            and use.role in (Role.EXPANDED, Role.TESTED)
            and (count := _argument_count_if_unfitting(use, forms))
        ):
            message = (
                f"this call has {count}, and so would not fit "
                f"{new}({', '.join(forms[0].parameters or ())})"
            )
            advice = "Change it by hand, or give the rename a call shape."
            yield Finding(
                Severity.ERROR, message, change.place, advice, code=FindingCode.CALL_DOES_NOT_FIT
            )


def _argument_count_if_unfitting(use: Occurrence, forms: list[MacroForm]) -> str | None:
    """If none of `forms` takes this call, give its number of arguments, as in "2 arguments".

    None means that it fits, or that its arguments cannot be counted.
    """
    data, directive = use.source.data, use.source.directive_at(use.start)
    try:
        call = read_arguments(data, use.end, directive.end if directive else None)
    except UnreadableCall:
        return None
    words = [token.text for token in code_tokens(data, call.start, call.end)] if call else []
    macro = use.enclosing_macro
    # A call that passes on `__VA_ARGS__` may have any number of arguments.
    if not call or (macro and macro.is_variadic and (macro.parameters or ("",))[-1] in words):
        return None
    count = len(call.ranges)
    is_empty = len(words) == 2  # only the parentheses
    # An object-like macro, with no parameters, may stand before any arguments.
    if any(form.parameters is None or form.takes(count, is_empty=is_empty) for form in forms):
        return None
    return f"{count} argument{'' if count == 1 else 's'}"
