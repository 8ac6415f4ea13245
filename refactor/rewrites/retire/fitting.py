"""Whether a TEXT can stand where a use did, as a statement or an operand."""

from collections.abc import Iterator
from itertools import islice

from refactor.codes import Code
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.rewrites.retire.retired import Retired, Unresolvable
from refactor.rewrites.retire.uses import call_of
from refactor.rewrites.shared.effects import effects_changed
from refactor.syntax.cpp.context import Position, Statement, Statements, statements_in
from refactor.syntax.cpp.neighbours import (
    end_of_calls,
    nearest_callee,
    text_after,
    text_before,
    tokens_after,
    tokens_before,
)
from refactor.syntax.preprocessor.lexemes import MacroForm, on_one_line
from refactor.syntax.preprocessor.tokens import Kind

# For a statement that does not parse. `*`, `&` and `>` may end a type as well.
_OPERATORS = frozenset([*"?/%|^.", "<<", "||", "==", "!=", "<=", ">=", "->"])


def doubts_about(project: Project, retired: Retired, use: Occurrence) -> Iterator[tuple[Code, str]]:
    """Yield what deserves a warning. Raise Unresolvable where the code would surely be wrong."""
    form, end = retired.form_at(use), use.end
    if form.parameters is not None:
        if not (call := call_of(use, form)):
            return
        end, parameters = call.end, form.parameters
        arguments = [use.source.data[start:stop] for start, stop in call.ranges]
        order = [
            number
            for token in form.body
            if token.text in parameters
            for number in _numbers(form, parameters.index(token.text), len(arguments))
        ]
        for effect in effects_changed(arguments, order):
            yield Code.SIDE_EFFECT, f"this call {effect}, which may have a side effect"
    statement = Statement.around(use.source, use.start, end)
    if not form.body:
        if _is_operand(project, use, end, statement) or any(
            _is_operand(project, outer, stop, Statement.around(outer.source, outer.start, stop))
            for outer, stop in _calls_of_wrappers(project, use, end)
        ):
            cause = "it is an operand here, and nothing would take its place"
            raise Unresolvable(cause, "Give a TEXT such as ((void)0), or change it by hand.")
        return
    if _parts_a_string(project, retired, use, end):
        raise Unresolvable("it is joined to a string literal here, and the new text is none")
    kind = statements_in(on_one_line(form.body))
    if kind is Statements.ONE or {
        statements_in(on_one_line(old.body)) for old in retired.forms
    } == {kind}:
        return
    is_several, position = kind is Statements.SEVERAL, statement.position
    if position is Position.OPERAND or (
        position is Position.BODY and (is_several or statement.is_followed_by_else)
    ):
        cause = "the new text is not one whole statement, as this body without braces must be"
        cause = (
            cause
            if position is Position.BODY
            else "it is an operand here, and the new text is a statement"
        )
        raise Unresolvable(cause, "Wrap the text in do { } while (0), or add braces here.")
    previous = text_before(use.source, use.start)
    if (position is Position.UNKNOWN and previous in (")", "else")) or (
        use.keyword and not previous
    ):
        yield (
            Code.UNKNOWN_CONTEXT,
            f"the new text of {use.name} is not one whole statement, and may need braces here",
        )


def _parts_a_string(project: Project, retired: Retired, use: Occurrence, end: int) -> bool:
    """A name in capitals may be a macro from outside, as `PRId64` is."""
    source, bodies = use.source, [old.body for old in retired.forms]
    if not bodies or not all(body and body[0].kind is Kind.STRING for body in bodies):
        return False
    beside = (*islice(tokens_before(source, use.start), 1), *islice(tokens_after(source, end), 1))
    first = retired.form_at(use).body[0]
    may_be_macro = first.text.lstrip("_")[:2].isupper() or project.bindings.is_macro(first.text)
    is_joined = any(token.kind is Kind.STRING for token in beside)
    return is_joined and first.kind is not Kind.STRING and not may_be_macro


def _numbers(form: MacroForm, parameter: int, count: int) -> range:
    is_rest = form.is_variadic and parameter == len(form.parameters or ()) - 1
    return range(parameter, count if is_rest else parameter + 1)


def _calls_of_wrappers(
    project: Project, use: Occurrence, end: int
) -> Iterator[tuple[Occurrence, int]]:
    """Yield the uses, with their ends, of the macros that consist of this use and no more."""
    pending, seen = [(use, end)], {use.name}
    while pending:
        inner, stop = pending.pop()
        macro = inner.enclosing_macro
        if not macro or macro.name.text in seen or not macro.body:
            continue
        if (macro.body[0].start, macro.body[-1].end) == (inner.start, stop):
            seen.add(macro.name.text)
            for outer in project.macros.occurrences([macro.name.text], project.code_paths):
                if outer.role is Role.EXPANDED:
                    is_call = macro.parameters is not None
                    pending.append(
                        (outer, end_of_calls(outer.source, outer.end) if is_call else outer.end)
                    )
                    yield pending[-1]


def _is_operand(project: Project, use: Occurrence, end: int, statement: Statement) -> bool:
    """Whether the code around a use cannot do without it, as it can without an attribute."""
    previous, following = text_before(use.source, use.start), text_after(use.source, end)
    if use.keyword == "define" and not previous:  # a replacement list may go on from anything
        return following in ("<<", ".")
    if previous in ("(", ",") and following in (",", ")"):
        callee = nearest_callee(use.source, use.start)
        if callee.isupper() or project.bindings.is_macro(callee):
            return False  # a macro takes an empty argument
    if statement.position is Position.UNKNOWN:
        is_awaited = previous in (*_OPERATORS, "=") and following in (";", ",", ")")
        return is_awaited or (following in _OPERATORS and previous in (";", "{", "}", "(", ","))
    return statement.position is Position.OPERAND
