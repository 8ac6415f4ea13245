"""Chooses how an alias can warn, by what its macro expands to and what the project does with it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from itertools import pairwise

from refactor.model.definitions import Definition
from refactor.model.expansions import macro_lookup_at, outermost_call, readings, variants
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.model.system_macros import is_reserved
from refactor.rewrites.rename.occurrences import Occurrences
from refactor.syntax.cpp.neighbours import callees_around, text_before
from refactor.syntax.preprocessor.directives import INCLUDING
from refactor.syntax.preprocessor.expansion import Expander, ExpansionPastLimit, LookUp
from refactor.syntax.preprocessor.lexemes import Lexeme, MacroForm, lexemes_of
from refactor.syntax.preprocessor.tokens import Kind

_ARGUMENT = "ARGUMENT_"
_BEFORE_STATEMENTS = ("", ";", "{", "}", ")", ":")


class Warner(Enum):
    """The way in which a deprecated alias warns. GCC refuses a pragma inside `#if`."""

    PRAGMA = auto()  # the macro is code, which neither a directive nor a name can hold
    CLANG_ONLY = auto()  # it may be tested or made a string, so only Clang can warn


def choose_warner(found: Occurrences, old: str) -> Warner:
    """Choose how a deprecated alias warns: by a `_Pragma` in its body, or only under Clang.

    The `_Pragma` is only for a macro that is always code, and that the project never tests, quotes
    or uses as a value.
    """
    project, uses = found.project, found.of(old)
    definitions = (
        other.definition for other in found.defining(old) if other.directive_keyword == "define"
    )
    codes = [
        _expands_to_code(d, tokens)
        for d in definitions
        if d
        for tokens in _expansions_of_definition(project, d)
    ]
    if not codes or not all(codes) or any(map(_is_in_directive, uses)):
        return Warner.CLANG_ONLY
    if any(map(_is_used_as_a_value, uses)):
        return Warner.CLANG_ONLY
    is_spelled_out = any(_is_quoted_or_pasted(project, use) for use in uses)
    return Warner.CLANG_ONLY if is_spelled_out else Warner.PRAGMA


def _is_in_directive(use: Occurrence) -> bool:
    """Whether a directive expands this use, where no `_Pragma` can stand."""
    is_operand = use.directive_keyword in INCLUDING or (
        use.directive_keyword in ("pragma", "line") and use.is_code
    )
    return is_operand or (use.role is Role.TESTED and use.reads_value)


def _is_used_as_a_value(use: Occurrence) -> bool:
    """Whether a use is an operand or an argument.

    Users may then write `assert(OLD(x))`, which can put a `_Pragma` from OLD into its message.
    """
    if use.role is not Role.EXPANDED or not use.is_code:
        return False
    before = text_before(use.source, use.start)
    return before == "return" or not (before.isidentifier() or before in _BEFORE_STATEMENTS)


def _expands_to_code(definition: Definition, expansion: Sequence[Lexeme]) -> bool:
    """Whether an expansion is a statement, a declaration or a call, and not a value or a name.

    Users make strings of values and names, and `#` would spell out the warning too.
    """
    words = [token.text for token in expansion]
    if not {";", "{", "}"}.isdisjoint(words):
        return True
    if not definition.form or definition.form.parameters is None:
        return False
    does_nothing = not words or "void" in words[:3]  # as `(void)0` or `((void)0)`
    return does_nothing or any(
        token.kind is Kind.WORD and following.text == "(" and not _may_be_in_condition(token.text)
        for token, following in pairwise(expansion)
    )


def _may_be_in_condition(callee: str) -> bool:
    """Whether `callee(...)` may be part of an `#if`, as `defined` or `__has_feature` is."""
    # Any name that compilers reserve may be such a test, but an attribute is known to be none.
    return callee == "defined" or (is_reserved(callee) and callee != "__attribute__")


def _expansions_of_definition(project: Project, definition: Definition) -> Iterator[list[Lexeme]]:
    """Yield what a definition expands to, for each choice among the macros that it uses."""
    if not (form := definition.form):
        return
    arguments = ", ".join([_ARGUMENT] * len(form.parameters or ()))
    call = lexemes_of(form.name if form.parameters is None else f"{form.name}({arguments})")
    for variant in variants():
        others = macro_lookup_at(project, definition.source, definition.start, variant)

        def look_up(name: str, others: LookUp = others) -> MacroForm | None:
            return form if name == definition.name else others(name)

        with suppress(ExpansionPastLimit):
            yield Expander(look_up).expand(call)


def _is_quoted_or_pasted(project: Project, use: Occurrence) -> bool:
    """Whether `#` or `##` gets what the macro expands to, and so would get the warning."""
    callees = callees_around(use.source, use.start) if use.role is Role.EXPANDED else ()
    if not any(project.bindings.may_paste_or_quote(callee.text) for callee, _ in callees):
        return False
    return any(
        # The operand came out of this macro, and the `#` or `##` belongs to another one.
        use.name in operand.via and use.name not in joining.by.via
        for expander, _ in readings(
            project, outermost_call(project, use.source, use.start, use.end), [use.name]
        )
        for joining in (*expander.strings, *expander.pastes)
        for operand in joining.operands
    )
