"""Spells the directives that keep an old name working, and that warn about it."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from refactor.model.occurrences import Role
from refactor.rewrites.rename.occurrences import Occurrences
from refactor.rewrites.shared.patterns import REST
from refactor.syntax.preprocessor.directives import Macro
from refactor.syntax.preprocessor.keywords import KEYWORDS
from refactor.syntax.preprocessor.tokens import Kind, Token

_CAN_WARN = "defined(__GNUC__) && !defined(__ASSEMBLER__)"
_ARITHMETIC = {
    "+",
    "-",
    "*",
    "/",
    "%",
    "<<",
    "|",
    "^",
    "?",
    "==",
    "!=",
    "<=",
    ">=",
    "&&",
    "||",
    "!",
}
_MOST_DEPTH = 8


class Warner(Enum):
    """What can be put into an alias. GCC refuses a pragma inside `#if`."""

    PRAGMA = auto()  # the macro cannot stand in a directive
    ENUMERATOR = auto()  # it is an expression; `#if` reads the deprecated enumerator as 0
    NOTHING = auto()  # it may be anything, so only Clang can warn


def advice(old: str, new: str) -> str:
    return f"{old} is deprecated; use {new}"


def _enumerator(old: str, new: str) -> str:
    return f"deprecated_{old}_use_{new}"


def choose_warner(found: Occurrences, old: str) -> Warner:
    macros = [other.defined_macro for other in found.defining(old) if other.keyword == "define"]
    kinds = {_warner(found, macro, _MOST_DEPTH) for macro in macros if macro}
    is_in_directive = any(
        other.keyword == "include" or (other.role is Role.TESTED and other.reads_value)
        for other in found.of(old)
    )
    if (
        len(kinds) != 1
        or (is_in_directive and kinds == {Warner.PRAGMA})
        or re.search("NULL|NIL", old)
    ):
        return Warner.NOTHING
    return kinds.pop()


def _warner(found: Occurrences, macro: Macro, depth: int) -> Warner:
    body, parameters = macro.body, macro.parameters or ()
    if (len(body) == 1 and re.fullmatch(r'".*\.\w+"', body[0].text)) or (
        body[:1] and body[0].text == "<"
    ):
        return Warner.NOTHING  # it may name a header
    if not body or any(map(_is_no_condition, body)):
        return Warner.PRAGMA
    names = {
        t.text for t in body if t.kind is Kind.WORD and t.text not in (*parameters, "true", "false")
    }
    definitions = found.project.macros.definitions(names) if depth else {}
    inner = {
        _warner(found, d.macro, depth - 1) if d.macro and d.macro.body else Warner.NOTHING
        for name in names
        for d in definitions.get(name, ())
    }
    unknown = names - set(definitions)
    if inner == {Warner.PRAGMA} or any(name[0].islower() and name != "defined" for name in unknown):
        return Warner.PRAGMA
    if inner - {Warner.ENUMERATOR} or unknown or not _is_expression(body, parameters):
        return Warner.NOTHING
    return Warner.ENUMERATOR


def _is_no_condition(token: Token) -> bool:
    if token.kind is Kind.NUMBER:
        return "." in token.text
    if token.kind is Kind.STRING:
        return token.text.endswith('"')
    is_keyword = token.text in KEYWORDS and token.text not in (
        "true",
        "false",
        "defined",
        "__VA_ARGS__",
    )
    return is_keyword or token.text in (
        ";",
        "{",
        "[",
        "=",
        ".",
        "->",
        "::",
        "#",
        "++",
        "--",
        "__attribute__",
    )


def _is_expression(body: Sequence[Token], parameters: Sequence[str]) -> bool:
    """`#define ID(x) x` may be given a type, and `1, 2` is a list."""
    words = [token.text for token in body]
    has_operator = not _ARITHMETIC.isdisjoint(words[:-1])
    is_list = "," in words and words.index(",") < (words.index("(") if "(" in words else len(words))
    return "##" not in words and not is_list and (has_operator or not set(words) & set(parameters))


def alias_lines(
    found: Occurrences, old: str, macro: Macro | None, warner: Warner | None
) -> list[str]:
    """Define an old name as its new one. With no warner it is quiet."""
    new, (_, _, shape) = found.renaming(old)
    head, body = old, new  # object-like even for a function-like macro, so arguments stay whole
    if shape:
        arguments = ("__VA_ARGS__" if item == REST else item for item in shape.arguments)
        head, body = f"{old}({', '.join(shape.parameters)})", f"{new}({', '.join(arguments)})"
    plain = f"#define {head} {body}"
    if not warner:
        return [plain]
    if warner is Warner.NOTHING:
        return [
            plain,
            "#if defined(__clang__) && __clang_major__ >= 14",
            f'#pragma clang deprecated({old}, "use {new}")',
            "#endif",
        ]
    if warner is Warner.PRAGMA:
        body = f'_Pragma("GCC warning \\"{advice(old, new)}\\"") {body}'
    else:
        if not shape and macro and macro.parameters is not None:
            head, body = f"{old}(...)", f"{new}(__VA_ARGS__)"
        body = f"({_enumerator(old, new)} ? {body} : {body})"
    return [f"#if {_CAN_WARN}", f"#define {head} {body}", "#else", plain, "#endif"]


def enumerator_lines(old: str, new: str) -> list[str]:
    name = _enumerator(old, new)
    return [
        f"#if {_CAN_WARN} && !defined({name})",
        f"#define {name} {name}",
        f'enum {{ {name} __attribute__((deprecated("{advice(old, new)}"))) }};',
        "#endif",
    ]


def forwarding_lines(old: str, new: str, *, warns: bool) -> list[str]:
    """Let a switch that is set under its old name take effect."""
    warning = [f'#pragma GCC warning "{advice(old, new)}"'] * warns
    return [f"#if defined({old}) && !defined({new})", *warning, f"#define {new} {old}", "#endif"]
