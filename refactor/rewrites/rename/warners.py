"""Chooses how an alias can warn, by what its macro expands to and what the project does with it."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from enum import Enum, auto
from itertools import accumulate, pairwise

from refactor.model.definitions import Definition
from refactor.model.expansions import macros_at, outermost_call, readings, variants
from refactor.model.occurrences import Occurrence, Role
from refactor.model.project import Project
from refactor.rewrites.rename.occurrences import Occurrences
from refactor.syntax.cpp.neighbours import callees_around
from refactor.syntax.preprocessor.expansion import Expander, ExpansionPastLimit, LookUp
from refactor.syntax.preprocessor.lexemes import Lexeme, MacroForm, lexemes_of
from refactor.syntax.preprocessor.tokens import Kind

_ARGUMENT = "ARGUMENT_"
_OPERATORS = {*"+-*/%&|^?:<>!~", "<<", ">>", "==", "!=", "<=", ">=", "&&", "||"}
_WORDS_OF_CONDITIONS = ("true", "false", "defined")


class Warner(Enum):
    """What can be put into an alias. GCC refuses a pragma inside `#if`."""

    PRAGMA = auto()  # the macro cannot stand in a directive
    ENUMERATOR = auto()  # it is one operand; `#if` reads the deprecated enumerator as 0
    NOTHING = auto()  # it may be anything, so only Clang can warn


def choose_warner(found: Occurrences, old: str) -> Warner:
    project, uses = found.project, found.of(old)
    definitions = (other.definition for other in found.defining(old) if other.keyword == "define")
    own = [definition for definition in definitions if definition]
    if any(map(_may_be_stringified, own)):
        return Warner.NOTHING
    kinds = {_warner(tokens) for d in own for tokens in _expansions(project, d)}
    is_in_directive = any(
        use.keyword == "include" or (use.role is Role.TESTED and use.reads_value) for use in uses
    )
    is_in_pragma = any(use.keyword in ("pragma", "line") and use.is_code for use in uses)
    if len(kinds) != 1 or (is_in_directive and kinds == {Warner.PRAGMA}) or is_in_pragma:
        return Warner.NOTHING
    return Warner.NOTHING if any(_is_spelled_out(project, use) for use in uses) else kinds.pop()


def _may_be_stringified(definition: Definition) -> bool:
    """Users make strings of a version or a name, and `#` would spell out the warning too."""
    form = definition.form
    if not form or form.parameters is not None:
        return False
    return not any(token.text in (";", "{", "}") for token in form.body)


def _expansions(project: Project, definition: Definition) -> Iterator[list[Lexeme]]:
    if not (form := definition.form):
        return
    arguments = ", ".join([_ARGUMENT] * len(form.parameters or ()))
    call = lexemes_of(form.name if form.parameters is None else f"{form.name}({arguments})")
    for variant in variants():
        others = macros_at(project, definition.source, definition.start, variant)

        def look_up(name: str, others: LookUp = others) -> MacroForm | None:
            return form if name == definition.name else others(name)

        with suppress(ExpansionPastLimit):
            yield Expander(look_up).expand(call)


def _is_spelled_out(project: Project, use: Occurrence) -> bool:
    """Whether `#` or `##` gets what the macro expands to, and so would get the warning."""
    callees = callees_around(use.source, use.start) if use.role is Role.EXPANDED else ()
    if not any(project.bindings.may_paste_or_quote(callee.text) for callee, _ in callees):
        return False
    return any(
        use.name in operand.via and use.name not in joining.by.via
        for expander, _ in readings(
            project, outermost_call(project, use.source, use.start, use.end), [use.name]
        )
        for joining in (*expander.strings, *expander.pastes)
        for operand in joining.operands
    )


def _warner(tokens: Sequence[Lexeme]) -> Warner:
    words = [token.text for token in tokens]
    is_file_name = len(words) == 1 and words[0].startswith('"') and "." in words[0]
    if is_file_name or words[:1] == ["<"]:
        return Warner.NOTHING  # it may name a header
    if not tokens or any(map(_is_no_condition, tokens)):
        return Warner.PRAGMA
    return Warner.ENUMERATOR if _is_one_value(tokens) else Warner.NOTHING


def _is_no_condition(token: Lexeme) -> bool:
    if token.kind is Kind.NUMBER:
        return "." in token.text
    if token.kind is Kind.STRING:
        return token.text.endswith('"')
    if token.kind is Kind.WORD:
        is_lower = token.text[0].islower() or token.text == "__attribute__"
        return is_lower and token.text not in _WORDS_OF_CONDITIONS
    return token.text not in (*_OPERATORS, "(", ")", ",")


def _is_one_value(tokens: Sequence[Lexeme]) -> bool:
    """Whether `(c ? X : X)` can stand wherever X can."""
    words = [token.text for token in tokens]
    depths = list(accumulate((word == "(") - (word == ")") for word in words))
    inner = [word for word in words if word not in ("(", ")")]
    names = {token.text for token in tokens if token.kind is Kind.WORD} - {"true", "false"}
    if 0 in depths[:-1] or depths[-1] or "," in words or names - {_ARGUMENT}:
        return False
    if len(inner) < 2:  # an argument may be a type, and a zero may be a null pointer
        return (
            bool(inner)
            and inner[0] not in (_ARGUMENT, *_OPERATORS)
            and bool(inner[0].strip("0xXuUlL"))
        )
    is_place = any(
        sign in ("*", "&") and last in ("(", *_OPERATORS) for last, sign in pairwise(words)
    )
    return not is_place and not _OPERATORS.isdisjoint(words)
